#include "codegen/table.hpp"

#include "runtime/format.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {

dtype choose_table_index_type(const tensor& table) {
  // A broadcast axis may have any extent.
  return std::max(count_indices(table), std::ranges::max(table.shape)) > INT32_MAX ? dtype::i64 : dtype::i32;
}

std::string declare_table(generator_context& context, dtype type, std::size_t rank, const char* index_type) {
  std::string name = fmt::format("quartet_table_{}_{}_{}", static_cast<int>(type), rank, index_type);
  if (context.user_names.insert(name).second)
    append(context.user_code, "quartet_declare_table({0}, {0}_at, {1}, {2}, {3}, {4})\n", name, get_opencl_name(type),
           rank, index_type, type == dtype::boolean ? "!= 0" : "");
  return name;
}

parameter_type describe_table_parameter(const std::string& name, dtype type, std::size_t rank) {
  return {.element_type = type,
          .declared_type = "const " + name + '*',
          .look_up = name + "_at",
          .rank = rank,
          .index_name = "indices"};
}

error_describer describe_look_up(std::vector<std::pair<function_ptr, std::size_t>> uses, const dims& shape) {
  return [uses = std::move(uses), shape](std::uint32_t code, std::int64_t index) {
    std::string names;
    for (const auto& [callee, i] : uses) names += (names.empty() ? "" : " or ") + callee->parameters[i];
    return format_text("a formula looked up index {} along axis {} of the parameter {}, a whole table of shape {}",
                       index, code - 1, names, shape);
  };
}

}  // namespace quartet::detail

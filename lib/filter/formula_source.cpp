#include "filter/formula_source.hpp"

#include "codegen/table.hpp"
#include "runtime/format.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

struct field_header {
  field_storage storage;
  std::int32_t type;
  std::array<std::int32_t, dims::capacity> low, high;  ///< the offsets along each axis of the array
};
using field_list = small_vector<field_header, 4>;

std::string write_fields(generator_context& /*context*/, std::size_t rank, const zyx& axes, const field_list& fields,
                         const type_list& results) {
  std::string code = "#define TAP_OFFSETS", field_uses, formula_uses;
  for (std::size_t i = 0; i < 3; ++i)
    append(code, "{} {}", i > 0 ? "," : "", axes[i] >= 0 ? fmt::format("offset.along[{}]", axes[i]) : "0");
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto& [storage, type, low, high] = fields[i];
    std::string bounds;
    for (std::size_t axis = 0; axis < rank; ++axis) append(bounds, " USE({}, {}, {})", axis, low[axis], high[axis]);
    append(code, R"(
typedef {1} field{0}_value_t;
#define FIELD{0}_MEMBER f{0}
#define FIELD{0}_IS_STEPPED {2}
#define FIELD{0}_RADIUS_Z {3}
#define FIELD{0}_HAS_QUEUE {4}
#define FIELD{0}_SHARED_RADIUS_Z ({5})
#define FIELD{0}_EACH_AXIS(USE){6}
#include "filter/field.cl" field{0})",
           i, get_opencl_name(static_cast<dtype>(type)), storage.is_stepped, storage.radius_z, storage.has_queue,
           storage.shared_radius_z, bounds);
    append(field_uses, " USE(field{}, f{})", i, storage.is_stepped != 0 ? i : 0);
  }
  for (std::size_t i = 0; i < results.size(); ++i)
    append(formula_uses, " USE({}, f{})", get_opencl_name(results[i]), i);
  return fmt::format("{}\n#define EACH_FIELD(USE){}\n#define EACH_FORMULA(USE){}\n", code, field_uses, formula_uses);
}

struct formula_argument {
  std::int16_t function_index;
  std::int16_t type;
  std::int16_t field_index = -1;
  std::int16_t table_rank = 0;
  std::int16_t table_index_type = 0;
};

/// Those of each formula in turn.
using argument_list = small_vector<formula_argument, 8>;

// Of the formula whose arguments start at `first`, which is moved past them.
std::string write_formula(generator_context& context, const argument_list& arguments, std::size_t& first,
                          std::size_t rank, std::size_t member) {
  const std::size_t number = first;
  const function& callee = *context.functions[arguments[first].function_index];
  std::vector<parameter_type> types;
  std::vector<std::string> values;
  std::string readers, tables;
  for (std::size_t i = 0; i < callee.get_arity(); ++i, ++first) {
    const formula_argument& argument = arguments[first];
    const auto type = static_cast<dtype>(argument.type);
    if (argument.table_rank > 0) {
      const std::string name = declare_table(context, type, argument.table_rank,
                                             get_opencl_name(static_cast<dtype>(argument.table_index_type)));
      append(tables,
             "  const {0} table_{1} = {{arguments->table_array_{1} + arguments->table_indices_{1}.n[0], "
             "arguments->table_error_{1}",
             name, first);
      for (int k = 1; k <= 2 * argument.table_rank; ++k)
        append(tables, ", arguments->table_indices_{}.n[{}]", first, k);
      tables += "};\n";
      values.push_back(fmt::format("&table_{}", first));
      types.push_back(describe_table_parameter(name, type, argument.table_rank));
    } else if (argument.field_index < 0) {
      values.push_back(fmt::format("arguments->formula_scalar_{}", first));
      types.push_back({type, true});
    } else {
      const std::string name = fmt::format("quartet_field_{}", first);
      const std::string declaration =
          fmt::format("quartet_inline {} {}(const struct quartet_window* around, quartet_indices offset)",
                      get_opencl_name(type), name);
      append(context.user_code, "{};\n", declaration);
      append(readers,
             "{0} {{\n  return field{1}_look_up(&around->fields->field{1}, around->tile, around->level, around->row, "
             "around->column, offset, around->tile->arguments->formula_error_{2}, {3});\n}}\n",
             declaration, argument.field_index, number, i);
      values.emplace_back("around");
      types.push_back({.element_type = type,
                       .declared_type = "const struct quartet_window*",
                       .look_up = name,
                       .rank = rank,
                       .index_name = "offsets"});
    }
  }
  const std::string name = fmt::format("quartet_stencil_{}", number);
  add_user_function(context, callee, name, types);
  return fmt::format(
      "{}INLINE {} compute_f{}(const neighbours_t* around) {{\n  const arguments_t* const arguments = "
      "around->tile->arguments;\n{}  return {}({});\n}}\n",
      readers, get_opencl_name(callee.result), member, tables, name, fmt::join(values, ", "));
}

std::string write_formulas(generator_context& context, std::size_t rank, const argument_list& arguments) {
  context.user_code += "struct quartet_window;\n";
  std::string code, members;
  std::size_t count = 0;
  for (std::size_t first = 0; first < arguments.size(); ++count) {
    code += write_formula(context, arguments, first, rank, count);
    append(members, ".f{0} = GET(f{0}), ", count);
  }
  return fmt::format("{}#define MAKE_RESULT(GET) ({})\n", code, count > 1 ? "(result_t){" + members + '}' : "GET(f0)");
}

error_describer describe_offset(const function_ptr& callee, const window& box) {
  return [callee, extents = box.extents, centre = box.centre](std::uint32_t code, std::int64_t offset) {
    const std::size_t axis = (code - 1) % dims::capacity;
    return fmt::format("the formula read the parameter {} at offset {} along axis {}, and the window {} spans {} to {}",
                       callee->parameters[(code - 1) / dims::capacity], offset, axis, extents, -centre[axis],
                       extents[axis] - 1 - centre[axis]);
  };
}

field_list describe_fields(const window& box, const zyx_axes& axes, const type_list& types, const formula_size& size,
                           const formula_tile& tile) {
  field_list fields;
  for (std::size_t i = 0; i < types.size(); ++i) {
    field_header& field =
        fields.emplace_back(field_header{tile.fields[i], static_cast<std::int32_t>(types[i]), {}, {}});
    for (std::size_t k = 0; k < 3; ++k) {
      if (!axes[k]) continue;
      const std::int64_t centre = box.centre[*axes[k]], radius = size.fields[i].radius[k];
      field.low[*axes[k]] = static_cast<std::int32_t>(-std::min(centre, radius));
      field.high[*axes[k]] = static_cast<std::int32_t>(std::min(box.extents[*axes[k]] - 1 - centre, radius));
    }
  }
  return fields;
}

}  // namespace

void add_formulas(kernel_launch& kernel, std::span<const filter_descriptor> descriptors, const zyx_axes& axes,
                  const type_list& types, const formula_size& size, const formula_tile& tile, error_slot_list& slots) {
  std::size_t slot_count = 0;
  const auto add_slot = [&](parameter_id name, const auto& describe, std::int32_t origin) {
    if (slot_count == slots.size()) slots.push_back(make_error_slot(describe(), origin));
    kernel.add_error_slot(name, slots[slot_count++]);
  };
  const window& box = descriptors[0].box;
  argument_list arguments;
  type_list results;
  for (const filter_descriptor& descriptor : descriptors)
    for (const function_ptr& formula : descriptor.formulas) {
      results.push_back(formula->result);
      const auto function_index = static_cast<std::int16_t>(kernel.add_function(formula, formula->id));
      add_slot(
          {"formula", "error", arguments.size()}, [&] { return describe_offset(formula, box); }, descriptor.origin);
      const std::int32_t* next_field = descriptor.field_indices.data();
      for (std::size_t i = 0; i < descriptor.arguments.size(); ++i) {
        const node_ptr& source = descriptor.arguments[i];
        const std::size_t number = arguments.size();
        formula_argument& argument =
            arguments.emplace_back(formula_argument{function_index, static_cast<std::int16_t>(source->type)});
        if (is_field(source)) argument.field_index = static_cast<std::int16_t>(*next_field++);
        if (source->kind == node_kind::scalar) kernel.add_scalar({"formula", "scalar", number}, source->value);
        if (source->kind != node_kind::table) continue;
        const tensor& table = source->array;
        argument.table_rank = static_cast<std::int16_t>(table.shape.size());
        argument.table_index_type = static_cast<std::int16_t>(choose_table_index_type(table));
        small_vector<std::int64_t, 8> indices{table.offset};
        indices.insert(indices.end(), table.shape.begin(), table.shape.end());
        indices.insert(indices.end(), table.strides.begin(), table.strides.end());
        kernel.require_index(std::ranges::max(table.shape));
        kernel.add_input({"table", "array", number}, table);
        kernel.add_index_array({"table", "indices", number}, {indices.data(), indices.size()});
        add_slot(
            {"table", "error", number},
            [&] {
              return describe_look_up({{formula, i}}, table.shape);
            },
            descriptor.origin);
      }
    }
  zyx source_axes{};
  std::ranges::transform(axes, source_axes.begin(),
                         [](const auto& axis) { return axis ? static_cast<std::int64_t>(*axis) : -1; });
  kernel.generate<write_fields>("fields", box.extents.size(), source_axes,
                                describe_fields(box, axes, types, size, tile), results);
  kernel.generate<write_formulas>("formulas", box.extents.size(), arguments);
}

}  // namespace quartet::detail

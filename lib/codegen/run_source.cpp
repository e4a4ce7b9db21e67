#include "codegen/run_source.hpp"

#include "runtime/format.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

bool is_operator(const instruction& next, std::string_view name) {
  return next.kind == node_kind::op && std::string_view(next.name).starts_with(name);
}

}  // namespace

run_writer::value_kind run_writer::classify(const instruction& next, std::span<const std::int32_t> references) const {
  const bool is_iota = next.kind == node_kind::iota;
  if (!is_integer(next.type) ||
      !(is_iota || next.kind == node_kind::scalar || next.kind == node_kind::gather || is_operator(next, "limit_") ||
        is_operator(next, "divide_by_magic") || is_operator(next, "subtract") || is_operator(next, "multiply")))
    return {};
  value_kind kind{.is_index = true};
  for (std::size_t i = 0; i < references.size(); i += is_iota ? 2 : 1) {
    const std::int32_t reference = references[i];
    const value_kind input = !is_iota        ? kinds_[reference]
                             : reference < 0 ? kinds_[~reference]
                                             : value_kind{true, reference == vector_axis_};
    kind = {kind.is_index && input.is_index, kind.varies || input.varies};
  }
  return kind;
}

// An index is linear between two lanes if no limit applies at either, and each quotient is the same at both.
void run_writer::add(const instruction& next, std::span<const std::int32_t> references, std::string_view line) {
  const std::size_t id = kinds_.size();
  const auto [is_index, varies] = kinds_.emplace_back(classify(next, references));
  if (is_index) probe_ += line;
  if (is_index && varies && is_operator(next, "limit_")) {
    append(probe_, "  is_linear &= v{} == v{};\n", id, references[0]);
    append(values_, "  const {} v{} = v{};\n", get_opencl_name(next.type), id, references[0]);
    has_runs_ = true;
  } else if (is_index && varies && is_operator(next, "divide_by_magic")) {
    append(probe_, "  quotients[{}] = v{};\n", quotient_count_, id);
    append(values_, "  const int v{} = quotients[{}];\n", id, quotient_count_++);
    has_runs_ = true;
  } else {
    values_ += line;
  }
}

std::string run_writer::write(std::string_view prefix, std::string_view lane_coordinates) const {
  if (!has_runs_) return {};
  return fmt::format(R"(#define {macro}_QUOTIENT_COUNT {count}
INLINE bool {prefix}_probe_run(const arguments_t* arguments, const index_t* at, int lane, int* quotients) {{
  bool is_linear = true;
{coordinates}{probe}  return is_linear;
}}
INLINE {prefix}_value_t {prefix}_compute_in_run(const arguments_t* arguments, const index_t* at, int lane,
                                                const {prefix}_fetched_t* raw, bool is_fetched, const int* quotients) {{
{coordinates}{values}  return v{root};
}}
)",
                     fmt::arg("macro", get_macro_prefix(prefix)), fmt::arg("count", quotient_count_),
                     fmt::arg("prefix", prefix), fmt::arg("coordinates", lane_coordinates), fmt::arg("probe", probe_),
                     fmt::arg("values", values_), fmt::arg("root", kinds_.size() - 1));
}

}  // namespace quartet::detail

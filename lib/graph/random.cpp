// Random numbers as an expression of each element's position.
#include <quartet/detail/shapes.hpp>

#include "graph/node.hpp"
#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

// The seed is mixed too, or seeds that differ by the increment would give shifted sequences.
node_ptr sample_uniform(const runtime_ptr& owner, dtype type, const dims& shape, std::uint64_t seed) {
  const operation scope("sample_uniform");
  check_shape(shape);
  const auto make_bits = [](std::uint64_t value) { return make_scalar_node(scalar(value)); };
  const auto apply_to_bits = [](const char* name, std::vector<node_ptr> inputs) {
    return make_operator_node(name, dtype::u64, std::move(inputs));
  };
  const node_ptr counter = make_offset_node(owner, {nullptr, dtype::u64, shape, get_row_major_strides(shape), 1});
  const node_ptr state = apply_to_bits("add", {apply_to_bits("multiply", {counter, make_bits(0x9e3779b97f4a7c15)}),
                                               apply_to_bits("mix_bits", {make_bits(seed)})});
  const char* conversion = type == dtype::f32 ? "to_unit_float" : "to_unit_double";
  return make_operator_node(conversion, type, {apply_to_bits("mix_bits", {state})});
}

}  // namespace quartet::detail

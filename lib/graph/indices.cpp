#include "graph/indices.hpp"

#include "runtime/launch/kernel_launch.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {
namespace {

// 64-bit arithmetic takes a GPU several instructions, and its division dozens.
dtype choose_index_type(std::int64_t max_value) { return max_value < (1 << 29) ? dtype::i32 : dtype::i64; }

node_ptr apply_to_index(const char* name, const node_ptr& index, std::int64_t value) {
  return make_operator_node(name, index->type, {index, make_index_scalar(index, value)});
}

// The next two take an index that is not negative.
node_ptr make_quotient(const node_ptr& index, std::int64_t divisor) {
  if (index->type == dtype::i64) return apply_to_index("divide", index, divisor);
  const auto [n, magic, shift] = make_divisor(divisor);
  return make_operator_node("divide_by_magic", index->type,
                            {index, make_index_scalar(index, magic), make_index_scalar(index, shift)});
}

node_ptr make_remainder(const node_ptr& index, const node_ptr& quotient, std::int64_t divisor) {
  return make_operator_node("subtract", index->type, {index, apply_to_index("multiply", quotient, divisor)});
}

}  // namespace

node_ptr make_index_scalar(const node_ptr& index, std::int64_t value) {
  return make_scalar_node(index->type == dtype::i64 ? scalar(value) : scalar(static_cast<std::int32_t>(value)));
}

node_ptr make_shifted_index(const runtime_ptr& owner, const dims& shape, std::size_t axis, std::int64_t first,
                            std::int64_t extent) {
  tensor view{nullptr, choose_index_type(std::max(shape[axis], extent)), shape, dims::filled(shape.size(), 0), first};
  view.strides[axis] = 1;
  return make_offset_node(owner, view);
}

std::vector<node_ptr> make_identity_indices(const runtime_ptr& owner, const dims& shape) {
  std::vector<node_ptr> indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    indices.push_back(make_shifted_index(owner, shape, axis, 0, 0));
  return indices;
}

// The shapes divide into runs of axes with equal counts of elements. Only a run of several old axes needs divisions.
std::vector<node_ptr> make_reshape_indices(const runtime_ptr& owner, const dims& from, const dims& to) {
  const tensor zeros{nullptr, choose_index_type(count_elements(to)), to, dims::filled(to.size(), 0)};
  std::vector<node_ptr> indices(std::max<std::size_t>(from.size(), 1), make_offset_node(owner, zeros));
  if (count_elements(from) == 0) return indices;
  for (std::size_t first = 0, new_first = 0; first < from.size() && new_first < to.size();) {
    if ((from[first] == 1) != (to[new_first] == 1)) {
      ++(from[first] == 1 ? first : new_first);
      continue;
    }
    std::size_t last = first, new_last = new_first;
    for (std::int64_t count = from[first], new_count = to[new_first]; count != new_count;)
      count < new_count ? count *= from[++last] : new_count *= to[++new_last];

    tensor flat = zeros;
    flat.strides[new_last] = 1;
    for (std::size_t axis = new_last; axis > new_first; --axis) flat.strides[axis - 1] = flat.strides[axis] * to[axis];
    node_ptr index = make_offset_node(owner, flat);
    for (std::size_t axis = last; axis > first; --axis) {
      if (from[axis] == 1) continue;
      const node_ptr quotient = make_quotient(index, from[axis]);
      indices[axis] = make_remainder(std::exchange(index, quotient), quotient, from[axis]);
    }
    indices[first] = index;
    first = last + 1;
    new_first = new_last + 1;
  }
  return indices;
}

node_ptr apply_boundary(const node_ptr& index, std::int64_t extent, boundary mode) {
  if (mode == boundary::constant || mode == boundary::nearest || extent == 1)
    return apply_to_index("limit_above", apply_to_index("limit_below", index, 0), extent - 1);
  const std::int64_t period = mode == boundary::wrap ? extent : 2 * extent - (mode == boundary::mirror ? 2 : 0);
  tensor view = index->array;
  view.offset = (view.offset % period + period) % period;
  const node_ptr shifted = make_operand_node(*index, view);
  node_ptr phase = make_remainder(shifted, make_quotient(shifted, period), period);
  if (mode == boundary::wrap) return phase;
  const node_ptr reflected = make_operator_node(
      "subtract", index->type, {make_index_scalar(index, period - (mode == boundary::reflect ? 1 : 0)), phase});
  return make_operator_node("limit_above", index->type, {phase, reflected});
}

}  // namespace quartet::detail

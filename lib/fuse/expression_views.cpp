#include "fuse/expression_views.hpp"

#include "graph/views.hpp"
#include "runtime/launch/operation_plan.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

tensor reshape_view(const tensor& array, const dims& from, const dims& to) {
  tensor view = broadcast_to(array, from);
  if (from == to) return view;
  const std::optional<tensor> reshaped = try_reshape(view, to);
  if (!reshaped) throw not_fusable("an array cannot be reshaped to the other operation's shape without a copy");
  return broadcast_to(*reshaped, to);
}

tensor crop_view(const tensor& array, const dims& start, const dims& shape) {
  tensor view = array;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) view.offset += start[axis] * array.strides[axis];
  view.shape = shape;
  return broadcast_to(view, shape);
}

node_ptr crop_expression(const node_ptr& root, const dims& from, const dims& start, const dims& shape) {
  return apply_view(root, from, [&](const tensor& operand) { return crop_view(operand, start, shape); });
}

std::optional<crop> find_crop(const tensor& whole, const tensor& part) {
  const std::size_t rank = whole.shape.size();
  crop result{dims::filled(rank, 0), dims::filled(rank, 1)};
  for (std::size_t i = 0, axis = 0; i < part.shape.size(); ++i) {
    if (part.shape[i] == 1) continue;
    while (axis < rank && (whole.shape[axis] == 1 || whole.strides[axis] != part.strides[i])) ++axis;
    if (axis == rank) return std::nullopt;
    result.shape[axis++] = part.shape[i];
  }
  std::int64_t offset = part.offset - whole.offset;
  for (const std::int64_t axis : sort_outermost_first(list_axes(rank), whole.strides)) {
    if (whole.shape[axis] == 1) continue;
    result.start[axis] = offset / whole.strides[axis];
    offset %= whole.strides[axis];
    if (result.start[axis] < 0 || result.start[axis] + result.shape[axis] > whole.shape[axis]) return std::nullopt;
  }
  return offset == 0 ? std::optional(result) : std::nullopt;
}

}  // namespace quartet::detail

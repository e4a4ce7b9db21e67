// Padding and rolling, as gathers.
#include <quartet/detail/operators.hpp>
#include <quartet/detail/shapes.hpp>

#include "graph/indices.hpp"
#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {
namespace {

dims expand_widths(const char* name, const dims& widths, const dims& shape) {
  if (widths.size() != 1 && widths.size() != shape.size())
    fail("{} = {} needs one entry, or one for each axis of the shape {}", name, widths, shape);
  if (std::ranges::any_of(widths, [](std::int64_t width) { return width < 0 || width > max_element_count; }))
    fail("{} = {} has a width that is negative or too large", name, widths);
  return widths.size() == 1 ? dims::filled(shape.size(), widths[0]) : widths;
}

node_ptr make_constant(const pad_options& options, dtype type) {
  const std::optional<scalar> value = try_convert(options.value.untyped, type);
  if (!value) fail("the input holds {}, which would narrow value = {}", type, options.value.untyped);
  if (options.boundary != boundary::constant && value->bytes != scalar().bytes)
    fail("value = {} needs the boundary constant", options.value.untyped);
  return make_scalar_node(*value);
}

}  // namespace

node_ptr pad(const node_ptr& input, const dims& before, const dims& after, const pad_options& options) {
  const operation scope("pad");
  const dims& from = get_shape(input);
  const dims leading = expand_widths("before", before, from), trailing = expand_widths("after", after, from);
  if (options.boundary == boundary::valid) fail("the boundary valid has no elements to pad with");
  const node_ptr constant = make_constant(options, input->type);
  dims shape = from;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] += leading[axis] + trailing[axis];
  check_shape(shape);
  if (shape == from) return input;

  std::vector<node_ptr> indices = make_identity_indices(input->owner, shape);
  node_ptr is_inside;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == from[axis]) continue;
    if (from[axis] == 0 && options.boundary != boundary::constant)
      fail("axis {} of the shape {} is empty, so only the boundary constant can pad it", axis, from);
    const node_ptr index = make_shifted_index(input->owner, shape, axis, -leading[axis], from[axis]);
    if (from[axis] == 0) return select_where(input->type, index, constant, constant);
    indices[axis] = apply_boundary(index, from[axis], options.boundary);
    if (options.boundary != boundary::constant) continue;
    const node_ptr is_unchanged = make_operator_node("equal", dtype::boolean, {index, indices[axis]});
    is_inside = is_inside ? apply_bitwise("bit_and", dtype::boolean, is_inside, is_unchanged) : is_unchanged;
  }
  const node_ptr gathered = make_gather_node(input, std::move(indices));
  return is_inside ? select_where(input->type, is_inside, gathered, constant) : gathered;
}

node_ptr roll(const node_ptr& input, const dims& shifts, const dims& axes) {
  const operation scope("roll");
  const dims& shape = get_shape(input);
  if (axes.empty()) return reshape(roll(reshape(input, {-1}), shifts, {0}), shape);
  if (shifts.empty() || (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1))
    fail("the shifts {} need one entry, or one for each of the axes {}", shifts, axes);

  std::array<std::optional<std::int64_t>, dims::capacity> totals;
  for (std::size_t i = 0; i < std::max(shifts.size(), axes.size()); ++i) {
    const std::size_t axis = normalize_axis(axes[axes.size() == 1 ? 0 : i], shape);
    if (const std::int64_t shift = shifts[shifts.size() == 1 ? 0 : i]; shift != 0 && shape[axis] > 0)
      totals[axis] = (totals[axis].value_or(0) + shift % shape[axis]) % shape[axis];
  }
  std::vector<node_ptr> indices = make_identity_indices(input->owner, shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (totals[axis])
      indices[axis] = apply_boundary(make_shifted_index(input->owner, shape, axis, -*totals[axis], shape[axis]),
                                     shape[axis], boundary::wrap);
  return make_gather_node(input, std::move(indices));
}

}  // namespace quartet::detail

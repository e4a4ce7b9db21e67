#include "filter/window.hpp"

#include <cmath>
#include <limits>

#include "graph/node.hpp"
#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {

dims expand_per_axis(const char* name, const dims& given, const dims& shape) {
  if (given.size() == shape.size()) return given;
  if (given.size() != 1) check_per_axis(format_text("{} {}", name, given).c_str(), given.size(), shape);
  return dims::filled(shape.size(), given[0]);
}

void check_per_axis(const char* name, std::size_t given, const dims& shape) {
  if (given != 1 && given != shape.size()) fail("the {} needs one entry, or one for each axis of {}", name, shape);
}

access_pattern window::get_access(std::int64_t step_count) const {
  access_pattern pattern;
  for (const std::int64_t axis : list_filtered_axes()) {
    const quartet::boundary boundary = boundaries[axis];
    const std::int64_t right = extents[axis] - 1 - left[axis];
    // At an end, the reflected side of a lopsided window reads farther into the array than its other side.
    const auto get_radius = [&](std::int64_t own, std::int64_t opposite) {
      if (boundary == boundary::mirror) return std::max(own, opposite);
      return boundary == boundary::reflect ? std::max(own, opposite - 1) : own;
    };
    pattern[axis] = {
        .kind = boundary == boundary::wrap ? axis_access::category::periodic : axis_access::category::radius,
        .has_boundary = boundary != boundary::valid,
        .low = step_count * get_radius(left[axis], right),
        .high = step_count * get_radius(right, left[axis])};
  }
  return pattern;
}

void window::clamp_outside(dtype type) {
  visit_type(type, [&]<class T>(T) {
    if constexpr (std::integral<T>)
      outside = std::clamp<long double>(outside, std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max());
    else if constexpr (std::floating_point<T>)
      outside = static_cast<T>(outside);
  });
}

scalar window::get_outside_value(dtype type) const {
  return visit_type(type, [&]<class T>(T) {
    bool fits = false;
    if constexpr (std::integral<T>)
      fits = outside >= std::numeric_limits<T>::lowest() && outside <= std::numeric_limits<T>::max() &&
             outside == std::trunc(outside);
    else
      fits = std::isinf(std::real(convert<T>(outside))) == std::isinf(outside);
    if (!fits) fail("the boundary's value {} is not a {}", static_cast<double>(outside), type);
    return scalar(convert<T>(outside));
  });
}

dims window::get_output_shape(const dims& input) const {
  dims shape = input;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (boundaries[axis] == boundary::valid) shape[axis] -= extents[axis] - 1;
  return shape;
}

dims window::list_filtered_axes() const {
  dims axes;
  for (const std::int64_t axis : list_axes(extents.size()))
    if (extents[axis] > 1) axes.push_back(axis);
  return axes;
}

void window::check_three_axes() const {
  if (list_filtered_axes().size() > 3) fail("the window {} filters more than three axes", extents);
}

window window::restrict_to(const dims& axes) const {
  window result{dims::filled(extents.size(), 1), dims::filled(extents.size(), 0), boundaries, outside};
  for (const std::int64_t axis : axes) {
    result.extents[axis] = extents[axis];
    result.left[axis] = left[axis];
  }
  return result;
}

window make_window(const dims& shape, const dims& extents, const filter_options& options, bool flipped) {
  window result{expand_per_axis("window", extents, shape), dims::filled(shape.size(), 0), {}, 0};
  if (!options.order.empty() || options.truncate) fail("only a Gaussian takes .order and .truncate");
  if (options.steps) fail("only stencil takes .steps");
  result.boundaries.assign(shape.size(), options.boundaries.empty() ? options.boundary : options.boundaries[0]);
  if (!options.boundaries.empty()) {
    if (options.boundary != boundary::reflect) fail("give .boundary or .boundaries, not both");
    check_per_axis("list of boundaries", options.boundaries.size(), shape);
    std::copy_n(options.boundaries.begin(), std::min(options.boundaries.size(), shape.size()),
                result.boundaries.begin());
  }
  if (result.has_constant()) result.outside = options.value.value;
  const dims origin = options.origin.empty() ? result.left : expand_per_axis("origin", options.origin, shape);
  if (std::ranges::any_of(result.extents, [](std::int64_t extent) { return extent < 1; }))
    fail("the window {} has an extent below 1", result.extents);
  check_shape(result.extents);
  if (!shape.empty() && std::ranges::max(result.extents) > 1 << 30)
    fail("the window {} has an extent above 2^30", result.extents);

  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = result.extents[axis];
    if (origin[axis] < -(extent / 2) || origin[axis] > (extent - 1) / 2)
      fail("the origin {} lies outside the window {}", origin, result.extents);
    const std::int64_t left = extent / 2 + origin[axis];
    result.centre.push_back(flipped ? extent - 1 - left : left);
    if (result.boundaries[axis] != boundary::valid)
      result.left[axis] = result.centre[axis];
    else if (extent > std::max<std::int64_t>(shape[axis], 1))
      fail("the valid window {} is wider than the array, whose shape is {}", result.extents, shape);
  }
  return result;
}

weighted_window make_weighted_window(const node_ptr& input, const node_ptr& weights, bool is_flipped,
                                     const filter_options& options) {
  const dims& shape = get_node(input).shape;
  check_same_owner(input->owner, get_node(weights).owner);
  dims extents = weights->shape;
  if (extents.size() != shape.size())
    fail("the weights have the shape {}, and need one axis for each of {}", extents, shape);

  std::optional<std::size_t> channel_axis;
  if (options.channel_axis) {
    const std::size_t axis = normalize_axis(*options.channel_axis, shape);
    if (extents[axis] != shape[axis])
      fail("the weights have {} channels along axis {}, and the input has {}", extents[axis], axis, shape[axis]);
    extents[axis] = 1;
    channel_axis = axis;
  }
  return {make_window(shape, extents, options, is_flipped), channel_axis,
          make_global_access(list_other_axes(shape.size(), channel_axis ? dims{*channel_axis} : dims{}), false)};
}

window make_unweighted_window(const dims& shape, const dims& extents, const filter_options& options) {
  if (options.channel_axis) fail("only weights have a channel axis; give that axis a window of 1");
  return make_window(shape, extents, options, false);
}

}  // namespace quartet::detail

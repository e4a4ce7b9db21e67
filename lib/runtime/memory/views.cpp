// Views of an array: the same storage under another shape, strides and offset.
#include <cstdlib>
#include <quartet/detail/tensor.hpp>

#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

dims resolve_reshape(const dims& from, const dims& requested) {
  dims shape = requested;
  auto* wildcard = std::ranges::find(shape, -1);
  if (wildcard != shape.end()) *wildcard = 1;
  check_shape(shape);
  if (wildcard != shape.end() && count_elements(shape) > 0) *wildcard = count_elements(from) / count_elements(shape);
  if (count_elements(shape) != count_elements(from)) fail("the shape {} cannot become {}", from, requested);
  return shape;
}

tensor transpose(const tensor& array) {
  dims axes = list_axes(array.shape.size());
  std::ranges::reverse(axes);
  return transpose(array, axes);
}

tensor transpose(const tensor& array, const dims& axes) {
  const operation scope("transpose");
  if (axes.size() != array.shape.size()) fail("the axes {} don't list each axis of the shape {}", axes, array.shape);
  const dims order = normalize_axes(axes, array.shape);
  tensor result = array;
  result.shape = select_entries(array.shape, order);
  result.strides = select_entries(array.strides, order);
  return result;
}

std::optional<tensor> try_reshape(const tensor& array, const dims& shape) {
  tensor result = array;
  result.shape = shape;
  result.strides = get_row_major_strides(result.shape);
  if (is_row_major(array)) return result;

  // From the last axis on, each new axis takes its share of a run of old axes that step evenly through memory.
  std::size_t old_axis = array.shape.size();
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (std::size_t axis = result.shape.size(); axis-- > 0;) {
    while (run % result.shape[axis] != 0) {
      --old_axis;
      if (array.shape[old_axis] == 1) continue;
      if (run == 1) stride = array.strides[old_axis];
      if (array.strides[old_axis] != stride * run) return std::nullopt;
      run *= array.shape[old_axis];
    }
    result.strides[axis] = stride;
    stride *= result.shape[axis];
    run /= result.shape[axis];
  }
  return result;
}

tensor reshape(const tensor& array, const dims& shape) {
  const operation scope("reshape");
  std::optional<tensor> result = try_reshape(array, resolve_reshape(array.shape, shape));
  if (!result)
    fail(
        "a view of shape {} and strides {} cannot become {} without a copy; evaluate it first, or reshape it as an "
        "expression",
        array.shape, array.strides, shape);
  return std::move(*result);
}

tensor broadcast_to(const tensor& array, const dims& shape) {
  tensor result = array;
  result.shape = shape;
  result.strides = dims::filled(shape.size(), 0);
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis)
    if (array.shape[axis] != 1) result.strides[shape.size() - array.shape.size() + axis] = array.strides[axis];
  return result;
}

tensor slice(const tensor& array, std::int64_t axis, std::optional<std::int64_t> start,
             std::optional<std::int64_t> stop, std::int64_t step) {
  const operation scope("slice");
  const std::size_t sliced = normalize_axis(axis, array.shape);
  if (step == 0) fail("the step is 0");
  const std::int64_t extent = array.shape[sliced];
  const bool is_whole_axis = start.value_or(0) == 0 && !stop && step == 1;
  step = std::clamp(step, -extent - 1, extent + 1);
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = extent + low;
  const auto resolve = [&](std::optional<std::int64_t> index, std::int64_t open) {
    return index ? std::clamp(*index < 0 ? *index + extent : *index, low, high) : open;
  };
  const std::int64_t first = resolve(start, step > 0 ? low : high);
  const std::int64_t last = resolve(stop, step > 0 ? high : low);
  const std::int64_t distance = step > 0 ? last - first : first - last;

  tensor result = array;
  result.shape[sliced] = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
  const auto is_beyond = [&](std::optional<std::int64_t> index) {
    return index && (*index > extent || *index < -extent);
  };
  if (!is_whole_axis && (extent == 1 || distance <= 0 || is_beyond(start) || is_beyond(stop)))
    result.short_slice_stride = std::max(array.short_slice_stride, array.strides[sliced]);
  if (distance > 0) result.offset += first * array.strides[sliced];
  if (result.shape[sliced] > 1) result.strides[sliced] *= step;
  return result;
}

tensor sliding_window_view(const tensor& array, const dims& window, const dims& steps) {
  const operation scope("sliding_window_view");
  if (window.size() > array.shape.size()) fail("the window {} has more axes than the shape {}", window, array.shape);
  if (steps.size() > 1 && steps.size() != window.size())
    fail("the steps {} need one entry, or one for each axis of the window {}", steps, window);
  tensor result = array;
  for (std::size_t i = 0, axis = array.shape.size() - window.size(); i < window.size(); ++i, ++axis) {
    const std::int64_t step = steps.empty() ? 1 : steps[steps.size() == 1 ? 0 : i];
    if (step < 1) fail("the steps {} must be positive", steps);
    if (window[i] < 1 || window[i] > array.shape[axis])
      fail("the window {} must be from 1 to the extents of the last axes of the shape {}", window, array.shape);
    const auto sliced = static_cast<std::int64_t>(axis);
    result = window[i] > 1 ? slice(result, sliced, 0, 1 - window[i], step) : slice(result, sliced, 0, {}, step);
    result.shape.push_back(window[i]);
    result.strides.push_back(window[i] > 1 ? array.strides[axis] : 0);
  }
  check_shape(result.shape);
  return result;
}

}  // namespace quartet::detail

#include "runtime/shapes.hpp"

#include <cstdlib>
#include <functional>
#include <numeric>
#include <ostream>

#include "runtime/errors.hpp"

namespace quartet {

std::string detail::to_string(const dims& values) { return fmt::format("({})", fmt::join(values, ", ")); }

std::ostream& operator<<(std::ostream& out, const dims& values) { return out << detail::to_string(values); }

namespace detail {

void throw_rank_error() { fail("more than {} dimensions", dims::capacity); }

void check_shape(const dims& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail("the shape {} has a negative extent", shape);
    if (extent > max_element_count / count) fail("the shape {} has too many elements", shape);
    count *= std::max<std::int64_t>(extent, 1);
  }
}

std::int64_t count_elements(const dims& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

dims get_row_major_strides(const dims& shape) {
  dims strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

dims get_ordered_strides(const dims& shape, const dims& order) {
  const dims in_memory = get_row_major_strides(select_entries(shape, order));
  dims strides = shape;
  for (std::size_t i = 0; i < order.size(); ++i) strides[order[i]] = in_memory[i];
  return strides;
}

bool is_row_major(const tensor& array) {
  const dims dense = get_row_major_strides(array.shape);
  for (std::size_t axis = 0; axis < dense.size(); ++axis)
    if (array.shape[axis] != 1 && array.strides[axis] != dense[axis]) return count_elements(array.shape) == 0;
  return true;
}

dims list_axes(std::size_t rank) {
  dims axes = dims::filled(rank, 0);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

dims list_other_axes(std::size_t rank, const dims& axes) {
  dims others;
  for (const std::int64_t axis : list_axes(rank))
    if (!axes.contains(axis)) others.push_back(axis);
  return others;
}

dims sort_outermost_first(dims axes, const dims& strides) {
  // GCC 14 warns of a plain sort on so short an array.
  std::ranges::stable_sort(axes, std::greater{}, [&](std::int64_t axis) {
    const std::int64_t stride = std::abs(strides[axis]);
    return std::pair(stride == 0 ? std::numeric_limits<std::int64_t>::max() : stride, -axis);
  });
  return axes;
}

std::size_t normalize_axis(std::int64_t axis, const dims& shape) {
  const auto rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) fail("there is no axis {} in the shape {}", axis, shape);
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

dims normalize_axes(const dims& axes, const dims& shape) {
  dims result;
  for (const std::int64_t given : axes) {
    const auto axis = static_cast<std::int64_t>(normalize_axis(given, shape));
    if (result.contains(axis)) fail("the axes {} name axis {} twice", axes, axis);
    result.push_back(axis);
  }
  return result;
}

dims remove_entry(const dims& values, std::size_t position) {
  dims result;
  for (std::size_t i = 0; i < values.size(); ++i)
    if (i != position) result.push_back(values[i]);
  return result;
}

dims select_entries(const dims& values, const dims& positions) {
  dims result;
  for (const std::int64_t position : positions) result.push_back(values[position]);
  return result;
}

dims broadcast(const dims& a, const dims& b) {
  const dims& shorter = a.size() < b.size() ? a : b;
  dims result = a.size() < b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& extent = result[result.size() - shorter.size() + i];
    if (extent == 1) extent = shorter[i];
    if (shorter[i] != 1 && shorter[i] != extent) fail("the shapes {} and {} don't broadcast", a, b);
  }
  return result;
}

std::int64_t count_distinct(const dims& shape, const dims& strides) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) count *= strides[axis] != 0 ? shape[axis] : 1;
  return count;
}

byte_range get_byte_range(const tensor& array) {
  if (count_elements(array.shape) == 0) return {};
  const auto check = [&](std::int64_t value, std::int64_t times) {
    if (value > max_element_count / times || value < -max_element_count / times)
      fail("the strides {} and offset {} overflow on the shape {}", array.strides, array.offset, array.shape);
  };
  check(array.offset, 1);
  std::int64_t first = array.offset;
  std::int64_t last = array.offset;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    check(array.strides[axis], array.shape[axis]);
    (array.strides[axis] < 0 ? first : last) += array.strides[axis] * (array.shape[axis] - 1);
  }
  return {first * get_size(array.type), (last + 1) * get_size(array.type)};
}

bool overlap(const tensor& a, const tensor& b) {
  return a.data == b.data && get_byte_range(a).intersects(get_byte_range(b));
}

bool overlaps_itself(const tensor& array) {
  if (count_elements(array.shape) == 0) return false;
  dims axes = list_axes(array.shape.size());
  std::ranges::stable_sort(axes, {}, [&](std::int64_t axis) { return std::abs(array.strides[axis]); });
  std::int64_t reach = 0;
  for (const std::int64_t axis : axes) {
    const std::int64_t stride = std::abs(array.strides[axis]);
    if (array.shape[axis] > 1 && stride <= reach) return true;
    reach += stride * (array.shape[axis] - 1);
  }
  return false;
}

}  // namespace detail
}  // namespace quartet

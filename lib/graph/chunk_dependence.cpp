#include "graph/chunk_dependence.hpp"

#include <functional>

#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

namespace {

using enum axis_access::category;

constexpr const char* combines_items = "combines elements of different items";

// The axis that would step through the items if there were several, with the indices that one item takes along it.
optional_dependence find_single_item_axis(const tensor& view, std::int64_t item_bytes) {
  const std::int64_t item_stride = item_bytes / get_size(view.type);
  const std::size_t rank = view.shape.size();
  optional_dependence merged;
  int merged_count = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const bool spans_item = view.strides[axis] * view.shape[axis] == item_stride;
    if (spans_item && view.shape[axis] == 1) return chunk_dependence{rank - axis};
    if (!spans_item && view.strides[axis] != item_stride) continue;
    merged = {rank - axis, spans_item ? view.shape[axis] : 1};
    ++merged_count;
  }
  // A reshape may have merged it with the axis on either side.
  if (merged_count > 0) return merged_count == 1 ? merged : std::nullopt;
  const byte_range bytes = get_byte_range(view);
  return rank > 0 && bytes.end - bytes.begin <= item_bytes ? optional_dependence({rank, view.shape[0]}) : std::nullopt;
}

}  // namespace

chunk_dependence chunk_dependence::from_violation(const char* violation) {
  return {.violation = violation, .operation_name = operation::get_current()};
}

optional_dependence combine_dependences(const optional_dependence& a, const optional_dependence& b) {
  if (!b || (a && a->violation != nullptr)) return a;
  if (!a || b->violation != nullptr) return b;
  if (!a->has_same_positions(*b)) return chunk_dependence::from_violation(combines_items);
  return chunk_dependence{a->axis_from_end, a->group_size, a->item_count, std::min(a->low, b->low),
                          std::max(a->high, b->high)};
}

optional_dependence broadcast_dependence(const optional_dependence& input, const dims& from, const dims& to) {
  if (!input || input->axis_from_end == 0 || from[input->get_axis(from)] == to[input->get_axis(to)]) return input;
  return chunk_dependence::from_violation(combines_items);
}

optional_dependence apply_access(optional_dependence input, const dims& shape, const access_pattern& pattern) {
  if (!input || input->axis_from_end == 0) return input;
  const std::size_t axis = input->get_axis(shape);
  const axis_access& access = pattern[axis];
  if (access.kind == periodic) return chunk_dependence::from_violation("wraps around the chunked axis");
  if (access.kind == global || access.kind == segments)
    return chunk_dependence::from_violation("reads across the items of the chunked axis");
  if (access.kind == radius) {
    if (shape[axis] != input->group_size * input->item_count || (!access.has_boundary && input->group_size > 1))
      return chunk_dependence::from_violation("filters an axis that merges the chunked axis with another");
    input->low -= ceil_div(access.low, input->group_size);
    input->high += ceil_div(access.high, input->group_size);
    if (!access.has_boundary) input->item_count -= access.high;
  }
  input->axis_from_end -= static_cast<std::size_t>(
      std::count_if(pattern.begin() + axis + 1, pattern.end(), std::mem_fn(&axis_access::is_removed)));
  return input;
}

optional_dependence item_layout::locate(const tensor& view, bool is_single_item) const {
  if (item_bytes == 0) return chunk_dependence{};
  const std::int64_t element_bytes = get_size(view.type);
  chunk_dependence result;
  // The bytes of the elements at index 0 of the item axis, which must all have one position.
  std::int64_t first_byte = view.offset * element_bytes;
  std::int64_t last_byte = first_byte + element_bytes - 1;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    const std::int64_t stride = view.strides[axis] * element_bytes;
    std::int64_t extent = view.shape[axis];
    if (extent == 1 || (period > 0 && stride % (item_bytes * period) == 0)) continue;
    if (std::abs(stride) * (extent - 1) >= item_bytes) {
      if (result.axis_from_end != 0 || stride < 0 || item_bytes % stride != 0) return std::nullopt;
      const std::int64_t group_size = item_bytes / stride;
      if (extent % group_size != 0) return std::nullopt;
      result = {view.shape.size() - axis, group_size, extent / group_size};
      extent = group_size;
    }
    (stride < 0 ? first_byte : last_byte) += stride * (extent - 1);
  }
  if (first_byte / item_bytes != last_byte / item_bytes) return std::nullopt;
  const std::int64_t first = period > 0 ? first_byte / item_bytes % period : first_byte / item_bytes;
  if (period > 0 && first + result.item_count > period) {
    if (first != 0 || result.item_count % period != 0) return std::nullopt;
    result.item_count = period;
  }
  if (is_single_item && result.item_count == 1) {
    const optional_dependence found = find_single_item_axis(view, item_bytes);
    if (!found) return std::nullopt;
    result = *found;
  }
  result.low = result.high = first;
  return result;
}

}  // namespace quartet::detail

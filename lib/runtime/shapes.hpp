// Arithmetic on shapes, strides and axes.
#pragma once

#include <quartet/detail/tensor.hpp>

namespace quartet::detail {

/// Leaves room to count bytes, and to add up eight axes' spans, in 64 bits.
inline constexpr std::int64_t max_element_count = std::int64_t{1} << 54;

/// Throws for a negative extent, and for a count that doesn't fit.
QUARTET_API void check_shape(const dims& shape);

dims get_row_major_strides(const dims& shape);
/// Of a dense array whose axes lie in memory in this order, from the outermost.
dims get_ordered_strides(const dims& shape, const dims& order);
bool is_row_major(const tensor& array);

/// 0, 1, …, rank - 1.
QUARTET_API dims list_axes(std::size_t rank);
dims list_other_axes(std::size_t rank, const dims& axes);

/// Orders `axes` from the largest stride to the smallest. Zero strides come first.
dims sort_outermost_first(dims axes, const dims& strides);

/// Resolves a negative axis, and throws for one that `shape` lacks.
std::size_t normalize_axis(std::int64_t axis, const dims& shape);

/// The same for several, which must differ.
QUARTET_API dims normalize_axes(const dims& axes, const dims& shape);

QUARTET_API dims remove_entry(const dims& values, std::size_t position);
QUARTET_API dims select_entries(const dims& values, const dims& positions);
dims broadcast(const dims& a, const dims& b);

/// `requested`, with its -1 replaced. Throws unless it has as many elements as `from`.
dims resolve_reshape(const dims& from, const dims& requested);

/// None where that would take a copy. `shape` has as many elements as the array.
std::optional<tensor> try_reshape(const tensor& array, const dims& shape);

/// Axes of extent 1, and new ones, get the stride 0.
tensor broadcast_to(const tensor& array, const dims& shape);

/// The elements that a view of these extents and strides has without its broadcasts.
std::int64_t count_distinct(const dims& shape, const dims& strides);

inline std::int64_t count_bytes(const tensor& array) { return count_elements(array.shape) * get_size(array.type); }

/// The part of its buffer that a view lies in, in bytes.
struct byte_range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  /// Equal empty ranges intersect too.
  bool intersects(const byte_range& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end) || *this == other;
  }
  friend bool operator==(const byte_range&, const byte_range&) = default;
};

/// Throws if an address overflows.
byte_range get_byte_range(const tensor& array);

/// Whether an index addresses the same element in both views, whose extents may differ.
inline bool is_same_mapping(const tensor& a, const tensor& b) {
  return a.data == b.data && a.type == b.type && a.offset == b.offset && a.strides == b.strides;
}

/// These two may err towards yes for views that interleave.
bool overlap(const tensor& a, const tensor& b);
bool overlaps_itself(const tensor& array);

}  // namespace quartet::detail

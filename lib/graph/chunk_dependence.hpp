// Which items of a chunk each element of a value depends on, and how operations change that. Pure.
#pragma once

#include <optional>

#include "graph/access.hpp"

namespace quartet::detail {

/// An element at index `i` of the item axis has the position `i / group_size % item_count`, and depends on the chunk's
/// items from that position plus `low` to that position plus `high`. Without an item axis, every position is 0.
struct chunk_dependence {
  std::size_t axis_from_end = 0;  ///< 1 for the last axis, so that it survives broadcasting; 0 for no item axis
  std::int64_t group_size = 1;
  std::int64_t item_count = 1;
  std::int64_t low = 0;
  std::int64_t high = 0;

  /// If set, no halo makes the value the whole array's. With the operation's name before it, it says why.
  const char* violation = nullptr;
  const char* operation_name = nullptr;

  /// For the running operation.
  static chunk_dependence from_violation(const char* violation);

  std::size_t get_axis(const dims& shape) const { return shape.size() - axis_from_end; }
  bool has_same_positions(const chunk_dependence& other) const {
    return axis_from_end == other.axis_from_end && group_size == other.group_size && item_count == other.item_count;
  }
};

/// None for a value that doesn't depend on the chunk.
using optional_dependence = std::optional<chunk_dependence>;

/// Of a value that is computed from two of its own shape.
optional_dependence combine_dependences(const optional_dependence& a, const optional_dependence& b);

optional_dependence broadcast_dependence(const optional_dependence& input, const dims& from, const dims& to);

/// Of an operation's output. `segments` count as `global`.
optional_dependence apply_access(optional_dependence input, const dims& shape, const access_pattern& pattern);

/// How the positions lie in a buffer: byte `b` has the position `b / item_bytes`, modulo `period` unless that is 0.
struct item_layout {
  std::int64_t item_bytes = 0;  ///< 0 if all of the buffer has position 0
  std::int64_t period = 0;

  /// The positions of a view's elements: `low` and `high` are that of its first. None if no one axis steps through
  /// them. A chunk of one item has no such axis, so with `is_single_item` the axis that would is chosen.
  optional_dependence locate(const tensor& view, bool is_single_item) const;
};

}  // namespace quartet::detail

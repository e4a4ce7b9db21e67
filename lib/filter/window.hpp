// A filter's window over an array, checked against it.
#pragma once

#include <algorithm>
#include <quartet/detail/filter.hpp>
#include <vector>

#include "graph/access.hpp"
#include "runtime/small_vector.hpp"

namespace quartet::detail {

struct window {
  dims extents;
  dims left;  ///< its radius before its output
  small_vector<boundary, dims::capacity> boundaries;
  long double outside;  ///< the value beyond a constant boundary
  dims centre{};        ///< `left`, as it would be without a valid boundary

  bool has_constant() const { return std::ranges::count(boundaries, boundary::constant) > 0; }
  dims get_output_shape(const dims& input) const;
  dims list_filtered_axes() const;
  void check_three_axes() const;

  /// The same window along these axes, and of extent 1 along the others.
  window restrict_to(const dims& axes) const;

  /// Of so many filters in a row.
  access_pattern get_access(std::int64_t step_count = 1) const;

  /// Moves an `outside` beyond the type's range to the end of that range, which for a floating type is infinite.
  void clamp_outside(dtype type);

  /// Throws unless the type can hold `outside`.
  scalar get_outside_value(dtype type) const;
};

/// `given` has one entry for each axis, or one for all.
void check_per_axis(const char* name, std::size_t given, const dims& shape);

dims expand_per_axis(const char* name, const dims& given, const dims& shape);

/// `flipped` positions an even window, and counts its origin, as a convolution does.
window make_window(const dims& shape, const dims& extents, const filter_options& options, bool flipped);

struct weighted_window {
  window box;
  std::optional<std::size_t> channel_axis;
  access_pattern weight_access;
};

/// The window that `weights` cover.
weighted_window make_weighted_window(const node_ptr& input, const node_ptr& weights, bool is_flipped,
                                     const filter_options& options);

/// For a filter without weights, which has no channel axis.
window make_unweighted_window(const dims& shape, const dims& extents, const filter_options& options);

}  // namespace quartet::detail

// Checks filters, and chooses the types that they compute in.
#pragma once

#include "filter/window.hpp"
#include "graph/destination.hpp"

namespace quartet::detail {

enum class filter_kind : std::uint8_t { minimum, maximum, rank, mean, gaussian, correlation, formula };

struct filter_descriptor : operation_descriptor {
  void summarize(descriptor_summary& summary) const;

  filter_kind kind;
  node_ptr values;  ///< in the working type. A formula's are a bundle of its fields
  window box;
  destination results{};

  std::vector<std::uint8_t> footprint{};  ///< row-major, if it has holes
  std::int64_t rank = 0, tap_count = 0;
  std::vector<double> sigmas{};  ///< this and the next have one entry for each axis
  dims orders{};

  node_ptr weights{};
  bool is_flipped = false;
  std::optional<std::size_t> channel_axis{};

  small_vector<function_ptr, 1> formulas{};
  small_vector<tensor, 1> further_results{};  ///< of the formulas after the first
  std::int64_t step_count = 1;
  small_vector<node_ptr, 4> arguments{};
  small_vector<std::int32_t, 4> field_indices{};  ///< where each field is in the kernel's bundle
  std::int32_t origin = -1;                       ///< in a fused kernel, the operation that its errors go to
};

/// A window on the host.
struct footprint {
  std::int64_t count_taps() const;

  dims extents;                       ///< one for each axis
  std::vector<std::uint8_t> marks{};  ///< row-major, or empty for a box
};

/// `rank` is as in `filter_by_rank`.
filter_descriptor validate_rank_filter(const node_ptr& input, std::optional<std::int64_t> rank, footprint taps,
                                       const filter_options& options);
filter_descriptor validate_mean_filter(const node_ptr& input, const dims& extents, const filter_options& options);
filter_descriptor validate_gaussian_filter(const node_ptr& input, const std::vector<double>& sigmas,
                                           const filter_options& options);
filter_descriptor validate_correlation(const node_ptr& input, const node_ptr& weights, bool is_flipped,
                                       const filter_options& options);
/// `outs` has one entry for each formula, in place of `options.out`.
filter_descriptor validate_stencil(std::vector<node_ptr> arguments, const dims& extents,
                                   const std::vector<function_ptr>& formulas, filter_options options,
                                   const std::vector<output>& outs);

/// Whether a formula's argument is a field, and not a scalar or a table.
inline bool is_field(const node_ptr& argument) {
  return argument->kind != node_kind::scalar && argument->kind != node_kind::table;
}

}  // namespace quartet::detail

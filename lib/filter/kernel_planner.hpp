// Gives a filter's kernels their parameters. Pure.
#pragma once

#include "codegen/expression.hpp"
#include "codegen/expression_source.hpp"
#include "filter/filter_layout.hpp"

namespace quartet::detail {

/// A floating sum keeps its error bound by adding at most this many products in a row. More are summed by blocks.
inline constexpr std::int64_t max_plain_tap_count = 512;

/// A part of the window, along z, y and x.
struct window_part {
  zyx extents;
  zyx left;
  std::int64_t weights_offset;
};

class filter_kernel_planner {
 public:
  filter_kernel_planner(operation_plan& plan, const program& input, const filter& pass, const epilogue& outputs);

  const window_part& get_window() const { return window_; }
  std::int64_t get_weight_stride(std::size_t zyx_axis) const { return arranged_.get_weight_strides()[z_ + zyx_axis]; }
  bool is_floating_sum() const { return pass_.operation == window_operation::sum && !is_integer(type_); }

  const zyx_axes& get_axes() const { return axes_; }
  filter_size get_problem_size(const window_part& part) const;

  /// Adds a kernel with the parameters of boundary.cl, the input and the epilogue, for results of these types.
  kernel_launch& add_kernel(const char* file, const char* name, const zyx& tile_counts, std::int64_t planes_per_group,
                            const type_list& results) const;

  /// tiled.cl. Returns false if no tile fits. With `accumulates`, the output holds the result of other parts.
  bool try_plan_tiled(const window_part& part, bool accumulates) const;
  /// direct.cl.
  void plan_direct() const;
  /// wide.cl.
  void plan_wide_box() const;

 private:
  struct kernel_shape {
    const window_part& part;
    vector_access access;
    zyx tile_counts;
    std::int64_t planes_per_group = 1;
    type_list results{};  ///< if they are not the input's type
  };

  bool has_input_per_filter() const { return pass_.form != filter_form::formula && value_types_.size() > 1; }

  dtype get_tile_value_type() const;
  std::int64_t get_flat_tolerance(std::int64_t max_per_axis) const;
  dims get_channel_strides() const;
  /// Adds the kernel with what all share. `positions` are the strides of what else it indexes like its output.
  kernel_launch& add_kernel(const char* file, const char* name, const kernel_shape& shape, const epilogue& outputs,
                            const layout& output_space, const dims& positions) const;
  void add_weights(kernel_launch& kernel, const window_part& part, const tile_plan& tile) const;
  kernel_launch& add_wide_kernel(const char* name, const window_part& part, const wide_plan& wide,
                                 const epilogue& outputs, const layout& output_space, const dims& positions) const;
  tensor plan_inner_tiles(wide_plan wide) const;
  std::int64_t count_groups(const zyx& tile_counts) const {
    return get_problem_size(window_).batch * count_elements(tile_counts);
  }

  operation_plan& plan_;
  const program& input_;
  const filter& pass_;
  const epilogue& outputs_;
  const dtype type_;
  const filter_layout arranged_;
  const layout& space_;
  const std::size_t z_;
  type_list value_types_;  ///< the input's, or those of its roots
  zyx_axes axes_;
  window_part window_;
};

}  // namespace quartet::detail

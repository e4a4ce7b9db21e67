// The space that a kernel traverses, simplified: axes of extent 1 dropped, the rest ordered by stride and merged.
#pragma once

#include "codegen/program.hpp"
#include "runtime/launch/kernel_launch.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

struct epilogue;

/// One row for each operand of the input and then of the epilogue, one for the output, and any that an operation adds.
struct layout {
  struct row {
    dims strides;
    std::int64_t offset = 0;
  };

  layout() = default;
  explicit layout(const program& input);
  /// The output has the input's rank, and is broadcast along its axes of extent 1.
  layout(const program& input, const epilogue& outputs);

  std::size_t get_rank() const { return extents.size(); }
  const row& get_output() const { return rows[output_row]; }

  /// A row for each of its operands. Returns the first.
  std::size_t append_rows(const program& expression);

  /// The same rows, with no axes yet.
  layout copy_without_axes() const;

  /// Appends these axes of `from`, outermost first, merging neighbours that every row steps through evenly.
  void append_merged(const layout& from, const dims& axes);
  void append_axis(const layout& from, std::size_t axis);
  void append_unit_axis();

  dims sort_outermost_first(const dims& axes, std::size_t leading) const {
    return detail::sort_outermost_first(axes, rows[leading].strides);
  }

  /// How many different elements a row touches.
  std::int64_t count_distinct(std::size_t index) const { return detail::count_distinct(extents, rows[index].strides); }

  dims extents;
  small_vector<row, 6> rows;
  std::size_t epilogue_row = 0;  ///< the first
  std::size_t output_row = 0;
  bool has_flat_index = true;  ///< the kernel may number all points. Pairs often need 64 bits for that alone
};

/// The operand that has the most bytes to read, if there is any operand.
std::optional<std::size_t> find_leading_operand(const program& input, const layout& space);

/// Adds the parameter `space` of space.cl. `steps` is the work along each axis.
void add_space(kernel_launch& kernel, const layout& space, const dims& steps, const dims& positions = {});

}  // namespace quartet::detail

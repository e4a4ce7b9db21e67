// Plans the tiles of pair_tile.cl, for kernels that store or reduce their values. Pure.
#pragma once

#include "codegen/epilogue.hpp"

namespace quartet::detail {

/// An expression with one lazy sum taken out.
struct separated_sum {
  dims shape;
  node_ptr term;    ///< of that shape, with the sum's axis after it
  node_ptr values;  ///< with a result node for the sum
  const char* sum_operator = "add";
  std::optional<scalar> empty_sum{};  ///< if it is not zero
};

/// Takes out the lazy sum with the most terms, unless there is none that tiles could speed up.
std::optional<separated_sum> separate_sum(const device_info& device, const program& input);

struct pair_tiles {
  /// Of the rows or of the columns.
  struct side {
    program values;
    std::size_t first_row;  ///< in the layout
    std::int64_t width = 1, vector_count = 1, thread_count = 1, block_count = 1;

    std::int64_t get_extent() const { return width * vector_count * thread_count * block_count; }
  };

  side rows, columns;
  program term, input;
  std::size_t first_term_row;
  layout space;  ///< the columns and the terms are its last two axes
  std::size_t row_axis = 0;
  std::int64_t staged_term_count = 1;
  const char* sum_operator = nullptr;
  scalar empty_sum{};

  std::int64_t get_column_count() const { return space.extents[space.get_rank() - 2]; }
  /// The groups, if each takes all columns.
  std::int64_t count_row_tiles() const;
};

/// None unless each of two operands is shared by many sums. The columns are `reduced_axes`, if there are any, and each
/// row then has accumulators of `accumulator_bytes`. `positions` are the strides of argmin's index.
std::optional<pair_tiles> choose_pair_tiles(const device_info& device, const separated_sum& sum,
                                            const epilogue& outputs, const dims& reduced_axes = {},
                                            std::int64_t accumulator_bytes = 0, const dims& positions = {});

/// Adds all but the epilogue and any accumulator, and sets the grid.
void add_pair_tiles(kernel_launch& kernel, const pair_tiles& tiles, std::int64_t split_length,
                    std::int64_t term_split_length);

}  // namespace quartet::detail

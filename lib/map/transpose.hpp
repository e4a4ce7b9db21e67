// Plans a kernel whose large operand lies in another order than its output. Pure.
#pragma once

#include "codegen/epilogue.hpp"
#include "map/transpose_plan.hpp"

namespace quartet::detail {

struct transposition {
  std::size_t row;  ///< of the operand
  transpose_size size;
  transpose_plan tile;
};

/// None if no operand calls for one. With `has_term_axis`, axis 0 of `space` is short, the output lacks it, and a tile
/// holds all of it.
std::optional<transposition> choose_transposition(const device_info& device, const program& input,
                                                  const epilogue& outputs, const layout& space, bool has_term_axis);

/// Adds all that tile_write.cl needs, and sets the grid.
void add_transposition(kernel_launch& kernel, const transposition& chosen, const program& input,
                       const epilogue& outputs, const layout& space, const type_list& result_fields);

}  // namespace quartet::detail

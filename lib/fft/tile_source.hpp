// Writes the maps that lay the points of tile.cl over work-items and local memory. Pure.
#pragma once

#include "fft/tile_plan.hpp"
#include "runtime/launch/kernel_launch.hpp"

namespace quartet::detail {

/// One for each transform of a kernel. They differ only in `size` and `in_order`.
using fft_tile_list = small_vector<fft_tile_plan, 2>;

/// Adds the part `<schedule>`.
void add_tile_schedule(kernel_launch& kernel, const fft_tile_list& tiles);

}  // namespace quartet::detail

// Chooses the tile and the steps of mixed.cl. Pure.
#pragma once

#include "fft/problem.hpp"
#include "fft/tile_plan.hpp"
#include "runtime/small_vector.hpp"

namespace quartet::detail {

inline constexpr std::int64_t max_radix = 16;

/// The macros of mixed_step.cl.
struct mixed_step {
  std::int32_t transform, is_along_y, radix, done, inner_axis;
  std::int32_t is_first = 0, is_last = 0, untangles = 0, read_period = 0, write_period = 0;
};
using mixed_step_list = small_vector<mixed_step, 16>;

struct mixed_request {
  const fft_problem& problem;
  tile_axis input_axis;  ///< the one of the smallest stride
  tile_axis output_axis;
  bool is_joined = false;
  bool needs_single_item = false;
};

struct mixed_plan {
  std::int64_t width, height, row_stride;
  mixed_step_list steps{};
  std::int64_t item_count = 1;
  std::int64_t group_size = 0;
};

/// None for a length with a prime factor above 13, and if an item doesn't fit a group.
std::optional<mixed_plan> plan_mixed_tile(const device_info& device, const mixed_request& request);

}  // namespace quartet::detail

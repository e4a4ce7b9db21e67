// Chooses a filter's tile. Pure: sizes and the device's numbers in, the parameters of tile.cl out.
#pragma once

#include <array>
#include <optional>

#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

using zyx = std::array<std::int64_t, 3>;

/// The widest window whose axes are reduced in one pass, and the widest box along x alone that a tile takes.
inline constexpr std::int64_t max_fused_window = 17;
inline constexpr std::int64_t max_tiled_row_window = 128;

/// The file that supplies the arithmetic of tiled.cl. Formulas have a kernel of their own.
enum class filter_form : std::uint8_t { separable, dense, gather, chords, histogram, formula };

struct filter_size {
  zyx outputs;
  zyx window;
  std::int64_t left_x;
  std::int64_t batch;
  std::int64_t value_bytes;
  filter_form form;
  bool channels_along_x;
  bool is_normalized;
  std::int64_t filter_count = 1;
  bool has_input_per_filter = false;
};

/// In the order of dense.cl. The last is tap_lists.cl.
enum class weights_in : std::uint8_t { registers, local_memory, global_memory, lists };

struct tile_plan {
  std::int64_t vector_width, span, rows, group_size_x, group_size_y, skew, pitch;
  std::int64_t run;                     ///< planes of output for each group
  std::int64_t prefetched_plane_count;  ///< planes fetched at once: none, one, or all of a run's
  bool iterates_over_z;
  bool share_rows;
  bool unrolled;
  weights_in weights;
  zyx tiles;
};

/// The planes of output for each group, where `depth` planes give the first and `tile_count` tiles cover a plane.
std::int64_t choose_run_length(const device_info& device, std::int64_t plane_count, std::int64_t depth,
                               std::int64_t tile_count);

/// A tile's extent for an array's. A CPU's loops end with the array, so two sizes serve all, and few kernels are
/// compiled.
std::int64_t choose_tile_extent(const device_info& device, std::int64_t extent, std::int64_t max_extent);

/// None if the window is too large for one pass.
std::optional<tile_plan> plan_tile(const device_info& device, const filter_size& size);

/// The parameters of wide.cl.
struct wide_plan {
  std::int64_t vector_width, block, group_size_along, group_size_batch;
  std::int64_t
      inner_tile_count;  ///< the tiles inside all of a group's windows, if an earlier pass reduces them; else 0
  zyx tiles;
};

/// The window lies along x or y alone.
wide_plan plan_wide(const device_info& device, const filter_size& size);

}  // namespace quartet::detail

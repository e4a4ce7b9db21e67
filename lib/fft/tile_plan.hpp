// Chooses the tile of tile.cl. Pure.
#pragma once

#include <optional>
#include <string>

#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

/// In the order of a point's index, from its lowest bits.
enum class tile_axis : std::uint8_t { x, y, batch };

/// From the smallest stride to the largest.
using memory_order = std::array<tile_axis, 3>;

struct fft_tile_size {
  std::int64_t width;  ///< in complex points
  std::int64_t height;
  dtype precision;
  bool untangles;
  memory_order in;
  memory_order out;
};

struct fft_tile_plan {
  fft_tile_size size;
  std::int64_t x_bits, y_bits, batch_bits, point_bits;
  std::int64_t rounds;
  std::int64_t split;
  std::int64_t in_order;  ///< not `bool`, since padding cannot be in a kernel's key

  /// Whether local memory holds its points whole, in rows of one more.
  bool fits_local_memory(const device_info& device) const;
  std::int64_t get_bit_count() const { return x_bits + y_bits + batch_bits; }
  std::int64_t get_group_size() const { return std::int64_t{1} << (get_bit_count() - point_bits); }
};

/// None if an item doesn't fit a group.
std::optional<fft_tile_plan> plan_fft_tile(const device_info& device, const fft_tile_size& size);

}  // namespace quartet::detail

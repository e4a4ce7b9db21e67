#include "fft/tile_plan.hpp"

#include <quartet/detail/type_rules.hpp>

namespace quartet::detail {
namespace {

// A work-item's points must fit its registers.
constexpr std::int64_t max_point_count = 32;

}  // namespace

bool fft_tile_plan::fits_local_memory(const device_info& device) const {
  const std::int64_t point_count = (size.width + 1) << (y_bits + batch_bits);
  return split == 0 && point_count * get_size(get_complex_type(size.precision)) <= device.limits.local_bytes - 64;
}

std::optional<fft_tile_plan> plan_fft_tile(const device_info& device, const fft_tile_size& size) {
  const tuning& tuned = device.tuned;
  const std::int64_t point_bytes = get_size(get_complex_type(size.precision));
  const std::int64_t item = size.width * size.height;
  const bool split = size.height >= 4 && item >= 64 && item * point_bytes > tuned.fft_tile_bytes;
  const std::int64_t own = split ? item / 2 : item;

  // Where a batch is innermost, a tile takes enough of it to use the memory that it touches.
  const bool is_batch_innermost = size.in[0] == tile_axis::batch || size.out[0] == tile_axis::batch;
  const std::int64_t column_tile_bytes =
      std::min<std::int64_t>(tuned.fft_column_tile_bytes, tuned.fft_tile_bytes / own);
  if (is_batch_innermost && column_tile_bytes < sector_bytes && size.height == 1 && own > 64) return std::nullopt;
  std::int64_t points = floor_pow2(tuned.fft_points);
  const std::int64_t min_tile_size =
      std::min(points * device.clamp_group_size(tuned.fft_group_size), floor_pow2(device.limits.local_bytes / 8));
  const std::int64_t tile =
      std::max(own * (is_batch_innermost ? floor_pow2(column_tile_bytes / point_bytes) : 1), min_tile_size);
  while (points < max_point_count && tile / points > device.clamp_group_size(tuned.fft_large_group_size)) points *= 2;

  const std::int64_t word_bytes = std::min(point_bytes, floor_pow2((device.limits.local_bytes - 64) / tile));
  if (word_bytes < 4 || tile / points > device.clamp_group_size(512) || tile * point_bytes > 128 << 10)
    return std::nullopt;
  fft_tile_plan plan{.size = size,
                     .x_bits = get_log2(size.width),
                     .y_bits = get_log2(own / size.width),
                     .batch_bits = get_log2(tile / own),
                     .point_bits = get_log2(points),
                     .rounds = point_bytes / word_bytes,
                     .split = split ? 1 : 0,
                     .in_order = 0};
  plan.in_order = size.untangles && size.out[0] == tile_axis::x && plan.fits_local_memory(device) ? 1 : 0;
  return plan;
}

}  // namespace quartet::detail

#include "filter/geometry.hpp"

namespace quartet::detail {

namespace {

// From this extent along z, the halo needs a squarer tile.
constexpr std::int64_t min_large_window_z = 9;

// A separable reduction is unrolled along x and y, and every filter along z.
constexpr std::int64_t max_unrolled_window = 128;
constexpr std::int64_t max_window_z = 32;
constexpr std::int64_t max_register_weight_count = 40;

// Beyond this, one window is work enough for a work-item, and code enough for a compiler.
constexpr std::int64_t max_gathered_tap_count = 32;

// Beyond these, a loop over z is too long to unroll.
constexpr std::int64_t max_prefetched_run = 4;
constexpr std::int64_t max_prefetched_tap_count = 49;

// A work-item's loads wait in registers, each with its address.
constexpr std::int64_t max_item_load_count = 24;

// A CPU's rows start on these.
constexpr std::int64_t cache_line_bytes = 64;

// A work-item's 16-bit counts, in values of the tile. Each of its lines first fills them, so a GPU's are this long.
constexpr std::int64_t histogram_size = 512;
constexpr std::int64_t histogram_row_count = 32;

// A wide box reads each tile that its window spans. Beyond these, that costs more than a pass that reduces the tiles.
constexpr std::int64_t max_single_pass_window = 256;
constexpr std::int64_t min_inner_tile_count = 2;

std::int64_t count_taps(const filter_size& size) { return size.window[0] * size.window[1] * size.window[2]; }

// Chords and histograms have so much work for each load that it needs no registers to wait in.
bool prefetches(const device_info& device, const filter_size& size) {
  return device.tuned.load_vectors != 0 && size.form != filter_form::chords && size.form != filter_form::histogram;
}

void count_tiles(const device_info& device, const filter_size& size, tile_plan& plan) {
  plan.tiles[1] = ceil_div(size.outputs[1], plan.group_size_y * plan.rows);
  plan.tiles[2] = ceil_div(size.outputs[2], plan.group_size_x * plan.span);
  plan.run = choose_run_length(device, size.outputs[0], size.window[0], size.batch * plan.tiles[1] * plan.tiles[2]);
  plan.pitch = round_up(
      plan.skew + plan.group_size_x * plan.span + size.window[2] - 1,
      device.tuned.load_vectors != 0 || plan.span == 1 ? plan.vector_width : cache_line_bytes / size.value_bytes);
  plan.tiles[0] = ceil_div(size.outputs[0], plan.run);
  plan.iterates_over_z = plan.run > 1 || size.window[0] > 1;
}

std::int64_t count_plane_elements(const filter_size& size, const tile_plan& plan) {
  return (plan.group_size_y * plan.rows + size.window[1] - 1) * plan.pitch;
}

bool fits(const device_info& device, const filter_size& size, const tile_plan& plan) {
  const std::int64_t tile_x = plan.group_size_x * plan.span;
  const std::int64_t plane_rows = plan.group_size_y * plan.rows + size.window[1] - 1;
  const std::int64_t plane = count_plane_elements(size, plan);
  std::int64_t element_total =
      plane * ((plan.iterates_over_z || size.has_input_per_filter) && (!plan.share_rows || size.is_normalized) ? 2 : 1);
  if ((size.form == filter_form::gather || size.form == filter_form::histogram) && plan.iterates_over_z)
    element_total = plane * (size.window[0] + 1);
  if (size.form == filter_form::chords) element_total = 2 * plane;
  if (size.form == filter_form::histogram) element_total += histogram_size * plan.group_size_x * plan.group_size_y;
  // Lists are on a CPU's stack, with an offset for each weight.
  if (plan.weights == weights_in::lists)
    element_total = std::max(plane + plan.span, 2 * size.filter_count * count_taps(size));
  if (plan.share_rows) element_total += plane_rows * tile_x;
  if (size.form == filter_form::dense && plan.weights == weights_in::local_memory)
    element_total += size.filter_count * size.window[0] * size.window[1] * round_up(size.window[2], plan.vector_width);

  const std::int64_t loads = plane / plan.vector_width / (plan.group_size_x * plan.group_size_y);
  return element_total * size.value_bytes <= std::min<std::int64_t>(device.limits.local_bytes - 64, 256 << 10) &&
         (!prefetches(device, size) || loads <= max_item_load_count);
}

// Makes the tile smaller, where that costs the least halo. False if it is as small as is any use.
bool shrink(const filter_size& size, tile_plan& plan) {
  const std::int64_t tile_x = plan.group_size_x * plan.span;
  const std::int64_t tile_y = plan.group_size_y * plan.rows;
  const bool x_is_cheaper = (size.window[2] + 3) * tile_y < size.window[1] * tile_x;
  if (plan.rows > 1 && !(x_is_cheaper && tile_x > 32)) {
    plan.rows /= 2;
  } else if (plan.span > plan.vector_width) {
    plan.span /= 2;
  } else if (plan.group_size_x > 8 && x_is_cheaper && tile_y < size.outputs[1]) {
    plan.group_size_x /= 2;
    plan.group_size_y *= 2;
  } else if (plan.group_size_x * plan.group_size_y > 32) {
    (plan.group_size_y > 1 && (!x_is_cheaper || plan.group_size_x <= 8) ? plan.group_size_y : plan.group_size_x) /= 2;
  } else if (plan.rows > 1) {
    plan.rows /= 2;
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::int64_t choose_run_length(const device_info& device, std::int64_t plane_count, std::int64_t depth,
                               std::int64_t tile_count) {
  const auto count_runs = [&](std::int64_t groups_per_compute_unit) {
    return std::max<std::int64_t>(device.limits.compute_units * groups_per_compute_unit / tile_count, 1);
  };
  // Each run first reads a window's depth for nothing, so short ones are only for keeping every unit busy.
  const std::int64_t groups_per_compute_unit = device.tuned.stencil_groups_per_compute_unit;
  const std::int64_t runs =
      std::clamp(plane_count / (2 * depth - 1), count_runs(std::min<std::int64_t>(groups_per_compute_unit, 2)),
                 count_runs(groups_per_compute_unit));
  // The kernel counts planes in an int.
  return std::min<std::int64_t>(ceil_div(plane_count, runs), 1 << 30);
}

std::int64_t choose_tile_extent(const device_info& device, std::int64_t extent, std::int64_t max_extent) {
  const std::int64_t power = floor_pow2(max_extent);
  if (device.tuned.load_vectors != 0) return std::min(power, ceil_pow2(extent));
  return extent <= power / 8 ? power / 8 : power;
}

std::optional<tile_plan> plan_tile(const device_info& device, const filter_size& size) {
  const tuning& tuned = device.tuned;
  const auto [depth, height, width] = size.window;
  const bool separable = size.form == filter_form::separable;
  const bool gathers = size.form == filter_form::gather;
  if (depth > max_window_z || (separable && std::max(height, width) > max_unrolled_window)) return std::nullopt;

  tile_plan plan{};
  const bool vectors = tuned.load_vectors != 0;
  // A tile's edge columns cover only a window that holds its own output.
  const bool single = size.channels_along_x || size.left_x < 0 || size.left_x >= width || size.outputs[2] < 8 ||
                      (gathers && count_taps(size) > max_gathered_tap_count) || !prefetches(device, size);
  plan.vector_width =
      single ? 1 : floor_pow2(std::min<std::int64_t>(tuned.stencil_vector_width, 16 / size.value_bytes));
  // Memory limits a CPU's small window in one plane, which is a quarter faster in long rows.
  const std::int64_t row_factor = !vectors && depth == 1 && height <= 5 ? 2 : 1;
  const std::int64_t widest_span =
      tuned.stencil_span *
      (vectors ? plan.vector_width : 16 * row_factor / std::min<std::int64_t>(size.value_bytes, 4)) / 4;
  // The planes of a deep window fill a CPU's cache, and a squarer tile has less halo.
  plan.span = size.channels_along_x
                  ? 1
                  : std::max(plan.vector_width,
                             choose_tile_extent(device, size.outputs[2],
                                                widest_span / (!vectors && depth >= min_large_window_z ? 4 : 1)));
  plan.skew = -size.left_x & (plan.vector_width - 1);
  plan.share_rows = vectors && separable && width > 1 && height >= tuned.stencil_min_shared_row_count;
  if (vectors && size.filter_count * count_taps(size) * size.value_bytes <= 4 * max_register_weight_count)
    plan.weights = weights_in::registers;
  else
    plan.weights = size.channels_along_x ? weights_in::global_memory : weights_in::local_memory;
  if (!vectors && size.form == filter_form::dense && !size.channels_along_x) plan.weights = weights_in::lists;
  plan.unrolled = plan.weights == weights_in::registers || count_taps(size) <= tuned.stencil_unrolled_weights;

  const bool is_histogram = size.form == filter_form::histogram;
  const std::int64_t group_size = device.clamp_group_size(std::min<std::int64_t>(
      vectors ? tuned.stencil_group_size : 1,
      is_histogram ? device.limits.local_bytes * 3 / 4 / (histogram_size * size.value_bytes) : INT32_MAX));
  const bool has_large_window_z = separable && depth >= min_large_window_z;
  const std::int64_t columns = ceil_pow2(ceil_div(size.outputs[2], plan.span));
  // A long row's halo lies along x alone, and its elements fill the registers.
  const bool long_row = height == 1 && width > max_fused_window && vectors;
  const std::int64_t max_group_size_x =
      long_row ? group_size
               : floor_pow2(has_large_window_z ? tuned.stencil_large_z_group_size_x : tuned.stencil_group_size_x);
  plan.group_size_y =
      std::min(group_size / std::min({max_group_size_x, columns, group_size}), ceil_pow2(size.outputs[1]));
  plan.group_size_x = std::min(group_size / plan.group_size_y, columns);
  const std::int64_t words = has_large_window_z ? tuned.stencil_large_z_registers : tuned.stencil_registers;
  const std::int64_t max_row_count =
      words * 4 /
      ((gathers && vectors ? count_taps(size) / 3 + 1 : depth * size.filter_count) * plan.span *
       (vectors ? std::max<std::int64_t>(size.value_bytes, 4) : size.value_bytes));
  const bool small = size.batch * count_elements(size.outputs) < device.limits.compute_units << 14;
  const std::int64_t requested =
      long_row ? 1 : ceil_div(tuned.stencil_rows, row_factor) * (vectors && plan.span == 1 && !small ? 2 : 1);
  plan.rows = choose_tile_extent(device, ceil_div(size.outputs[1], plan.group_size_y),
                                 is_histogram && vectors ? histogram_row_count : std::min(requested, max_row_count));

  // A small array needs more groups, not more work for each.
  const auto underfills_device = [&] {
    return size.batch * plan.tiles[0] * plan.tiles[1] * plan.tiles[2] < device.limits.compute_units;
  };
  const std::int64_t min_row_count = vectors ? 1 : floor_pow2(std::min(requested, max_row_count) / 8);
  for (count_tiles(device, size, plan); plan.rows > min_row_count && underfills_device();
       count_tiles(device, size, plan))
    plan.rows = vectors ? plan.rows / 2 : min_row_count;
  for (; !fits(device, size, plan); count_tiles(device, size, plan))
    if (!shrink(size, plan)) return std::nullopt;

  const std::int64_t planes = plan.run + depth - 1;
  const std::int64_t item_words =
      ceil_div(count_plane_elements(size, plan) * size.value_bytes / 4, plan.group_size_x * plan.group_size_y);
  const bool prefetches_run = !gathers && size.filter_count == 1 && plan.run <= max_prefetched_run &&
                              count_taps(size) <= max_prefetched_tap_count * (separable ? 8 : 1) &&
                              planes * item_words <= tuned.stencil_prefetch_registers;
  plan.prefetched_plane_count = !prefetches(device, size) ? 0 : prefetches_run ? planes : 1;
  return plan;
}

wide_plan plan_wide(const device_info& device, const filter_size& size) {
  const tuning& tuned = device.tuned;
  const bool along_x = size.window[2] > 1;
  const std::size_t along = along_x ? 2 : 1;
  const std::size_t across = along_x ? 1 : 2;
  const std::int64_t widest = tuned.load_vectors != 0 ? 16 / size.value_bytes : tuned.wide_vector_width;
  wide_plan plan{};
  plan.vector_width =
      along_x ? 1 : floor_pow2(std::min<std::int64_t>({tuned.wide_vector_width, widest, size.outputs[2]}));
  // Along x, a longer block spreads neighbouring work-items over more lines of the cache.
  plan.block = floor_pow2(std::min<std::int64_t>(tuned.wide_block / (along_x ? 2 : 1), size.window[along] - 1));
  const bool is_long = size.window[along] > max_single_pass_window;
  if (is_long) plan.block = std::max<std::int64_t>(plan.block, 4);
  const std::int64_t capacity = (device.limits.local_bytes - 64) / (2 * plan.vector_width * size.value_bytes);
  const std::int64_t group_size = device.clamp_group_size(std::min<std::int64_t>(tuned.wide_group_size, capacity));
  const std::int64_t vector_count = ceil_pow2(ceil_div(size.outputs[across], plan.vector_width));
  const std::int64_t group_size_x =
      along_x ? 1 : std::min({floor_pow2(tuned.wide_group_size_x), vector_count, group_size});
  plan.group_size_along = std::min(group_size / group_size_x, ceil_pow2(ceil_div(size.outputs[along], plan.block)));
  plan.group_size_batch = std::min(group_size / plan.group_size_along, vector_count);
  const std::int64_t inner_tile_count = (size.window[along] - 1) / plan.block / plan.group_size_along - 1;
  plan.inner_tile_count = is_long && inner_tile_count >= min_inner_tile_count ? inner_tile_count : 0;
  plan.tiles[0] = size.outputs[0];
  plan.tiles[along] = ceil_div(size.outputs[along], plan.group_size_along * plan.block);
  plan.tiles[across] = ceil_div(size.outputs[across], plan.group_size_batch * plan.vector_width);
  return plan;
}

}  // namespace quartet::detail

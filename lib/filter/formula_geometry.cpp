#include "filter/formula_geometry.hpp"

namespace quartet::detail {
namespace {

// The 4-byte words that a GPU's work-item holds of its cells, and the calls that are unrolled for them. With more
// words, NVIDIA's assembler takes over 128 registers, and a compute unit holds one group.
constexpr std::int64_t max_register_count = 80;
constexpr std::int64_t max_item_call_count = 256;
constexpr std::int64_t max_halo_load_count = 24;

// Planes beyond a CPU's second-level cache gain nothing.
constexpr std::int64_t max_tile_bytes = 384 << 10;

// What an element's trip through memory costs, and a launch, in steps of one cell on one compute unit.
constexpr double memory_trip_cost = 4;
constexpr double launch_cost = 65536;

// The fields' storage for so many steps.
formula_tile arrange_fields(const device_info& device, const formula_size& size, std::int64_t step_count) {
  formula_tile tile{step_count};
  for (const field_usage& field : size.fields)
    for (std::size_t i = 0; i < 3; ++i) {
      tile.halo[i] = std::max(tile.halo[i], field.radius[i]);
      if (field.is_stepped && step_count > 1) tile.step_radius[i] = std::max(tile.step_radius[i], field.radius[i]);
    }
  for (const field_usage& field : size.fields) {
    const bool is_stepped = field.is_stepped && step_count > 1;
    const bool has_queue = field.has_constant_offsets && device.tuned.load_vectors != 0;
    const auto radius_z = static_cast<std::int32_t>(is_stepped ? tile.step_radius[0] : field.radius[0]);
    tile.fields.push_back({radius_z, has_queue ? static_cast<std::int32_t>(field.shared_radius_z) : radius_z,
                           has_queue ? 1 : 0, is_stepped ? 1 : 0});
  }
  return tile;
}

std::int64_t get_margin(const formula_tile& tile, std::size_t axis) {
  return (tile.step_count - 1) * tile.step_radius[axis];
}

// False if the margins leave no outputs.
bool set_shape(const device_info& device, const formula_size& size, std::int64_t group_size, std::int64_t cell_count,
               formula_tile& tile) {
  const std::int64_t area = group_size * cell_count;
  // A tile is wider than usual where the array has few rows.
  const std::int64_t usual_width = std::min(floor_pow2(device.tuned.formula_width), area);
  const std::int64_t needed_height = size.outputs[1] + 2 * get_margin(tile, 1);
  const bool is_line = device.tuned.load_vectors != 0 || needed_height == 1;
  const std::int64_t width =
      choose_tile_extent(device, size.outputs[2] + 2 * get_margin(tile, 2),
                         is_line ? std::max(usual_width, area / ceil_pow2(needed_height)) : usual_width);
  const std::int64_t height = std::min(area / width, is_line ? ceil_pow2(needed_height) : area / usual_width);
  if (width <= 2 * get_margin(tile, 2) || height <= 2 * get_margin(tile, 1)) return false;
  tile.group_size_x = std::min(width, group_size);
  tile.group_size_y = std::min(height, group_size / tile.group_size_x);
  tile.columns = width / tile.group_size_x;
  tile.rows = height / tile.group_size_y;
  tile.tiles[1] = ceil_div(size.outputs[1], height - 2 * get_margin(tile, 1));
  tile.tiles[2] = ceil_div(size.outputs[2], width - 2 * get_margin(tile, 2));
  if (tile.iterates_over_z())
    tile.run = choose_run_length(device, size.outputs[0], 2 * (get_margin(tile, 0) + tile.halo[0]) + 1,
                                 size.batch * tile.tiles[1] * tile.tiles[2]);
  tile.tiles[0] = ceil_div(size.outputs[0], tile.run);
  return true;
}

// The cost of a step, or none if the tile doesn't fit.
std::optional<double> estimate_cost(const device_info& device, const formula_size& size, const formula_tile& tile) {
  const std::int64_t height = tile.group_size_y * tile.rows, width = tile.group_size_x * tile.columns;
  const std::int64_t plane = (height + 2 * tile.halo[1]) * (width + 2 * tile.halo[2]);
  const std::int64_t level_count = tile.iterates_over_z() ? tile.step_count : 1, cell_count = tile.rows * tile.columns;
  std::int64_t local_bytes = 0, register_count = 0;
  for (std::size_t i = 0; i < size.fields.size(); ++i) {
    const field_storage& field = tile.fields[i];
    local_bytes += level_count * std::max(2 * field.shared_radius_z + 1, 0) * plane * size.fields[i].value_bytes;
    register_count +=
        ceil_div(size.fields[i].value_bytes, 4) *
        (level_count * (2 * field.radius_z * field.has_queue + 1) + (field.is_stepped != 0 ? 1 : level_count));
  }
  if (local_bytes > std::min(device.limits.local_bytes - 64, max_tile_bytes)) return std::nullopt;
  if (device.tuned.load_vectors != 0 &&
      (register_count * cell_count > max_register_count ||
       (cell_count * level_count > 1 && size.call_count * cell_count > max_item_call_count) ||
       plane - height * width > max_halo_load_count * tile.group_size_x * tile.group_size_y))
    return std::nullopt;

  const auto to_double = [](std::int64_t count) { return static_cast<double>(count); };
  const double plane_cost = to_double(tile.step_count * height * width) + memory_trip_cost * to_double(plane);
  const double group_cost = plane_cost * to_double(tile.run + 2 * (get_margin(tile, 0) + tile.halo[0]));
  const std::int64_t wave_count = ceil_div(size.batch * count_elements(tile.tiles), device.limits.compute_units);
  return (to_double(wave_count) * group_cost + launch_cost) / to_double(tile.step_count);
}

}  // namespace

formula_tile plan_formula_tile(const device_info& device, const formula_size& size) {
  const std::int64_t max_group_size =
      device.clamp_group_size(device.tuned.load_vectors != 0 ? device.tuned.formula_group_size : 1);
  const std::int64_t max_cell_count = std::min<std::int64_t>(floor_pow2(device.tuned.formula_cell_count),
                                                             device.tuned.load_vectors != 0 ? 16 : 1 << 15);
  std::optional<formula_tile> best;
  double min_cost = 0;
  formula_tile tile = arrange_fields(device, size, 1);
  // Larger radii would overflow the estimates, and no tile holds them.
  const bool may_fit = std::ranges::max(tile.halo) < 1 << 12;
  for (std::int64_t step_count = 1;
       may_fit && step_count <= std::min<std::int64_t>(size.step_count, device.tuned.formula_max_step_count);
       step_count += device.tuned.load_vectors != 0 ? 1 : step_count) {
    if (step_count > 1) tile = arrange_fields(device, size, step_count);
    std::int64_t group_size = max_group_size;
    // A smaller group is only for a tile that would not fit otherwise.
    for (std::int64_t cell_count = max_cell_count; set_shape(device, size, group_size, cell_count, tile);
         (cell_count > 1 ? cell_count : group_size) /= 2) {
      const std::optional<double> cost = estimate_cost(device, size, tile);
      if (cost && (!best || *cost < 0.95 * min_cost)) {
        best = tile;
        min_cost = *cost;
      }
      // A CPU takes the largest tile that fits, so that few kernels are compiled.
      if ((cost && device.tuned.load_vectors == 0) || (cell_count == 1 && (best || group_size <= 32))) break;
    }
  }
  if (best) return *best;

  tile = {.is_tiled = false};
  tile.fields.assign(size.fields.size(), {0, -1, 0, 0});
  set_shape(device, size, max_group_size, device.tuned.load_vectors != 0 ? 1 : 64, tile);
  return tile;
}

}  // namespace quartet::detail

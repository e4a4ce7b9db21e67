#include "reduce/geometry.hpp"

#include <numeric>

namespace quartet::detail {

namespace {

constexpr std::int64_t max_partial_bytes = 6 << 20;
constexpr std::int64_t max_resident_groups = 32;

// Drivers keep a little local memory for themselves.
std::int64_t get_usable_local_bytes(const device_info& device) { return device.limits.local_bytes - 64; }

}  // namespace

std::int64_t choose_split_count(const device_info& device, const reduction_size& size, std::int64_t group_count,
                                std::int64_t groups_per_compute_unit, std::int64_t max_count) {
  const std::int64_t target_group_count = device.limits.compute_units * groups_per_compute_unit;
  const bool fills_device =
      2 * group_count > std::min(target_group_count, device.limits.compute_units * max_resident_groups) ||
      size.outputs * size.length <= device.tuned.rows_min_split_elements * group_count;
  const std::int64_t min_count =
      size.max_keyed_split_length > 0 ? ceil_div(size.length, size.max_keyed_split_length) : 1;
  const std::int64_t max_count_in_memory = max_partial_bytes / (size.outputs * (size.accumulator_bytes + 8));
  return std::max<std::int64_t>(1, std::min({std::max(fills_device ? 1 : target_group_count / group_count, min_count),
                                             max_count, max_count_in_memory}));
}

combination_plan plan_combination(const device_info& device, std::int64_t output_count, std::int64_t accumulator_bytes,
                                  std::int64_t split_count) {
  // A CPU's compiler makes a loop of a group's work-items.
  if (device.tuned.load_vectors == 0) return {device.clamp_group_size(output_count < 64 ? 1 : 64), 1};
  // A work-item has eight loads in flight, and neighbouring outputs share a sector.
  const std::int64_t thread_count = ceil_pow2(ceil_div(split_count, 8));
  const std::int64_t max_size = get_usable_local_bytes(device) / accumulator_bytes;
  const std::int64_t group_size =
      device.clamp_group_size(std::min<std::int64_t>(thread_count > 256 ? 1024 : 256, max_size));
  return {group_size,
          std::min(thread_count, floor_pow2(group_size / std::min<std::int64_t>(ceil_pow2(output_count), 8)))};
}

rows_plan plan_rows(const device_info& device, const reduction_size& size, std::int64_t unroll_factor) {
  const tuning& tuned = device.tuned;
  const std::int64_t vector_count = std::max<std::int64_t>(size.length / size.vector_width, 1);
  const auto clamp_group_size = [&](std::int64_t group_size) {
    return device.clamp_group_size(std::min(group_size, get_usable_local_bytes(device) / size.accumulator_bytes));
  };
  rows_plan plan{};
  plan.group_size = clamp_group_size(tuned.rows_group_size);

  // A few neighbours read whole sectors of memory. Beyond that more only add to the work of combining their results.
  const std::int64_t neighbours =
      std::min<std::int64_t>(vector_count / 2, size.vector_width >= 4 && vector_count <= 32 ? 4 : 8);
  const bool latency_bound = is_latency_bound(device, size.outputs * size.length);
  const std::int64_t default_thread_count = floor_pow2(
      std::max(vector_count / (latency_bound ? tuned.rows_latency_bound_loads : tuned.rows_item_loads), neighbours));
  const std::int64_t max_thread_count = floor_pow2(tuned.rows_threads_per_output);
  plan.threads_per_output = std::min({default_thread_count, max_thread_count, plan.group_size});
  const bool underfills_device = size.outputs * plan.threads_per_output < plan.group_size * device.limits.compute_units;
  if (underfills_device) {
    const bool fits_one_group =
        size.length <= tuned.rows_min_split_elements && vector_count > plan.group_size * unroll_factor;
    if (fits_one_group || tuned.rows_single_group_size < plan.group_size)
      plan.group_size = clamp_group_size(tuned.rows_single_group_size);
    plan.threads_per_output = std::min(
        {std::max(default_thread_count, ceil_pow2(vector_count / unroll_factor)), max_thread_count, plan.group_size});
  }

  const std::int64_t tile_count = ceil_div(size.outputs, plan.group_size / plan.threads_per_output);
  const std::int64_t batch = plan.threads_per_output * unroll_factor;
  plan.split_length = round_up(
      ceil_div(vector_count,
               choose_split_count(device, size, tile_count, tuned.rows_groups_per_compute_unit, vector_count / batch)),
      batch);
  plan.split_count = ceil_div(vector_count, plan.split_length);
  plan.group_count = tile_count * plan.split_count;
  return plan;
}

bool is_latency_bound(const device_info& device, std::int64_t elements) {
  return elements <= device.tuned.columns_latency_bound_elements;
}

columns_plan plan_columns(const device_info& device, const reduction_size& size, std::int64_t unroll_factor,
                          std::int64_t max_vectors_per_item, bool is_over_pairs) {
  const tuning& tuned = device.tuned;
  const bool latency_bound = is_latency_bound(device, size.outputs * size.length);
  const std::int64_t groups_per_compute_unit = latency_bound ? 1 : tuned.columns_groups_per_compute_unit;
  const std::int64_t target_group_count = device.limits.compute_units * groups_per_compute_unit;
  const std::int64_t local_buffer_capacity = get_usable_local_bytes(device) / size.accumulator_bytes;
  columns_plan plan{};
  plan.vector_width = size.vector_width;
  const bool has_little_work_per_item =
      size.vector_width * size.length < tuned.columns_min_item_elements && size.outputs >= 1024 * size.vector_width;
  plan.group_size = device.clamp_group_size(has_little_work_per_item ? 64 : tuned.columns_group_size);
  const auto count_vectors = [&] { return size.outputs / size.extent * ceil_div(size.extent, plan.vector_width); };
  plan.vectors_per_item =
      std::min(max_vectors_per_item, floor_pow2(count_vectors() / (plan.group_size * target_group_count)));
  if (is_over_pairs)
    plan.vectors_per_item =
        std::max(plan.vectors_per_item,
                 floor_pow2(std::min({max_vectors_per_item, count_vectors() / 256,
                                      local_buffer_capacity / (2 * plan.group_size * plan.vector_width)})));

  // Too few outputs to fill the device: a group moves work-items from x to y.
  plan.group_size_x = plan.group_size;
  while (plan.group_size_x > (latency_bound ? tuned.columns_latency_bound_group_size_x : tuned.columns_group_size_x) &&
         count_vectors() < plan.group_size_x * plan.vectors_per_item * target_group_count &&
         size.length >= 2 * (plan.group_size / plan.group_size_x) * tuned.columns_item_loads)
    plan.group_size_x /= 2;
  if (std::min(plan.group_size_x, count_vectors()) <= plan.group_size / 2) {
    plan.vector_width = std::min(plan.vector_width, std::max(floor_pow2(local_buffer_capacity / plan.group_size),
                                                             std::min<std::int64_t>(plan.vector_width, 4)));
    plan.group_size = std::min(plan.group_size, floor_pow2(local_buffer_capacity / plan.vector_width));
  }
  plan.vector_count = count_vectors();
  plan.group_size_x = std::min({plan.group_size_x, plan.vector_count, plan.group_size});
  plan.group_size_y = plan.group_size / plan.group_size_x;
  if (plan.group_size_y == 1) plan.group_size_x = plan.group_size;

  plan.tile_count = ceil_div(plan.vector_count, plan.group_size_x * plan.vectors_per_item);
  const std::int64_t max_split_count = size.length / (plan.group_size_y * tuned.columns_item_loads);
  const std::int64_t split_count =
      choose_split_count(device, size, plan.tile_count, groups_per_compute_unit, max_split_count);
  plan.split_length = round_up(ceil_div(size.length, split_count), plan.group_size_y * unroll_factor);
  plan.split_count = ceil_div(size.length, plan.split_length);
  plan.may_regroup = tuned.load_vectors != 0 && plan.group_size_y == 1 && plan.vectors_per_item == 1 &&
                     plan.vector_width > 1 && plan.group_size >= plan.vector_width &&
                     (plan.group_size + 32) * (plan.vector_width + 3) <= local_buffer_capacity;
  return plan;
}

std::optional<short_rows_plan> plan_short_rows(const device_info& device, const reduction_size& size,
                                               std::int64_t columns, std::int64_t value_bytes) {
  const tuning& tuned = device.tuned;
  const std::int64_t bytes = size.length * value_bytes;
  const std::int64_t group_size = device.clamp_group_size(tuned.short_rows_group_size);
  std::int64_t max_bytes = bytes % 16 == 0 ? tuned.short_rows_aligned_bytes : tuned.short_rows_bytes;
  // rows.cl is slow on a few vectors of small values, and an odd number of vectors leaves few bank conflicts.
  if (tuned.load_vectors != 0 && value_bytes < 4 && bytes % 32 == 16 && bytes > 64) max_bytes = tuned.short_rows_bytes;
  // A CPU's compiler gathers rows of over eight words. That is still faster than a branch for each position.
  if (tuned.load_vectors == 0 && value_bytes >= 4)
    max_bytes = size.accumulator_bytes >= 16 ? std::min(max_bytes, 15 * value_bytes) : max_bytes / 2;
  const bool is_short = columns == 1 ? bytes <= max_bytes
                                     : columns * value_bytes <= tuned.short_rows_column_bytes && columns % 16 != 0 &&
                                           columns * bytes <= tuned.short_rows_block_bytes;
  if (!is_short || size.length > (value_bytes < 4 ? 384 : 128) || size.outputs < group_size * columns)
    return std::nullopt;

  // A multiple of 16 values keeps every tile aligned. A few results too many would cost the group another iteration.
  const std::int64_t step = tuned.load_vectors != 0 ? 16 / std::gcd(16, size.length * columns) : 16;
  const std::int64_t rows =
      std::max(group_size * ceil_div(tuned.short_rows_item_bytes, bytes) / columns / step * step, step);
  if (tuned.load_vectors != 0 && rows * columns * bytes > get_usable_local_bytes(device)) return std::nullopt;
  return short_rows_plan{group_size, rows};
}

std::optional<narrow_plan> plan_narrow(const device_info& device, const reduction_size& size, std::int64_t columns,
                                       std::int64_t unroll_factor) {
  const tuning& tuned = device.tuned;
  const std::int64_t block = size.length * columns;
  if (columns > tuned.narrow_columns || block < tuned.narrow_min_elements || size.length < 32) return std::nullopt;
  if (columns >= 16 && size.outputs * size.length < tuned.narrow_min_wide_elements) return std::nullopt;
  const std::int64_t local_buffer_capacity = get_usable_local_bytes(device) / size.accumulator_bytes;
  narrow_plan plan{
      .group_size = 1, .vector_width = size.vector_width, .threads_per_output = 1, .split_count = 1, .split_length = 0};
  if (tuned.load_vectors != 0) {
    plan.group_size = device.clamp_group_size(
        std::min<std::int64_t>(tuned.narrow_group_size, local_buffer_capacity / plan.vector_width));
    const std::int64_t row_vector_count = columns / std::gcd(columns, plan.vector_width);
    plan.threads_per_output = plan.group_size / row_vector_count * row_vector_count;
  } else {
    // A CPU's one work-item holds whole rows in its lanes.
    plan.vector_width =
        columns * floor_pow2(std::min({size.vector_width / 2, block / 8, local_buffer_capacity}) / columns);
  }
  if (plan.threads_per_output == 0 || plan.vector_width > local_buffer_capacity) return std::nullopt;

  const std::int64_t batch = plan.threads_per_output * plan.vector_width / columns * unroll_factor;
  reduction_size unkeyed = size;
  unkeyed.max_keyed_split_length = 0;
  const std::int64_t split_count = choose_split_count(device, unkeyed, size.outputs / columns,
                                                      tuned.narrow_groups_per_compute_unit, size.length / batch);
  plan.split_length = round_up(ceil_div(size.length, split_count), batch);
  plan.split_count = ceil_div(size.length, plan.split_length);
  return plan;
}

}  // namespace quartet::detail

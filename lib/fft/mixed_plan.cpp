#include "fft/mixed_plan.hpp"

namespace quartet::detail {
namespace {

// What a work-item's registers hold.
constexpr std::int64_t max_held_bytes = 256;

// Neighbouring work-items should touch at least this many neighbouring points of global memory.
constexpr std::int64_t min_run_length = 8;

using radix_list = small_vector<std::int32_t, 8>;

// Prepends `count` radices of at most `limit`, the largest first, and that as small as can be.
bool find_radices(std::int64_t length, std::int64_t count, std::int64_t limit, radix_list& radices) {
  if (count == 0) return length == 1;
  for (std::int32_t radix = 2; radix <= limit; ++radix) {
    if (length % radix != 0 || !find_radices(length / radix, count - 1, radix, radices)) continue;
    radices.insert(radices.begin(), radix);
    return true;
  }
  return false;
}

// The fewest steps, since each is a trip through local memory.
radix_list choose_radices(std::int64_t length) {
  radix_list radices;
  for (std::int64_t count = 0; !find_radices(length, count, max_radix, radices);) ++count;
  return radices;
}

void append_steps(mixed_plan& plan, std::int32_t transform, tile_axis input_axis, tile_axis output_axis,
                  bool untangles) {
  mixed_step_list steps;
  const auto make_step = [&](tile_axis axis, std::int32_t radix, std::int32_t done) {
    return mixed_step{transform, axis == tile_axis::y ? 1 : 0, radix, done, static_cast<std::int32_t>(input_axis)};
  };
  // Steps along y come first and last, where their runs along x are whole rows.
  for (std::int32_t done = 1; const std::int32_t radix : choose_radices(plan.height))
    steps.push_back(make_step(tile_axis::y, radix, std::exchange(done, done * radix)));
  std::size_t next = std::min<std::size_t>(steps.size(), 1);
  for (std::int32_t done = 1; const std::int32_t radix : choose_radices(plan.width)) {
    mixed_step step = make_step(tile_axis::x, radix, std::exchange(done, done * radix));
    // The first step's neighbours write a radix apart, which padding spreads over the banks.
    if (step.done == 1 && radix % 2 == 0 && radix < plan.width && input_axis == tile_axis::x) {
      step.write_period = radix;
      plan.row_stride = std::max(plan.row_stride, (plan.width + plan.width / radix) | 1);
    }
    steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(next++), step);
  }

  const auto has_short_runs = [&](const mixed_step& step, tile_axis axis) {
    return static_cast<tile_axis>(step.is_along_y) == axis &&
           (axis == tile_axis::y ? plan.height : plan.width) < min_run_length * step.radix;
  };
  const mixed_step move = make_step(tile_axis::x, 1, 1);
  if (steps.empty() || (transform == 0 && has_short_runs(steps.front(), input_axis))) steps.insert(steps.begin(), move);
  if (untangles || has_short_runs(steps.back(), output_axis) || (steps.size() == 1 && input_axis != output_axis))
    steps.push_back(move);
  steps.front().is_first = steps.back().is_last = 1;
  steps.back().untangles = untangles ? 1 : 0;
  steps.back().inner_axis = static_cast<std::int32_t>(output_axis);
  for (std::size_t i = 1; i < steps.size(); ++i) steps[i].read_period = steps[i - 1].write_period;
  plan.steps.insert(plan.steps.end(), steps.begin(), steps.end());
}

// The points that a work-item has in a step, idle ones included.
std::int64_t count_held_points(const mixed_plan& plan, const mixed_step& step) {
  const std::int64_t point_count = plan.item_count * plan.height * (plan.width + step.untangles);
  return ceil_div(point_count / step.radix, plan.group_size) * step.radix;
}

}  // namespace

std::optional<mixed_plan> plan_mixed_tile(const device_info& device, const mixed_request& request) {
  const fft_problem& problem = request.problem;
  const dims lengths = problem.get_lengths();
  if (lengths.size() > 2 || !std::ranges::all_of(lengths, has_small_factors) ||
      (problem.is_real() && lengths.back() % 2 != 0))
    return std::nullopt;
  const std::int64_t point_bytes = get_size(get_complex_type(problem.precision));
  const std::int64_t capacity =
      std::min<std::int64_t>(device.limits.local_bytes - 64, device.tuned.fft_tile_bytes) / point_bytes;
  const std::int64_t width = problem.get_complex_width();
  mixed_plan plan{width, lengths.size() == 2 ? lengths[0] : 1, (width + 1) | 1};
  if (plan.height * plan.row_stride > capacity) return std::nullopt;

  append_steps(plan, 0, request.input_axis, request.is_joined ? request.input_axis : request.output_axis,
               problem.kind == fft_kind::real_forward);
  if (request.is_joined)
    append_steps(plan, 1, request.output_axis, request.output_axis, problem.kind == fft_kind::real_inverse);

  // Where a batch is innermost, a tile takes enough of it to use the memory that it touches.
  std::int64_t item_multiple = 1;
  if (request.input_axis == tile_axis::batch || request.output_axis == tile_axis::batch) {
    // Neighbouring items then start in different banks.
    if (plan.height == 1) plan.row_stride = round_up(plan.row_stride - 3, 8) + 3;
    item_multiple = floor_pow2(
        std::min(device.tuned.fft_column_tile_bytes / point_bytes, capacity / (plan.height * plan.row_stride)));
    if (item_multiple * point_bytes < sector_bytes && plan.height == 1 && width > 64) return std::nullopt;
  }
  const std::int64_t max_item_count = capacity / (plan.height * plan.row_stride);
  if (max_item_count == 0) return std::nullopt;

  // The tile that leaves the fewest work-items idle.
  std::optional<mixed_plan> best;
  double min_cost = 0;
  const std::int64_t radix = std::ranges::max(plan.steps, {}, &mixed_step::radix).radix;
  const std::int64_t min_group_size = device.tuned.fft_group_size / (request.needs_single_item ? 2 : 1);
  for (plan.group_size = device.clamp_group_size(min_group_size); plan.group_size <= device.clamp_group_size(512);
       plan.group_size *= 2)
    for (const std::int64_t round_count : {1, 2}) {
      const std::int64_t fitting_count = plan.group_size * round_up(8, radix) * round_count / (width * plan.height);
      plan.item_count =
          std::max<std::int64_t>(std::min(fitting_count, max_item_count) / item_multiple, 1) * item_multiple;
      if (request.needs_single_item && width * plan.height >= 512) plan.item_count = item_multiple;
      std::int64_t total = 0, max_count = 0;
      for (const mixed_step& step : plan.steps) {
        total += count_held_points(plan, step);
        max_count = std::max(max_count, count_held_points(plan, step));
      }
      const double cost = static_cast<double>(total * plan.group_size) / static_cast<double>(plan.item_count);
      // A smaller tile gives a compute unit more groups, whose loads and arithmetic overlap.
      if (max_count * point_bytes > max_held_bytes || (best && cost > 0.9 * min_cost)) continue;
      best = plan;
      min_cost = cost;
    }
  return best;
}

}  // namespace quartet::detail

#include "filter/footprint.hpp"

#include <map>

namespace quartet::detail {
namespace {

// A table costs about as much as this many look-ups, and saves one for each chord of its length.
constexpr std::int64_t table_cost = 8;

struct tap_run {
  std::int64_t z, offset, length;  ///< the offset is in a plane of local memory
};

// `axis` is 1 for y, or 2 for x.
std::vector<tap_run> list_runs(const arranged_footprint& taps, const zyx& start, const zyx& extents, std::size_t axis,
                               std::int64_t pitch) {
  std::vector<tap_run> runs;
  zyx tap{};
  for (tap[0] = 0; tap[0] < extents[0]; ++tap[0])
    for (tap[3 - axis] = 0; tap[3 - axis] < extents[3 - axis]; ++tap[3 - axis]) {
      bool is_open = false;
      for (tap[axis] = 0; tap[axis] < extents[axis]; ++tap[axis]) {
        const bool was_open =
            std::exchange(is_open, taps.contains({start[0] + tap[0], start[1] + tap[1], start[2] + tap[2]}));
        if (is_open && !was_open) runs.push_back({tap[0], tap[1] * pitch + tap[2], 0});
        if (is_open) ++runs.back().length;
      }
    }
  return runs;
}

void add_integers(operation_plan& plan, kernel_launch& kernel, const char* name, const std::vector<double>& values) {
  kernel.add_input(name, plan.add_upload(dtype::i32, {values.size()}, to_bytes(dtype::i32, values)));
}

// The lengths that have a table. Each is at most twice the one before, and each chord at most twice some table.
std::vector<std::int64_t> choose_table_lengths(const std::vector<tap_run>& chords) {
  std::map<std::int64_t, std::int64_t> counts;
  for (const tap_run& chord : chords) ++counts[chord.length];
  std::vector<std::int64_t> lengths{1};
  for (const auto& [length, count] : counts) {
    while (2 * lengths.back() < length) lengths.push_back(2 * lengths.back());
    if (count >= table_cost && length > lengths.back()) lengths.push_back(length);
  }
  return lengths;
}

}  // namespace

arranged_footprint::arranged_footprint(const filter_descriptor& descriptor, const zyx_axes& axes)
    : marks_(descriptor.footprint) {
  const dims strides = get_row_major_strides(descriptor.box.extents);
  for (std::size_t i = 0; i < 3; ++i) strides_[i] = axes[i] ? strides[*axes[i]] : 0;
}

void add_chords(operation_plan& plan, kernel_launch& kernel, const arranged_footprint& taps, const zyx& start,
                const zyx& extents, const tile_plan& tile) {
  const std::vector<tap_run> chords = list_runs(taps, start, extents, 2, tile.pitch);
  const std::vector<std::int64_t> lengths = choose_table_lengths(chords);
  std::vector<std::vector<double>> look_ups(lengths.size() * extents[0]);
  for (const auto& [z, offset, length] : chords) {
    const auto table = std::ranges::upper_bound(lengths, length) - 1;
    std::vector<double>& offsets = look_ups[(table - lengths.begin()) * extents[0] + z];
    offsets.push_back(static_cast<double>(offset));
    if (length > *table) offsets.push_back(static_cast<double>(offset + length - *table));
  }

  // A CPU's running results are in memory, so each pass over them does more.
  const std::int64_t batch_size = plan.device.tuned.load_vectors != 0 ? 2 : 4;
  std::vector<double> values{static_cast<double>(lengths.size())};
  for (std::size_t table = 0; table < lengths.size(); ++table) {
    for (std::int64_t z = 0; z < extents[0]; ++z) {
      std::vector<double>& offsets = look_ups[table * extents[0] + z];
      if (!offsets.empty()) offsets.resize(round_up(std::ssize(offsets), batch_size), offsets[0]);
      values.push_back(static_cast<double>(ceil_div(std::ssize(offsets), batch_size)));
      values.insert(values.end(), offsets.begin(), offsets.end());
    }
    values.push_back(table + 1 < lengths.size() ? static_cast<double>(lengths[table + 1] - lengths[table]) : 0);
  }
  kernel.define("BATCH_SIZE", batch_size);
  add_integers(plan, kernel, "chords", values);
}

void add_histogram_runs(operation_plan& plan, kernel_launch& kernel, const arranged_footprint& taps, const zyx& extents,
                        const tile_plan& tile) {
  const bool slides_along_x = tile.span > 1;
  std::vector<double> values;
  for (const auto& [z, offset, length] : list_runs(taps, {}, extents, slides_along_x ? 2 : 1, tile.pitch))
    for (const std::int64_t value : {z, offset, offset + length * (slides_along_x ? 1 : tile.pitch)})
      values.push_back(static_cast<double>(value));
  kernel.define("SLIDES_ALONG_X", slides_along_x);
  kernel.define("RUN_COUNT", std::ssize(values) / 3);
  add_integers(plan, kernel, "runs", values);
}

}  // namespace quartet::detail

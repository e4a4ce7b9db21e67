#include "host/stream_plan.hpp"

#include "runtime/errors.hpp"

namespace quartet::detail {

namespace {

// The memory that a plan reserves for the function's temporaries, in arrays of a chunk's size: at least, for the first
// chunk, and for the first chunk where that lets it have two items.
constexpr std::int64_t min_temporary_count = 4;
constexpr std::int64_t first_temporary_count = 48;
constexpr std::int64_t two_item_temporary_count = 16;

// Planning an FFT of a new shape runs it once, on two arrays of its own.
constexpr std::int64_t spare_temporary_count = 2;

// Below this a chunk costs more in calls than its overlap saves.
constexpr std::int64_t min_chunk_bytes = 2 << 20;

class stream_planner {
 public:
  stream_planner(const device_info& device, const stream_size& size)
      : device_(device),
        size_(size),
        item_bytes_(std::max<std::int64_t>({size.in_bytes, size.out_bytes, 1})),
        overlap_(2 * std::min(size.halo, size.items)),
        min_item_count_(std::min(1 + overlap_, size.items)) {}

  stream_plan plan_first() const {
    if (count_nominal_items(1) < min_item_count_)
      fail("the memory of {} bytes is too small for one item of {} bytes with a halo of {}, which needs {}",
           size_.memory, size_.in_bytes, size_.halo,
           ceil_div(min_item_count_ * get_item_cost(1, min_temporary_count), 8) * 9);
    const auto count_with = [&](std::int64_t temporary_count) {
      return count_items(size_.get_enforced_memory(), get_item_cost(1, temporary_count));
    };
    const std::int64_t default_count =
        cut(size_.items, [&](std::int64_t depth) { return count_nominal_items(depth); }).chunk_item_count;
    const std::int64_t min_count =
        std::min(count_with(two_item_temporary_count), count_nominal_items(1)) >= 2 && overlap_ == 0 ? 2 : 1;
    const std::int64_t own = std::min(
        std::max(std::min(default_count, count_with(first_temporary_count) - overlap_ / 2), min_count), size_.items);
    return {own, std::min(own + overlap_ / 2, size_.items), 1};
  }

  stream_plan plan_later(const chunk_usage& first) const {
    const std::int64_t measured_bytes = ceil_div(first.peak_bytes, std::max<std::int64_t>(first.item_count, 1));
    return cut(size_.items - first.own_item_count, [&](std::int64_t depth) {
      const std::int64_t cost = get_item_cost(depth - 1, spare_temporary_count) + measured_bytes;
      const std::int64_t if_larger = count_items(size_.get_enforced_memory() - first.held_bytes, cost);
      const std::int64_t if_reused = std::min(first.item_count, count_items(size_.get_enforced_memory(), cost));
      return std::min(count_nominal_items(depth), std::max({if_larger, if_reused, depth == 1 ? min_item_count_ : 0}));
    });
  }

 private:
  std::int64_t get_item_cost(std::int64_t depth, std::int64_t temporary_count) const {
    return depth * (size_.in_bytes + size_.out_bytes) + temporary_count * item_bytes_;
  }

  // The pool rounds sizes up by as much as an eighth.
  std::int64_t count_items(std::int64_t memory, std::int64_t item_cost) const {
    return std::min(memory / 9 * 8 / item_cost, device_.limits.buffer_bytes / item_bytes_);
  }

  std::int64_t count_nominal_items(std::int64_t depth) const {
    return count_items(size_.memory, get_item_cost(depth, min_temporary_count));
  }

  // `count_at` gives the most items in a chunk, with its halo, at a depth.
  template <class Count>
  stream_plan cut(std::int64_t item_count, const Count& count_at) const {
    // Overlap gains less than a chunk that is mostly halo loses.
    std::int64_t depth = max_stream_depth;
    while (depth > 1 && count_at(depth) < std::min(1 + 2 * overlap_, size_.items)) --depth;
    const std::int64_t default_bytes = std::min<std::int64_t>(
        device_.tuned.stream_chunk_bytes, std::max(size_.items * item_bytes_ / max_stream_depth, min_chunk_bytes));
    const std::int64_t max_count = std::min(std::max(ceil_div(default_bytes, item_bytes_), 16 * overlap_),
                                            count_at(depth) >= size_.items ? size_.items : count_at(depth) - overlap_);
    const std::int64_t own = item_count > 0 ? ceil_div(item_count, ceil_div(item_count, max_count)) : 0;
    return {own, std::min(own + overlap_, size_.items), depth};
  }

  const device_info& device_;
  const stream_size& size_;
  std::int64_t item_bytes_;
  std::int64_t overlap_;
  std::int64_t min_item_count_;
};

}  // namespace

stream_plan plan_first_chunk(const device_info& device, const stream_size& size) {
  return stream_planner(device, size).plan_first();
}

stream_plan plan_later_chunks(const device_info& device, const stream_size& size, const chunk_usage& first) {
  return stream_planner(device, size).plan_later(first);
}

}  // namespace quartet::detail

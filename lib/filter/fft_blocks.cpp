#include "filter/fft_blocks.hpp"

#include "runtime/shapes.hpp"

namespace quartet::detail {
namespace {

// Longer lines and larger images than these take a transform more trips through memory.
constexpr std::int64_t max_line_length = 4096;
constexpr std::int64_t max_image_length = 256;

// A block's trips through memory, in stages of butterflies.
constexpr double memory_cost = 16;

// A `max_length` of 0 asks for one block.
std::int64_t choose_block_length(const device_info& device, std::int64_t extent, std::int64_t width,
                                 std::int64_t max_length) {
  // On a CPU, small odd factors cost almost nothing.
  const std::int64_t step_count = device.tuned.fft_vector_bytes > 0 ? 4 : 1;
  std::int64_t best_length = 0;
  double best_cost = INFINITY;
  for (std::int64_t power = 8;; power *= 2)
    for (std::int64_t length = power; length < 2 * power; length += power / step_count) {
      if (length < width) continue;
      const std::int64_t count = ceil_div(extent, length - width + 1);
      const double cost = static_cast<double>(count) * static_cast<double>(length) * (memory_cost + std::log2(length));
      if (cost < best_cost && (max_length > 0 || count == 1))
        std::tie(best_length, best_cost) = std::pair(length, cost);
      if (count == 1 || (max_length > 0 && length >= std::max(max_length, 4 * width))) return best_length;
    }
}

}  // namespace

dims choose_block_lengths(const device_info& device, const window& box, const dims& shape) {
  const dims axes = box.list_filtered_axes();
  const std::int64_t max_length = axes.size() == 1 ? max_line_length : max_image_length;
  dims lengths;
  std::size_t rank = shape.size();
  for (const std::int64_t axis : axes) {
    const std::int64_t width = box.extents[axis];
    lengths.push_back(choose_block_length(device, shape[axis], width, rank < dims::capacity ? max_length : 0));
    if (lengths.back() - width + 1 < shape[axis]) ++rank;
  }
  return lengths;
}

}  // namespace quartet::detail

// Cuts a stream into chunks. Pure.
#pragma once

#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

/// One chunk in each of the three queues, and one more so that none of them waits for the host.
inline constexpr std::int64_t max_stream_depth = 4;

struct stream_size {
  std::int64_t items;
  std::int64_t in_bytes;  ///< of one item
  std::int64_t out_bytes;
  std::int64_t halo;
  std::int64_t memory;

  /// What allocations are held to. A buffer has a minimum size, so a tiny `memory` only sets the size of the chunks.
  std::int64_t get_enforced_memory() const { return std::max<std::int64_t>(memory, 64 << 10); }
};

/// What the first chunk took.
struct chunk_usage {
  std::int64_t own_item_count;
  std::int64_t item_count;  ///< with the halo
  std::int64_t peak_bytes;
  std::int64_t held_bytes;  ///< in buffers that only a chunk of up to its size can reuse
};

struct stream_plan {
  std::int64_t chunk_item_count;
  std::int64_t padded_item_count;  ///< with the halo
  std::int64_t depth;              ///< chunks in flight
};

/// The function's temporaries are unknown until it has run, so the first chunk reserves memory for many.
/// Throws if the memory doesn't hold one item.
stream_plan plan_first_chunk(const device_info& device, const stream_size& size);

stream_plan plan_later_chunks(const device_info& device, const stream_size& size, const chunk_usage& first);

}  // namespace quartet::detail

// Moves bytes between a contiguous part of a buffer and the host's memory.
#pragma once

#include "host/strided_memory.hpp"
#include "runtime/device/side_queues.hpp"

namespace quartet::detail {

struct buffer_copy {
  /// `array` is row-major and not empty, and has as many bytes as `memory`.
  buffer_copy(const tensor& array, const strided_memory& memory, transfer_direction copy_direction);

  /// Whether the bus can reach the host's memory only through a staging buffer.
  bool is_pageable() const;

  /// Is done with the host's memory on return.
  void run(const event_list& dependencies) const;

  /// Only for contiguous memory.
  boost::compute::event enqueue(const event_list& dependencies) const;

  storage& data;
  runtime& owner;
  const boost::compute::buffer& buffer;
  std::int64_t offset;
  strided_memory host;
  transfer_direction direction;
};

/// Up to this size, a result is read into pinned memory and copied from there, which is faster on a GPU.
inline constexpr std::int64_t max_small_copy_bytes = 64 << 10;

/// For any view that spans no more than that. It needs no kernel, and so doesn't wait for the context's queue.
void read_small_view(const tensor& array, const strided_memory& host, const event_list& dependencies);

}  // namespace quartet::detail

#include "host/buffer_copy.hpp"

#include "host/transfers.hpp"
#include "runtime/memory/storage.hpp"

namespace quartet::detail {
namespace {

namespace compute = boost::compute;
using enum transfer_direction;

// Below this, waking the threads would take a large part of the driver's own time.
constexpr std::int64_t min_staged_bytes = 2 << 20;
constexpr std::int64_t max_staged_chunk_bytes = 16 << 20;
constexpr std::int64_t staged_chunk_count = 3;
constexpr std::int64_t max_mapped_thread_count = 8;

compute::event start_copy(profiled_queue& target, transfer_direction direction, const compute::buffer& buffer,
                          std::int64_t offset, std::span<std::byte> host, const compute::wait_list& earlier = {}) {
  return target.submit(direction == to_host ? "read" : "write", [&](compute::command_queue& queue) {
    return direction == to_host ? queue.enqueue_read_buffer_async(buffer, offset, host.size(), host.data(), earlier)
                                : queue.enqueue_write_buffer_async(buffer, offset, host.size(), host.data(), earlier);
  });
}

void read_bytes(profiled_queue& source, const compute::buffer& buffer, std::int64_t offset, std::span<std::byte> host) {
  source.submit("read", [&](compute::command_queue& queue) {
    return queue.enqueue_read_buffer(buffer, offset, host.size(), host.data());
  });
}

// Between `dense` and the host's bytes from `position` on.
void copy_on_host(const buffer_copy& copy, const transfer_lease& resources, std::int64_t position,
                  std::span<std::byte> dense) {
  resources->copy_in_blocks(std::ssize(dense), [&](std::int64_t first, std::int64_t count) {
    if (copy.direction == to_host)
      copy.host.write(position + first, dense.subspan(first, count));
    else
      copy.host.read(position + first, dense.subspan(first, count));
  });
}

// For a device that shares the host's memory. PoCL's own copy has one thread, and took 3.7 times as long from a
// `std::vector` as from aligned memory.
void run_mapped(const buffer_copy& copy) {
  const std::int64_t bytes = copy.host.get_bytes();
  const transfer_lease resources(copy.owner,
                                 std::min<std::int64_t>(copy.owner.limits.compute_units, max_mapped_thread_count));
  profiled_queue& target = copy.direction == to_host ? resources->downloads : resources->uploads;
  target.submit_span(copy.direction == to_host ? "read" : "write", [&](compute::command_queue& queue) {
    const cl_map_flags flags = copy.direction == to_host ? CL_MAP_READ : CL_MAP_WRITE_INVALIDATE_REGION;
    const auto unmap = [&](std::byte* mapped) {
      clEnqueueUnmapMemObject(queue.get(), copy.buffer.get(), mapped, 0, nullptr, nullptr);
    };
    const std::unique_ptr<std::byte, decltype(unmap)> mapped(
        static_cast<std::byte*>(queue.enqueue_map_buffer(copy.buffer, flags, copy.offset, bytes)), unmap);
    copy_on_host(copy, resources, 0, std::span(mapped.get(), bytes));
  });
}

// The threads fill or empty one chunk's staging buffer while the bus moves the others.
void run_staged(const buffer_copy& copy) {
  const std::int64_t bytes = copy.host.get_bytes();
  const std::int64_t chunk_bytes =
      std::min(ceil_pow2(bytes), std::clamp(ceil_pow2(bytes / 8), min_staged_bytes, max_staged_chunk_bytes));
  const std::int64_t chunk_count = ceil_div(bytes, chunk_bytes);
  const transfer_lease resources(copy.owner, get_device_info(copy.owner).tuned.stream_threads);
  const auto get_staging = [&](std::int64_t chunk) {
    return std::span(static_cast<std::byte*>(resources->get_staging(chunk % staged_chunk_count, chunk_bytes)),
                     std::min(chunk_bytes, bytes - chunk * chunk_bytes));
  };
  const auto copy_chunk = [&](std::int64_t chunk) {
    copy_on_host(copy, resources, chunk * chunk_bytes, get_staging(chunk));
  };

  std::array<compute::event, staged_chunk_count> done;
  for (std::int64_t chunk = 0; chunk < chunk_count + staged_chunk_count; ++chunk) {
    compute::event& slot = done[chunk % staged_chunk_count];
    wait_for_events({slot});
    if (copy.direction == to_host && chunk >= staged_chunk_count) copy_chunk(chunk - staged_chunk_count);
    if (chunk >= chunk_count) continue;
    if (copy.direction == to_device) copy_chunk(chunk);
    slot = start_copy(copy.direction == to_host ? resources->downloads : resources->uploads, copy.direction,
                      copy.buffer, copy.offset + chunk * chunk_bytes, get_staging(chunk));
  }
}

}  // namespace

buffer_copy::buffer_copy(const tensor& array, const strided_memory& memory, transfer_direction copy_direction)
    : data(*array.data),
      owner(*data.owner),
      buffer(data.get_buffer(first_use::transfer)),
      offset(array.offset * get_size(array.type)),
      host(memory),
      direction(copy_direction) {}

bool buffer_copy::is_pageable() const {
  return get_device_info(owner).tuned.stream_threads > 0 && !is_pinned(owner, host.get_contiguous(), host.get_bytes());
}

void buffer_copy::run(const event_list& dependencies) const {
  std::span memory(host.get_contiguous(), host.get_contiguous() != nullptr ? host.get_bytes() : 0);
  std::vector<std::byte> packed;
  if (memory.empty() && direction == to_device && host.get_bytes() <= max_small_copy_bytes) {
    packed.resize(host.get_bytes());
    host.read(0, memory = packed);
  }
  if (memory.empty() ||
      (host.get_bytes() >= min_staged_bytes && !is_pinned(owner, memory.data(), std::ssize(memory)))) {
    wait_for_events(dependencies);
    get_device_info(owner).tuned.stream_threads > 0 ? run_staged(*this) : run_mapped(*this);
  } else if (direction == to_host) {
    read_bytes(owner.transfer_queues.choose_blocking_queue(direction, dependencies), buffer, offset, memory);
  } else if (owner.transfer_queues.write(buffer, offset, memory, dependencies)) {
    record_queued_write(data);
  }
}

compute::event buffer_copy::enqueue(const event_list& dependencies) const {
  const compute::wait_list earlier = make_wait_list(dependencies);
  return start_copy(owner.transfer_queues.choose_queue(direction), direction, buffer, offset,
                    std::span(host.get_contiguous(), host.get_bytes()), earlier);
}

void read_small_view(const tensor& array, const strided_memory& host, const event_list& dependencies) {
  runtime& owner = *array.data->owner;
  const auto [begin, end] = get_byte_range(array);
  profiled_queue& queue = owner.transfer_queues.choose_blocking_queue(to_host, dependencies);
  // Another thread may hold the staging buffer while it waits for a long kernel.
  const std::unique_lock lock(owner.read_staging_mutex, std::try_to_lock);
  if (lock && !owner.read_staging)
    owner.read_staging = with_opencl([&] { return std::make_unique<pinned_memory>(queue.get(), max_small_copy_bytes); },
                                     "pinning memory");
  std::vector<std::byte> own_staging(lock ? 0 : end - begin);
  const std::span staging(lock ? static_cast<std::byte*>(owner.read_staging->data()) : own_staging.data(), end - begin);
  read_bytes(queue, get_buffer(array), begin, staging);

  const strided_memory elements(staging.data() + (array.offset * get_size(array.type) - begin), array);
  if (elements.get_contiguous() != nullptr) return host.write(0, staging);
  std::vector<std::byte> packed(host.get_bytes());
  elements.read(0, packed);
  host.write(0, packed);
}

}  // namespace quartet::detail

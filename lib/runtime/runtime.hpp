// What the copies of a context, and its arrays, share.
#pragma once

#include <atomic>
#include <boost/compute/command_queue.hpp>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/device/side_queues.hpp"
#include "runtime/launch/programs.hpp"
#include "runtime/memory/error_log.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

class chunk_tracker;
class deferred_graph;

/// Page-locked host memory, which crosses a GPU's bus fastest.
class pinned_memory {
 public:
  pinned_memory(boost::compute::command_queue queue, std::size_t bytes);
  ~pinned_memory();
  pinned_memory(const pinned_memory&) = delete;
  pinned_memory& operator=(const pinned_memory&) = delete;

  void* data() const { return data_; }

 private:
  boost::compute::command_queue queue_;
  boost::compute::buffer buffer_;
  void* data_;
};

class runtime {
 public:
  explicit runtime(const boost::compute::command_queue& adopted);
  ~runtime();
  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;

  const boost::compute::device device;
  const boost::compute::context context;
  const device_limits limits;
  pool memory;
  profiled_queue queue;
  side_queues transfer_queues{*this};
  error_log errors{*this};
  program_cache programs;
  const tuning default_tuning;  ///< the table's, for this device

  /// Guards the members from here to `deferred_graphs`. It is never held while waiting for the device.
  mutable std::mutex mutex;
  tuning tuned;
  /// The buffers that the client knows, so that two views of one buffer share a storage.
  std::map<cl_mem, std::weak_ptr<storage>> exposed_buffers;
  std::map<const std::byte*, std::int64_t> pinned;               ///< the client's pinned ranges, and their sizes
  std::vector<std::shared_ptr<void>> idle_transfers;             ///< `transfer_resources`
  std::shared_ptr<void> transfer_threads;                        ///< for asynchronous copies of ordinary memory
  std::vector<std::shared_ptr<chunk_tracker>> chunk_trackers;    ///< one for each function that is running on a chunk
  std::vector<std::shared_ptr<deferred_graph>> deferred_graphs;  ///< one for each outermost `fuse`
  std::atomic<bool> has_chunk_trackers = false;
  std::atomic<bool> has_deferred_graphs = false;

  std::mutex read_staging_mutex;
  std::unique_ptr<pinned_memory> read_staging;  ///< where small results are read to

  std::atomic<std::uint64_t> tuning_changes = 0;
  /// By the structure of a deferred graph, and weighed by the key's length.
  lru_cache<std::string, const void> schedules{1 << 22};

  /// The operations' own plans, weighed by the bytes that they keep. Last, so that they go first.
  lru_cache<std::vector<std::int64_t>, const void> plans{limits.memory_bytes / 8};
};

}  // namespace quartet::detail

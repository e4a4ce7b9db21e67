// A ring of chunks, each uploaded, computed and downloaded on a queue of its own.
#pragma once

#include "graph/deferred_graph.hpp"
#include "host/host_output.hpp"
#include "host/stream_plan.hpp"
#include "runtime/memory/memory_budget.hpp"

namespace quartet::detail {

std::int64_t get_item_bytes(const stream_source& source);

/// The function's own calls must bear their own names, so the stream's is set only around the stream's own steps.
class pipeline {
 public:
  /// Takes a chunk's results, and returns them as an array if they go to the host.
  using consumer = std::function<std::optional<tensor>(const node_ptr&, const item_range&)>;

  /// `out_bytes` is what the results of one item take. `results` is null if they stay on the device.
  pipeline(const char* name, const stream_source& source, const stream_options& options, std::byte* results,
           std::int64_t out_bytes);
  pipeline(const pipeline&) = delete;
  pipeline& operator=(const pipeline&) = delete;

  void run(const consumer& consume);

 private:
  struct slot {
    tensor input;
    std::optional<item_range> own;  ///< of the chunk in flight
    std::optional<tensor> result;
    const void* staged = nullptr;  ///< where the result is downloaded to, unless that is the output
    boost::compute::event done;
  };

  const void* exchange_with_host(std::size_t index, const item_range& next);
  void start_chunk(std::size_t index, const void* from, const item_range& own, const consumer& consume);
  tensor upload_chunk(slot& current, const void* from, const item_range& held);
  void download_chunk(std::size_t index, const item_range& own, std::optional<tensor> result);

  const char* name_;
  const stream_source& source_;
  const stream_options& options_;
  runtime& owner_;
  flushed_scope flushed_;
  const device_info device_;
  const stream_size size_;
  memory_budget::scope budget_;
  chunk_function function_;
  std::optional<host_output> output_;
  stream_plan plan_{};
  bool stages_in_ = false;
  bool stages_out_ = false;
  bool may_share_file_ = false;
  std::int64_t started_count_ = 0;
  std::array<slot, max_stream_depth> ring_;
  /// Last, so that its queues finish before the ring's buffers go back to the pool.
  transfer_lease resources_;
};

}  // namespace quartet::detail

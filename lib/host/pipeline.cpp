#include "host/pipeline.hpp"

#include "graph/node.hpp"
#include "map/enqueue.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/memory/transfer_order.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

namespace compute = boost::compute;

std::int64_t get_item_bytes(const stream_source& source) {
  return count_elements(remove_entry(source.shape, 0)) * get_size(source.type);
}

pipeline::pipeline(const char* name, const stream_source& source, const stream_options& options, std::byte* results,
                   std::int64_t out_bytes)
    : name_(name),
      source_(source),
      options_(options),
      owner_(*source.owner),
      flushed_(owner_),
      device_(get_device_info(owner_)),
      size_{source.shape[0], get_item_bytes(source), out_bytes, options.halo, options.memory},
      budget_(owner_.memory, size_.get_enforced_memory()),
      function_(name, source.function, options.halo, flushed_.was_fusing()),
      resources_(owner_, device_.tuned.stream_threads) {
  const operation scope(name);
  plan_ = plan_first_chunk(device_, size_);
  const bool is_input_pinned = is_pinned(owner_, source.values, size_.items * size_.in_bytes);
  stages_in_ = device_.tuned.stream_threads > 0 && !is_input_pinned;
  if (results != nullptr) {
    output_.emplace(host_output::extent{static_cast<const std::byte*>(source.values), size_.in_bytes, results,
                                        out_bytes, size_.items, options.halo});
    const bool is_output_pinned = is_pinned(owner_, results, size_.items * out_bytes);
    stages_out_ = device_.tuned.stream_threads > 0 && !is_output_pinned;
    may_share_file_ = !is_input_pinned && !is_output_pinned && plan_.chunk_item_count < size_.items;
    if (may_share_file_ && !(stages_in_ && stages_out_)) output_->detect_shared_file();
  }
}

// Even no items make one chunk, so that a reduction gives its identity or its error. After a failure, the chunks in
// flight are still finished, so that the last progress report tells what was written.
void pipeline::run(const consumer& consume) {
  std::exception_ptr failure;
  const auto is_in_flight = [](const slot& each) { return each.own.has_value(); };
  for (std::int64_t step = 0;; ++step) {
    const bool starts = step == 0 || (started_count_ < size_.items && !failure);
    if (!starts && std::ranges::none_of(ring_, is_in_flight)) break;
    const auto index = static_cast<std::size_t>(step % plan_.depth);
    const auto own = item_range{started_count_, starts ? plan_.chunk_item_count : 0}.intersect({0, size_.items});
    const std::optional<item_range> finished = ring_[index].own;
    const void* from = exchange_with_host(index, own.add_halo(options_.halo, size_.items));
    try {
      if (starts) start_chunk(index, from, own, consume);
    } catch (...) {
      failure = std::current_exception();
    }
    if (!finished || !options_.progress) continue;
    const memory_budget::pause unlimited;
    options_.progress(output_ ? output_->get_written_count() : finished->end(), size_.items);
  }
  if (failure) std::rethrow_exception(failure);
}

// Finishes the slot's last chunk and stages its next, both at once. Returns where to upload that from.
const void* pipeline::exchange_with_host(std::size_t index, const item_range& next) {
  const operation scope(name_);
  slot& current = ring_[index];
  std::array<host_copy, 2> copies{};
  const std::int64_t bytes = next.count * size_.in_bytes;
  if (bytes > 0) copies[1].from = static_cast<const std::byte*>(source_.values) + next.first * size_.in_bytes;
  const std::optional<item_range> finished = std::exchange(current.own, std::nullopt);
  if (finished) {
    if (may_share_file_ && started_count_ < size_.items) output_->detect_shared_file();
    with_opencl([&] { current.done.wait(); }, "waiting for a chunk");
    if (current.result) throw_deferred_error(*current.result);
    current.result.reset();
  }
  if (stages_in_ && bytes > 0)
    copies[1] = {resources_->get_staging(2 * index, plan_.padded_item_count * size_.in_bytes), copies[1].from, bytes};
  if (finished && output_) copies[0] = output_->accept(*finished, current.staged);
  resources_->copy(copies);
  return stages_in_ ? copies[1].to : copies[1].from;
}

void pipeline::start_chunk(std::size_t index, const void* from, const item_range& own, const consumer& consume) {
  const item_range held = own.add_halo(options_.halo, size_.items);
  node_ptr values = function_.apply(upload_chunk(ring_[index], from, held), held.first, own);
  const operation scope(name_);
  std::optional<tensor> result = consume(values, own);
  values = nullptr;
  download_chunk(index, own, std::move(result));
  started_count_ = own.end();
  if (own.first > 0) return;
  // A last, shorter chunk needs FFT plans of its own, beside those of the others.
  const memory_budget::usage usage = budget_->get_usage();
  plan_ =
      plan_later_chunks(device_, size_, {own.count, held.count, usage.peak_bytes + usage.plan_bytes, usage.held_bytes});
}

tensor pipeline::upload_chunk(slot& current, const void* from, const item_range& held) {
  const operation scope(name_);
  compute::wait_list earlier;
  // The function may have kept its last chunk. And the pool's buffers may have work left on the context's queue.
  if (!current.input.data || !is_unshared(current.input) || current.input.shape[0] < held.count) {
    dims shape = source_.shape;
    shape[0] = plan_.padded_item_count;
    current.input = {};
    current.input = allocate(source_.owner, source_.type, shape);
    earlier.insert(owner_.queue.enqueue_marker());
  }
  tensor chunk = slice(current.input, 0, 0, held.count, 1);
  if (held.count * size_.in_bytes == 0) return chunk;
  const compute::event arrived = resources_->uploads.submit("write", [&](compute::command_queue& queue) {
    return queue.enqueue_write_buffer_async(get_buffer(chunk), 0, held.count * size_.in_bytes, from, earlier);
  });
  discard_contents(chunk);
  record_transfer(*chunk.data, arrived, transfer_direction::to_device, {});
  with_opencl([&] { owner_.queue.get().enqueue_barrier(arrived); }, "queuing a barrier");
  return chunk;
}

void pipeline::download_chunk(std::size_t index, const item_range& own, std::optional<tensor> result) {
  slot& current = ring_[index];
  // The function's next call could write to an array that it still has.
  if (result && (!is_row_major(*result) || !is_unshared(*result))) result = evaluate(make_array_node(*result));
  current.result = std::move(result);
  current.done = owner_.queue.enqueue_marker();
  if (current.result && own.count * size_.out_bytes > 0) {
    // A result that may hold a `range_error` must not reach the output before it is checked.
    const bool is_staged = stages_out_ || output_->overlaps_input() || owner_.errors.may_have_error(*current.result);
    void* to = is_staged ? resources_->get_staging(2 * index + 1, plan_.chunk_item_count * size_.out_bytes)
                         : output_->get_address(own.first);
    current.staged = is_staged ? to : nullptr;
    current.done = resources_->downloads.submit("read", [&](compute::command_queue& queue) {
      return queue.enqueue_read_buffer_async(get_buffer(*current.result),
                                             current.result->offset * get_size(current.result->type),
                                             own.count * size_.out_bytes, to, current.done);
    });
  }
  current.own = own;
}

}  // namespace quartet::detail

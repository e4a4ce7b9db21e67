#include "runtime/device/queue.hpp"

#include <boost/compute/platform.hpp>

namespace quartet::detail {

namespace compute = boost::compute;

namespace {
// A driver holds about 1 KiB of host memory for each queued command.
constexpr std::uint64_t commands_per_checkpoint = 1024;
}  // namespace

bool is_complete(const compute::event& event) {
  return event.get() == nullptr || with_opencl([&] { return event.status(); }, "querying an event") <= CL_COMPLETE;
}

profiled_queue::profiled_queue(const runtime& owner, pool& memory, compute::command_queue queue, int number)
    : owner_(owner),
      memory_(memory),
      queue_(std::move(queue)),
      number_(number),
      has_timestamps_((queue_.get_properties() & CL_QUEUE_PROFILING_ENABLE) != 0),
      is_rusticl_(queue_.get_device().platform().name() == "rusticl") {}

// In Mesa 22.3, clFinish returns at once unless a command is still unflushed. The client may call it too.
void profiled_queue::keep_command_pending() noexcept {
  if (is_rusticl_) clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, nullptr);
}

compute::event profiled_queue::start(compute::event newest, std::uint64_t earlier_count) {
  std::unique_lock lock(history_mutex_);
  const std::uint64_t count = command_count_ + 1;
  // Another thread's command may have been enqueued after this one, and numbered before it.
  history_[count % history_.size()] = count == earlier_count + 1 ? newest : queue_.enqueue_marker();
  command_count_ = count;
  compute::event oldest;
  if (count % commands_per_checkpoint == 0)
    oldest = std::exchange(checkpoints_[count / commands_per_checkpoint % checkpoints_.size()], newest);
  lock.unlock();
  flush();
  if (oldest.get() != nullptr) oldest.wait();
  return newest;
}

compute::event profiled_queue::get_event(std::uint64_t number) {
  if (number == 0) return {};
  const std::scoped_lock lock(history_mutex_);
  const std::uint64_t age = std::min<std::uint64_t>(command_count_ - number, history_.size() - 1);
  return history_[(command_count_ - age) % history_.size()];
}

compute::event profiled_queue::enqueue_marker() {
  compute::event done = with_opencl([&] { return queue_.enqueue_marker(); }, "queuing a marker");
  flush();
  return done;
}

void profiled_queue::drain() noexcept {
  const std::scoped_lock lock(profiling_queue_mutex_);
  if (profiling_queue_.get() != nullptr) clFinish(profiling_queue_.get());
  keep_command_pending();
  clFinish(queue_.get());
}

void profiled_queue::flush() {
  with_opencl([&] { queue_.flush(); }, "flushing the queue");
  keep_command_pending();
}

void profiled_queue::finish() {
  keep_command_pending();
  with_opencl([&] { queue_.finish(); }, "waiting for the queue");
}

// Timestamps slow every command, and an adopted queue may lack them. So a profiled command runs on a twin that has
// them, fenced on both sides to keep its position in the order.
compute::command_queue& profiled_queue::begin_timed() {
  if (has_timestamps_) return queue_;
  {
    const std::scoped_lock lock(profiling_queue_mutex_);
    if (profiling_queue_.get() == nullptr)
      profiling_queue_ = compute::command_queue(queue_.get_context(), queue_.get_device(), CL_QUEUE_PROFILING_ENABLE);
  }
  const compute::event earlier = queue_.enqueue_marker();
  queue_.flush();
  profiling_queue_.enqueue_barrier(earlier);
  return profiling_queue_;
}

void profiled_queue::end_timed(const recorder::pending& record) {
  if (!has_timestamps_) {
    profiling_queue_.flush();
    queue_.enqueue_barrier(record.last);
  }
  recorder::for_each(owner_, [&](recorder& active) { active.commands.push_back(record); });
}

}  // namespace quartet::detail

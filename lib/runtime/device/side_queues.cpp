#include "runtime/device/side_queues.hpp"

#include "runtime/runtime.hpp"

namespace quartet::detail {
namespace {

constexpr std::size_t max_queue_count = 16;

}  // namespace

namespace compute = boost::compute;

compute::command_queue make_side_queue(runtime& owner) {
  const auto make = [&] {
    return compute::command_queue(owner.context, owner.device,
                                  owner.queue.get().get_properties() & CL_QUEUE_PROFILING_ENABLE);
  };
  return with_opencl(make, "making a queue");
}

void wait_for_events(const event_list& events) {
  for (const compute::event& event : events)
    if (event.get() != nullptr) with_opencl([&] { event.wait(); }, "waiting for a command");
}

compute::wait_list make_wait_list(const event_list& events) {
  compute::wait_list result;
  for (const compute::event& event : events) {
    if (is_complete(event)) continue;
    if (event.get_command_type() == CL_COMMAND_USER)
      wait_for_events({event});
    else
      result.insert(event);
  }
  return result;
}

profiled_queue& side_queues::choose_queue(transfer_direction direction) {
  const std::scoped_lock lock(mutex_);
  auto& queues = queues_[direction == transfer_direction::to_host ? 1 : 0];
  if (const auto idle = std::ranges::find_if(queues, &profiled_queue::is_idle); idle != queues.end())
    queues.splice(queues.end(), queues, idle);
  else if (queues.size() < max_queue_count)
    queues.emplace_back(owner_, owner_.memory, make_side_queue(owner_), static_cast<int>(direction));
  else
    queues.splice(queues.end(), queues, queues.begin());
  return queues.back();
}

profiled_queue& side_queues::choose_blocking_queue(transfer_direction direction, event_list dependencies) {
  const compute::event newest = owner_.queue.get_event(owner_.queue.get_command_count());
  const bool follows_newest = std::erase(dependencies, newest) > 0 && newest.get() != nullptr;
  // An event of the context's queue needs no wait of its own there, but one of an earlier transfer does.
  if (follows_newest)
    std::erase_if(dependencies, [&](const compute::event& event) {
      return event.get() == nullptr ||
             event.get_info<cl_command_queue>(CL_EVENT_COMMAND_QUEUE) == owner_.queue.get().get();
    });
  wait_for_events(dependencies);
  return follows_newest || owner_.queue.is_idle() ? owner_.queue : choose_queue(direction);
}

bool side_queues::write(const compute::buffer& buffer, std::int64_t offset, std::span<const std::byte> bytes,
                        event_list dependencies) {
  profiled_queue& chosen = choose_blocking_queue(transfer_direction::to_device, std::move(dependencies));
  const compute::event done = chosen.submit("write", [&](compute::command_queue& queue) {
    return queue.enqueue_write_buffer(buffer, offset, bytes.size(), bytes.data());
  });
  // A blocking write may return once the driver has copied the bytes aside.
  if (&chosen != &owner_.queue) wait_for_events({done});
  return &chosen == &owner_.queue;
}

void side_queues::add_transfer(compute::event done) {
  const std::scoped_lock lock(mutex_);
  while (!transfers_.empty() && is_complete(transfers_.front())) transfers_.pop_front();
  transfers_.push_back(std::move(done));
}

void side_queues::finish() {
  std::unique_lock lock(mutex_);
  transfers_.remove_if(is_complete);
  const event_list pending(transfers_.begin(), transfers_.end());
  lock.unlock();
  wait_for_events(pending);
}

}  // namespace quartet::detail

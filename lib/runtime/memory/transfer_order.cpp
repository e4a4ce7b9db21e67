#include "runtime/memory/transfer_order.hpp"

#include "runtime/runtime.hpp"

namespace quartet::detail {
namespace {

event_list list_conflicting_transfers(storage& data, bool is_written) {
  event_list events;
  const std::scoped_lock lock(data.mutex);
  std::erase_if(data.transfers, [](const auto& transfer) { return is_complete(transfer.first); });
  data.has_transfers = !data.transfers.empty();
  for (const auto& [done, writes] : data.transfers)
    if (writes || is_written) events.push_back(done);
  return events;
}

}  // namespace

event_list list_transfer_dependencies(storage& data, transfer_direction direction) {
  profiled_queue& queue = data.owner->queue;
  const bool is_written = direction == transfer_direction::to_device;
  event_list events = list_conflicting_transfers(data, is_written);
  if (data.is_exposed) {
    events.push_back(queue.enqueue_marker());  // the client's own commands may use it
    events.push_back(queue.get_event(queue.get_command_count()));
  }
  if (is_written) events.push_back(queue.get_event(std::max(data.last_command.load(), data.lease->get_last_command())));
  const std::scoped_lock lock(data.mutex);
  events.push_back(data.last_write);
  return events;
}

void record_transfer(storage& data, const boost::compute::event& done, transfer_direction direction,
                     const event_list& dependencies) {
  const bool writes = direction == transfer_direction::to_device;
  data.owner->transfer_queues.add_transfer(done);
  std::unique_lock lock(data.mutex);
  // A write stands for the transfers that it follows.
  std::erase_if(data.transfers, [&](const auto& earlier) {
    return (writes && std::ranges::count(dependencies, earlier.first) > 0) || is_complete(earlier.first);
  });
  data.transfers.emplace_back(done, writes);
  data.has_transfers = true;
  lock.unlock();
  if (data.is_exposed) order_after_transfers(data, true);
}

void order_after_transfers(storage& data, bool is_written) {
  if (!data.has_transfers) return;
  const boost::compute::wait_list pending = make_wait_list(list_conflicting_transfers(data, is_written));
  if (!pending.empty()) with_opencl([&] { data.owner->queue.get().enqueue_barrier(pending); }, "queuing a barrier");
}

}  // namespace quartet::detail

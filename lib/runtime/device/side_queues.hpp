// Queues for transfers, so that one does not wait behind the context's unrelated commands.
#pragma once

#include <list>
#include <span>

#include "runtime/device/queue.hpp"

namespace quartet::detail {

using event_list = std::vector<boost::compute::event>;

/// What a profile calls the queues of each.
enum class transfer_direction { to_device = 1, to_host = 2 };

boost::compute::command_queue make_side_queue(runtime& owner);

/// Null events are skipped.
void wait_for_events(const event_list& events);

/// Waits for the user events among them, and returns the others that are incomplete. Drivers differ in how well a
/// command can wait for a user event.
boost::compute::wait_list make_wait_list(const event_list& events);

class side_queues {
 public:
  explicit side_queues(runtime& owner) : owner_(owner) {}

  /// An idle queue, unless very many transfers are in flight.
  profiled_queue& choose_queue(transfer_direction direction);

  /// For one blocking command, which then follows `dependencies`. This is the context's own queue if that has nothing
  /// else to finish first, which saves a wait on the host.
  profiled_queue& choose_blocking_queue(transfer_direction direction, event_list dependencies);

  /// Blocks until `bytes` may change again. Returns whether the write is a command of the context's queue, and
  /// may not be done yet.
  bool write(const boost::compute::buffer& buffer, std::int64_t offset, std::span<const std::byte> bytes,
             event_list dependencies);

  /// `finish` waits for the transfers that were added.
  void add_transfer(boost::compute::event done);
  void finish();

 private:
  runtime& owner_;
  std::mutex mutex_;
  std::array<std::list<profiled_queue>, 2> queues_;  ///< for each direction, from the least recently chosen
  std::list<boost::compute::event> transfers_;
};

}  // namespace quartet::detail

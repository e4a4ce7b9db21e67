// Orders the transfers of an array, which run on other queues, with the commands of the context's queue.
#pragma once

#include "runtime/device/side_queues.hpp"
#include "runtime/memory/storage.hpp"

namespace quartet::detail {

/// What a transfer must follow. `data` has its buffer.
event_list list_transfer_dependencies(storage& data, transfer_direction direction);

/// For an asynchronous transfer that follows `dependencies`.
void record_transfer(storage& data, const boost::compute::event& done, transfer_direction direction,
                     const event_list& dependencies);

/// Makes the context's queue wait for the asynchronous transfers that conflict with a read or a write.
void order_after_transfers(storage& data, bool is_written);

}  // namespace quartet::detail

// What a fork or an exit of the process means for OpenCL's drivers.
#pragma once

#include <quartet/detail/tensor.hpp>

namespace quartet::detail {

/// Call it before the first use of OpenCL. A child inherits a driver's state but not its threads, so it would hang.
void watch_for_fork();
QUARTET_API bool is_forked_child();

/// When the main thread exits, it waits for the queue of `owner`, if that is still alive.
void drain_at_exit(const runtime_ptr& owner);

}  // namespace quartet::detail

// Enqueues a deferred graph by its schedule.
#pragma once

#include <exception>

#include "graph/scheduler.hpp"

namespace quartet::detail {

/// An operation that fails leaves its error on its outputs, and on what depends on them; all others run. Returns the
/// error of the earliest such operation, if any.
std::exception_ptr enqueue_graph(const runtime_ptr& owner, std::vector<deferred_operation> operations,
                                 group_planner plan_group);

}  // namespace quartet::detail

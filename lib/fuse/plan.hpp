// Plans a group of deferred operations as one kernel. Pure.
#pragma once

#include "graph/scheduler.hpp"

namespace quartet::detail {

/// A `group_planner`.
void plan_fused(operation_plan& plan, std::span<const deferred_operation> operations, const operation_group& group);

}  // namespace quartet::detail

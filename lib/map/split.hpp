// Splits an expression that one kernel should not compute. Pure.
#pragma once

#include "codegen/program.hpp"
#include "runtime/launch/operation_plan.hpp"

namespace quartet::detail {

/// Flattens `root`, broadcast to `shape`. The parts that one kernel should not compute are evaluated first.
program plan_input(operation_plan& plan, const node_ptr& root, const dims& shape);
inline program plan_input(operation_plan& plan, const node_ptr& root) { return plan_input(plan, root, root->shape); }

}  // namespace quartet::detail

// Transposes an input ahead of a kernel that would read it with a large stride.
#pragma once

#include "graph/node.hpp"
#include "runtime/launch/operation_plan.hpp"

namespace quartet::detail {

/// `input` itself, or a copy whose axes lie in `order`, from the outermost. The kernel can read along the innermost
/// long axis of that order, and along `other_axes`. A bundle's fields are taken one by one.
node_ptr plan_reorder(operation_plan& plan, const node_ptr& input, const dims& order, const dims& other_axes = {});

}  // namespace quartet::detail

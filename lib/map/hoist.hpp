// Evaluates expensive subexpressions once, ahead of a kernel that would repeat them. Pure.
#pragma once

#include "codegen/program.hpp"
#include "runtime/launch/operation_plan.hpp"

namespace quartet::detail {

/// `input`, with temporaries for its expensive subexpressions that are broadcast, up to its operands' size.
program plan_hoisting(operation_plan& plan, program input);

}  // namespace quartet::detail

// Reduces the values of another kernel's epilogue. Pure.
#pragma once

#include "codegen/epilogue.hpp"
#include "reduce/accumulator.hpp"
#include "runtime/launch/operation_plan.hpp"

namespace quartet::detail {

/// The plan's last kernel has an epilogue with `kept_axis_count`. This gives it `accumulators`, and combines its
/// partial results into `outputs`. `position_root` is the member of its value that has argmin's position, or -1.
void plan_epilogue_total(operation_plan& plan, const accumulator_set& accumulators, std::int64_t term_count,
                         std::int32_t position_root, const epilogue& outputs);

}  // namespace quartet::detail

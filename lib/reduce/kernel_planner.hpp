// Chooses the kernel that traverses a reduction's input, and gives it its parameters. Pure.
#pragma once

#include "codegen/expression.hpp"
#include "reduce/combine_partials.hpp"

namespace quartet::detail {

/// `outputs` have the input's shape with extent 1 along `axes`, and some elements.
void plan_reduce_kernels(operation_plan& plan, const program& input, const dims& axes,
                         const accumulator_set& accumulators, const epilogue& outputs);

}  // namespace quartet::detail

// Plans reductions over axes. Pure.
#pragma once

#include "codegen/epilogue.hpp"
#include "reduce/validate.hpp"

namespace quartet::detail {

void plan_reduce(operation_plan& plan, const reduce_descriptor& descriptor);

/// `outputs` have the input's shape with extent 1 along `axes`.
void plan_reduction(operation_plan& plan, const program& input, const dims& axes, const accumulator_set& accumulators,
                    const epilogue& outputs);

/// The values that the reduction returns, from the fields that its accumulator has in a kernel's result.
node_ptr make_reduced_values(const reduce_descriptor& descriptor, std::size_t first_field, std::int32_t pass);

}  // namespace quartet::detail

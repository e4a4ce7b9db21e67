// Plans element-wise work, on its own or as a part of another operation. Pure.
#pragma once

#include "codegen/epilogue.hpp"
#include "graph/destination.hpp"
#include "map/validate.hpp"

namespace quartet::detail {

void plan_map(operation_plan& plan, const map_descriptor& descriptor);

/// One kernel. An output may be an operand that is read at the same positions, but must not overlap one otherwise.
void plan_store(operation_plan& plan, const program& input, const epilogue& outputs);

/// `values` have the type of `target`, and broadcast to its shape. They may overlap it in any way.
void plan_assign(operation_plan& plan, const tensor& target, const node_ptr& values);

/// A row-major temporary with these values. The second returns a plain array as it is.
tensor plan_evaluate(operation_plan& plan, const node_ptr& values);
tensor plan_materialize(operation_plan& plan, const node_ptr& values);

/// The array that a kernel which reads `input` can write: `outputs.computed`, or a temporary if they overlap.
tensor choose_kernel_output(const operation_plan& plan, const destination& outputs, const program& input);

/// Fills each array of `outputs` that `computed` is not. An integer that doesn't fit is a `range_error`.
void plan_conversions(operation_plan& plan, const destination& outputs, const tensor& computed);

}  // namespace quartet::detail

// Plans users' formulas over a window. Pure.
#pragma once

#include "codegen/epilogue.hpp"
#include "filter/validate.hpp"

namespace quartet::detail {

/// All of its steps, into `outputs`: one array for each formula. They may overlap the arguments.
void plan_formula_steps(operation_plan& plan, const filter_descriptor& descriptor,
                        const small_vector<tensor, 2>& outputs);

/// One step of each descriptor's formula, over the bundle `fields`.
void plan_fused_formulas(operation_plan& plan, std::span<const filter_descriptor> descriptors, const node_ptr& fields,
                         const epilogue& outputs);

}  // namespace quartet::detail

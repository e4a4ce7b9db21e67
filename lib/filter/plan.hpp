// Plans a filter as a list of passes. Pure.
#pragma once

#include "codegen/epilogue.hpp"
#include "filter/validate.hpp"

namespace quartet::detail {

void plan_filter(operation_plan& plan, const filter_descriptor& descriptor);

/// Filters of one kind, type and window. `input` is a bundle with a root for each, or with all fields of formulas.
/// Filters with weights may instead share one input. `outputs` may be shorter than the results along filtered axes.
void plan_filters(operation_plan& plan, std::span<const filter_descriptor> descriptors, const node_ptr& input,
                  const epilogue& outputs);

}  // namespace quartet::detail

// Plans reductions by label: one or two passes of scatter.cl, and then decode_bins.cl. Pure.
#pragma once

#include "scatter/validate.hpp"

namespace quartet::detail {

void plan_scatter(operation_plan& plan, const scatter_descriptor& descriptor);

}  // namespace quartet::detail

// Plans top-k: sorted runs of the best entries of each split, which merge_runs.cl then merges. Pure.
#pragma once

#include "select/validate.hpp"

namespace quartet::detail {

void plan_select(operation_plan& plan, const select_descriptor& descriptor);

}  // namespace quartet::detail

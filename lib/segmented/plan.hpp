// Plans a reduction over ragged segments: find_spans.cl, reduce_spans.cl, and then combine_partials.cl. Pure.
#pragma once

#include "segmented/validate.hpp"

namespace quartet::detail {

void plan_segmented(operation_plan& plan, const segmented_descriptor& descriptor);

}  // namespace quartet::detail

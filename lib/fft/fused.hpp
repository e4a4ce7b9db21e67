// Plans transforms together with the work around them.
#pragma once

#include "codegen/epilogue.hpp"
#include "fft/resources.hpp"

namespace quartet::detail {

/// `outputs` take the last transform's results. If there is a `second` transform, it takes `between`, an expression of
/// the first's results, and one kernel does the last pass of the first and the first pass of the second. Throws
/// `not_fusable`.
void plan_fused_transforms(operation_plan& plan, const fft_resources& first, const node_ptr& input,
                           const node_ptr& between, const fft_resources* second, const epilogue& outputs);

}  // namespace quartet::detail

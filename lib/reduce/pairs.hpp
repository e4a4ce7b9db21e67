// Plans reductions whose operands are each shared by many results, in the tiles of pair_tile.cl. Pure.
#pragma once

#include "reduce/combine_partials.hpp"

namespace quartet::detail {

/// Like `plan_reduction`, for a reduction of a lazy sum over pairs, or a sum like a matrix product. Else it returns
/// false.
bool try_plan_pair_reduction(operation_plan& plan, const program& input, const dims& axes,
                             const accumulator_set& accumulators, const epilogue& outputs);

}  // namespace quartet::detail

// Stores expressions of lazy sums over pairs, with pairs.cl. Pure.
#pragma once

#include "graph/views.hpp"
#include "map/pair_tiles.hpp"
#include "runtime/launch/operation_plan.hpp"

namespace quartet::detail {

void add_pair_store(operation_plan& plan, const pair_tiles& tiles, const epilogue& outputs,
                    std::int64_t term_split_length);

/// One kernel, or else it returns false.
bool try_plan_pair_store(operation_plan& plan, const separated_sum& sum, const epilogue& outputs);

/// Stores `input` in temporaries of at most `max_bytes`, each with whole lines along `axis`, or else returns false.
/// `consume` gets each one, and the function that crops an array of the input's rank to it.
bool try_plan_pair_blocks(operation_plan& plan, const program& input, std::size_t axis, std::int64_t max_bytes,
                          const std::function<void(const tensor& block, const view_function& crop)>& consume);

}  // namespace quartet::detail

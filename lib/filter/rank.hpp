// A rank filter that reads its window value by value: a sorting network for a small one, and a search for a large one.
#pragma once

#include "filter/footprint.hpp"

namespace quartet::detail {

/// A rank among more values is found by a histogram, or by bisection.
inline constexpr std::int64_t max_network_size = 125;

/// Adds the part `<rank>` of rank.cl.
void add_rank_selection(operation_plan& plan, kernel_launch& kernel, const filter_descriptor& descriptor,
                        const arranged_footprint& taps, const zyx& extents);

}  // namespace quartet::detail

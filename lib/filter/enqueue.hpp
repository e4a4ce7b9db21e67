// Filters for the composites that are built on them.
#pragma once

#include "filter/validate.hpp"

namespace quartet::detail {

/// The plan depends on a footprint's values, so this waits for them.
footprint read_footprint(const node_ptr& input, const window_argument& window);

tensor run_rank_filter(const node_ptr& input, std::optional<std::int64_t> rank, footprint taps,
                       const filter_options& options);

}  // namespace quartet::detail

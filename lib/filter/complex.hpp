// Linear filters of complex values, as real filters of their parts under `fuse`. Real ones are passed on as they are.
#pragma once

#include <functional>
#include <quartet/detail/filter.hpp>

namespace quartet::detail {

using real_smoothing = std::function<tensor(const node_ptr& input, const filter_options& options)>;
using real_correlation =
    std::function<tensor(const node_ptr& input, const node_ptr& weights, const filter_options& options)>;

tensor smooth_parts(const node_ptr& input, const filter_options& options, const real_smoothing& smooth);
tensor correlate_parts(const node_ptr& input, const node_ptr& weights, bool conjugates_weights,
                       const filter_options& options, const real_correlation& correlate);

}  // namespace quartet::detail

// Checks reductions by label. The labels' values are checked on the device.
#pragma once

#include <quartet/detail/reduce.hpp>

#include "graph/operation.hpp"

namespace quartet::detail {

/// Its inputs are the labels and then any values, which are real. Without values it counts.
struct scatter_descriptor : operation_descriptor {
  void summarize(descriptor_summary& /*summary*/) const {}

  reduce_kind kind;  ///< a sum, a minimum or a maximum
};

/// `values` may be null.
scatter_descriptor validate_scatter(reduce_kind kind, const node_ptr& values, const node_ptr& labels,
                                    std::int64_t label_count);

}  // namespace quartet::detail

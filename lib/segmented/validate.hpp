// Checks reductions over ragged segments. The values of the offsets are checked on the device.
#pragma once

#include "graph/operation.hpp"
#include "reduce/accumulator.hpp"

namespace quartet::detail {

/// Its outputs are the values and, for argmin and argmax, the indices.
struct segmented_descriptor : operation_descriptor {
  void summarize(descriptor_summary& summary) const {
    summary.nodes.insert(summary.nodes.end(), {&values, &offsets});
    summary.has_function = accumulator.op.combine != nullptr;
  }

  node_ptr values;  ///< in the type that the accumulation reads
  node_ptr offsets;
  accumulation accumulator;
};

segmented_descriptor validate_segmented(const node_ptr& input, const node_ptr& offsets, const reduce_op& op,
                                        const segment_options& options, bool indexed);

}  // namespace quartet::detail

// Checks scans.
#pragma once

#include "graph/destination.hpp"
#include "reduce/accumulator.hpp"

namespace quartet::detail {

struct scan_descriptor : operation_descriptor {
  void summarize(descriptor_summary& summary) const {
    summary.nodes.push_back(&values);
    results.summarize(summary);
    summary.has_function = accumulator.op.combine != nullptr;
  }

  node_ptr values;  ///< in the type that the accumulation reads, and of the result's shape
  accumulation accumulator;
  std::size_t axis;
  destination results{};
};

scan_descriptor validate_scan(const node_ptr& input, const reduce_op& op, const scan_options& options);

}  // namespace quartet::detail

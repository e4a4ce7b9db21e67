// Orders the outputs of a reduction whose operands are all broadcast, so that neighbouring outputs share their loads.
// Pure.
#pragma once

#include "codegen/layout.hpp"

namespace quartet::detail {

struct pair_order {
  std::size_t leading_row;
  dims kept_axes;  ///< from the outermost, without the unrolled one
  /// A short axis that much of the expression is broadcast along.
  std::optional<std::size_t> unrolled_axis;
};

/// None unless each operand that varies along the reduced `axes` is shared by many neighbouring outputs.
std::optional<pair_order> find_pair_order(const device_info& device, const program& input, const layout& space,
                                          const dims& axes);

}  // namespace quartet::detail

// Checks top-k.
#pragma once

#include <quartet/detail/reduce.hpp>

#include "graph/operation.hpp"

namespace quartet::detail {

/// Its outputs are the values and the indices.
struct select_descriptor : operation_descriptor {
  void summarize(descriptor_summary& summary) const { summary.nodes.push_back(&values); }

  node_ptr values;  ///< of the outputs' rank
  std::size_t axis;
  bool is_maximum;
  bool skip_nan;  ///< false for integers
};

select_descriptor validate_select(const node_ptr& input, std::int64_t k, reduce_kind which, const arg_options& options);

}  // namespace quartet::detail

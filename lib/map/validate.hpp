// Checks element-wise work that is stored.
#pragma once

#include "graph/operation.hpp"

namespace quartet::detail {

struct map_descriptor : operation_descriptor {
  void summarize(descriptor_summary& summary) const { summary.nodes.push_back(&values); }

  node_ptr values;  ///< in the output's type
};

map_descriptor validate_assign(const tensor& target, const node_ptr& input);
map_descriptor validate_evaluate(const node_ptr& input);

}  // namespace quartet::detail

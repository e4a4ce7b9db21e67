// Along which axes each node of an expression varies, and rewriting by that. Pure.
#pragma once

#include <bitset>
#include <unordered_map>

#include "graph/node.hpp"

namespace quartet::detail {

/// A bit for each axis, counted from the last.
using axis_mask = std::bitset<dims::capacity>;

axis_mask to_axis_mask(const dims& axes, std::size_t rank);
dims list_masked_axes(axis_mask mask, std::size_t rank);

/// The axes with an extent above 1 and a stride.
axis_mask find_varying_axes(const dims& shape, const dims& strides);

/// It recurses, so the expression must fit one kernel.
class variation_table {
 public:
  struct entry {
    axis_mask axes;
    std::int64_t cost = 0;   ///< of one element, in simple operations
    bool is_movable = true;  ///< another kernel could compute it: it has no kernel's result and no side effect
  };

  const entry& get_entry(const node& source);

 private:
  std::unordered_map<const node*, entry> entries_;
};

/// Rebuilds `root` from the top down, with each node replaced for which `replace` returns one. It doesn't enter a
/// gather, nor a lazy sum.
node_ptr replace_nodes(const node_ptr& root, const std::function<node_ptr(const node_ptr&)>& replace);

}  // namespace quartet::detail

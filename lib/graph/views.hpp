// Views of an expression, made by viewing its operands, or else by gathering. Pure.
#pragma once

#include <functional>

#include "graph/node.hpp"

namespace quartet::detail {

using view_function = std::function<tensor(const tensor&)>;

/// `root`, broadcast to `from`, as `view` shows an array of that shape.
node_ptr apply_view(const node_ptr& root, const dims& from, const view_function& view);

}  // namespace quartet::detail

// The reshapes and crops that fusion reads through. Pure.
#pragma once

#include "graph/node.hpp"

namespace quartet::detail {

/// `array`, broadcast to `from` and then reshaped to `to`. Axes of extent 1 get the stride 0, so that equal views
/// compare equal. Throws `not_fusable` where that would take a copy.
tensor reshape_view(const tensor& array, const dims& from, const dims& to);

/// The part of `array` that has the shape `shape`, from `start`.
tensor crop_view(const tensor& array, const dims& start, const dims& shape);

/// The same for an expression that broadcasts to `from`.
node_ptr crop_expression(const node_ptr& root, const dims& from, const dims& start, const dims& shape);

struct crop {
  dims start;
  dims shape;
};

/// None unless `part` has the elements of a box in `whole`, in the same order.
std::optional<crop> find_crop(const tensor& whole, const tensor& part);

}  // namespace quartet::detail

// Element-wise operations for the library's own use. detail/node.hpp has the public ones.
#pragma once

#include <functional>
#include <quartet/detail/node.hpp>

namespace quartet::detail {

/// The array itself if the expression is no more than that, else its values in a new one.
QUARTET_API tensor materialize(const node_ptr& input);

/// Copies a finished result to `.out`, if there is one, and returns it in `result_type`.
QUARTET_API tensor deliver(const tensor& computed, dtype result_type, const output& out);

/// An operation that is a few others under `fuse`. `compute` gets the type to work in, which has the precision of
/// `.out`, and returns an expression of that type.
tensor run_composite(const runtime_ptr& owner, dtype result_type, const output& out,
                     const std::function<node_ptr(dtype)>& compute);

}  // namespace quartet::detail

// The integer expressions that a gather reads at. Pure.
#pragma once

#include <quartet/detail/filter.hpp>

#include "graph/node.hpp"

namespace quartet::detail {

/// The index along each axis of `shape`.
std::vector<node_ptr> make_identity_indices(const runtime_ptr& owner, const dims& shape);

/// The index along each axis of `from`, for each element of its reshape `to`. Rank 0 gets one index, for the shape.
std::vector<node_ptr> make_reshape_indices(const runtime_ptr& owner, const dims& from, const dims& to);

/// `first` plus the index along `axis` of `shape`, in a type that also holds twice `extent`.
node_ptr make_shifted_index(const runtime_ptr& owner, const dims& shape, std::size_t axis, std::int64_t first,
                            std::int64_t extent);

/// What `mode` reads for a shifted index, within `extent`. A constant boundary gives the nearest index.
node_ptr apply_boundary(const node_ptr& index, std::int64_t extent, boundary mode);

/// A scalar of the type of `index`.
node_ptr make_index_scalar(const node_ptr& index, std::int64_t value);

}  // namespace quartet::detail

#pragma once

#include <boost/container/small_vector.hpp>

namespace quartet::detail {

/// A vector that keeps its first elements in itself. Allocations were half of a warm call's host time.
template <class T, std::size_t Usual>
using small_vector = boost::container::small_vector<T, Usual>;

}  // namespace quartet::detail

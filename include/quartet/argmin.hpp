// The least or greatest value, and where it is.
//
// The first of equals wins, and -0 equals +0. NaN wins unless skipped; where everything was skipped, the index is
// -1 and the value NaN. An empty axis is an error.
#pragma once

#include <quartet/detail/reduce.hpp>
#include <quartet/expression.hpp>

namespace quartet {

template <element T>
struct indexed {
  array<T> values;
  array<std::int64_t> indices;
};

namespace detail {
template <array_like A>
indexed<typename A::value_type> typed(indexed_tensors result) {
  return {array<typename A::value_type>(std::move(result.values)), array<std::int64_t>(std::move(result.indices))};
}

QUARTET_API indexed_tensors select_best(const node_ptr& input, std::int64_t k, reduce_kind which,
                                        const arg_options& options);

template <reduce_kind Which>
struct select_function {
  template <real_operands A>
  auto operator()(const A& input, std::int64_t k, const arg_options& options = {}) const {
    return detail::typed<A>(select_best(to_node(input), k, Which, options));
  }
};
}  // namespace detail

template <detail::real_operands A>
auto argmin(const A& input, const arg_options& options = {}) {
  return detail::typed<A>(detail::arg_reduce("argmin", detail::to_node(input), detail::reduce_kind::minimum, options));
}

template <detail::real_operands A>
auto argmax(const A& input, const arg_options& options = {}) {
  return detail::typed<A>(detail::arg_reduce("argmax", detail::to_node(input), detail::reduce_kind::maximum, options));
}

/// `select_min_k(input, k, options)` gives the `k` least values along the axis, from the least, and where they are.
/// The axis gets the extent `k`, which must not exceed its own. `.keep_dims` is an error.
inline constexpr detail::select_function<detail::reduce_kind::minimum> select_min_k;
inline constexpr detail::select_function<detail::reduce_kind::maximum> select_max_k;

}  // namespace quartet

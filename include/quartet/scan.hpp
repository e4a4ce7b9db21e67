// Running totals, and the elements that a mask selects. They are function objects, so that argument-dependent lookup
// cannot confuse them with a client's own.
#pragma once

#include <quartet/reduce.hpp>

namespace quartet {
namespace detail {

QUARTET_API tensor scan(const char* name, const node_ptr& input, const reduce_op& op, const scan_options& options);
QUARTET_API tensor find_indices(const node_ptr& mask);
QUARTET_API tensor extract_elements(const node_ptr& mask, const node_ptr& input);

struct cumsum_function {
  template <array_like A>
  auto operator()(const A& input, const scan_options& options = {}) const {
    constexpr dtype type = get_sum_type(value_dtype<A>);
    return array<element_of<type>>(scan("cumsum", to_node(input), {reduce_kind::sum, type}, options));
  }
};

struct scan_function {
  template <array_like A, class R>
  auto operator()(const A& input, const R& op, const scan_options& options = {}) const {
    const auto typed_op = detail::to_reduce_op<value_dtype<A>>(op);
    return array<typename decltype(typed_op)::result_type>(
        scan("inclusive_scan", to_node(input), typed_op.untyped, options));
  }
};

struct argwhere_function {
  template <array_like M>
  auto operator()(const M& mask) const {
    return array<std::int64_t>(find_indices(to_node(mask)));
  }
};

struct extract_function {
  template <array_like M, array_like A>
  auto operator()(const M& mask, const A& input) const {
    return array<typename A::value_type>(extract_elements(to_node(mask), to_node(input)));
  }
};

}  // namespace detail

/// The sum of each element and those before it along `.axis`, with the type and the error bound of `sum`.
inline constexpr detail::cumsum_function cumsum;

/// The same with anything that `reduce` takes. Here the function need not be commutative.
inline constexpr detail::scan_function inclusive_scan;

/// The indices of the elements that are not zero, in row-major order: `(count, rank)`. It waits for the count.
inline constexpr detail::argwhere_function argwhere;

/// `extract(mask, input)` gives the elements of `input` where `mask` is not zero, in row-major order. The two have
/// equally many elements. It waits for the count.
inline constexpr detail::extract_function extract;

}  // namespace quartet

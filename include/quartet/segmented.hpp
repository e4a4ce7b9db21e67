// Reductions over ragged segments of a one-dimensional array or expression.
//
// Segment `i` is `[offsets[i], offsets[i + 1])`. The time follows the number of values plus segments, however the
// lengths fall. An offset that falls, is negative or passes the end is thrown as a `range_error` when the result is
// read.
#pragma once

#include <quartet/argmin.hpp>
#include <quartet/reduce.hpp>

namespace quartet {

/// Indices count from the start of the segment. A segment that is empty, or all skipped, gives index -1 and NaN or
/// the integer identity. Ties and NaN are as in `argmin`.
template <detail::real_operands A, detail::integer_operands O>
auto segmented_argmin(const A& input, const O& offsets, const segment_options& options = {}) {
  return detail::typed<A>(detail::segmented_arg_reduce(
      "segmented_argmin", detail::to_node(input), detail::to_node(offsets), detail::reduce_kind::minimum, options));
}

template <detail::real_operands A, detail::integer_operands O>
auto segmented_argmax(const A& input, const O& offsets, const segment_options& options = {}) {
  return detail::typed<A>(detail::segmented_arg_reduce(
      "segmented_argmax", detail::to_node(input), detail::to_node(offsets), detail::reduce_kind::maximum, options));
}

/// Types and accuracy are those of `sum`. An empty segment gives 0.
template <array_like A, detail::integer_operands O>
auto segmented_sum(const A& input, const O& offsets, const segment_options& options = {}) {
  constexpr auto type = get_sum_type(detail::value_dtype<A>);
  return array<detail::element_of<type>>(detail::segmented_reduce(
      "segmented_sum", detail::to_node(input), detail::to_node(offsets), {detail::reduce_kind::sum, type}, options));
}

/// An empty segment gives the reducer's identity.
template <array_like A, detail::integer_operands O, element T>
array<T> segmented_reduce(const A& input, const O& offsets, const reducer<T>& op, const segment_options& options = {}) {
  return array<T>(detail::segmented_reduce("segmented_reduce", detail::to_node(input), detail::to_node(offsets),
                                           op.untyped(), options));
}

}  // namespace quartet

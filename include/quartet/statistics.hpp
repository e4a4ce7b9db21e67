// Reductions beyond those of reduce.hpp, with the same options. They are function objects, so that argument-dependent
// lookup cannot confuse them with a client's own.
#pragma once

#include <quartet/reduce.hpp>

namespace quartet {
namespace detail {

QUARTET_API tensor compute_variance(const char* name, const node_ptr& input, bool takes_root,
                                    const reduce_options& options);
QUARTET_API tensor compute_logsumexp(const node_ptr& input, const reduce_options& options);
QUARTET_API tensor compute_softmax(const node_ptr& input, const reduce_options& options);
QUARTET_API tensor reduce_logically(const node_ptr& input, bool requires_all, const reduce_options& options);

/// Adds the overload that takes a plain list of axes.
template <class Reduce>
struct reduction_object {
  template <array_like A>
  requires std::invocable<Reduce, const A&, const reduce_options&>
  auto operator()(const A& input, const reduce_options& options = {}) const { return Reduce{}(input, options); }

  template <array_like A>
  requires std::invocable<Reduce, const A&, const reduce_options&>
  auto operator()(const A& input, const axis_list& axes) const {
    return Reduce{}(input, reduce_options{.axes = axes.values});
  }
};

template <array_like A>
using real_array = array<element_of<get_real_type(value_dtype<A>)>>;

template <bool TakesRoot>
struct variance_function {
  template <array_like A>
  auto operator()(const A& input, const reduce_options& options) const {
    return real_array<A>(compute_variance(TakesRoot ? "stddev" : "var", to_node(input), TakesRoot, options));
  }
};

template <tensor (*Compute)(const node_ptr&, const reduce_options&)>
struct real_function {
  template <real_operands A>
  auto operator()(const A& input, const reduce_options& options) const {
    return real_array<A>(Compute(to_node(input), options));
  }
};

template <bool RequiresAll>
struct logical_function {
  template <array_like A>
  auto operator()(const A& input, const reduce_options& options) const {
    return array<bool>(reduce_logically(to_node(input), RequiresAll, options));
  }
};

}  // namespace detail

/// The mean squared distance from the mean, in one pass that is as accurate as two, and its square root. `.ddof`
/// is subtracted from the count. The result is real, and that of integers is `float`.
inline constexpr detail::reduction_object<detail::variance_function<false>> var;
inline constexpr detail::reduction_object<detail::variance_function<true>> stddev;

/// `log(sum(exp(x)))`, without overflow. That of nothing is minus infinity.
inline constexpr detail::reduction_object<detail::real_function<detail::compute_logsumexp>> logsumexp;

/// `exp(x) / sum(exp(x))` over `.axes`, without overflow. It has the input's shape, so `.keep_dims` is an error.
inline constexpr detail::reduction_object<detail::real_function<detail::compute_softmax>> softmax;

/// Whether any element, or each, is not zero. NaN is not zero, unless it is skipped.
inline constexpr detail::reduction_object<detail::logical_function<false>> any;
inline constexpr detail::reduction_object<detail::logical_function<true>> all;

}  // namespace quartet

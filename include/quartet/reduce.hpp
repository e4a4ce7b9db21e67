// Reductions over any axes of an array or expression, which is fused and never stored.
//
// A floating sum is off by at most (128 + log2 n) * epsilon * sum |x|. Every result repeats bit for bit for one
// device, tuning and layout. With `.out`, the result is written there; it may overlap the input.
#pragma once

#include <quartet/detail/config.hpp>

#include <boost/compute/function.hpp>  // the next header needs it
#include <boost/compute/functional/operator.hpp>
#include <quartet/detail/reduce.hpp>
#include <quartet/map.hpp>

namespace quartet {

/// An associative and commutative function of two values, and its identity.
template <element T>
class reducer {
 public:
  using result_type = T;

  template <class F>
  reducer(const F& combine, std::type_identity_t<T> identity)
      : op_{detail::reduce_kind::custom, type, detail::to_function<type, type>(combine).untyped,
            detail::scalar(identity)} {}

  const detail::reduce_op& untyped() const { return op_; }

 private:
  static constexpr auto type = detail::dtype_of<T>;
  detail::reduce_op op_;
};

template <class F, element I>
requires element<typename F::result_type> reducer(F, I)
->reducer<typename F::result_type>;

template <class F, element I>
requires(!requires { typename F::result_type; }) reducer(F, I)
->reducer<I>;

namespace detail {

template <element T>
struct typed_reduce_op {
  using result_type = T;
  reduce_op untyped;
};

template <dtype Input, element T>
typed_reduce_op<T> to_reduce_op(const reducer<T>& op) {
  return {op.untyped()};
}

// These two have a known identity, and a sum has its error bound.
template <dtype Input, element T>
typed_reduce_op<T> to_reduce_op(const boost::compute::plus<T>& /*op*/) {
  return {{reduce_kind::sum, dtype_of<T>}};
}

template <dtype Input, element T>
typed_reduce_op<T> to_reduce_op(const boost::compute::multiplies<T>& /*op*/) {
  return {{reduce_kind::product, dtype_of<T>}};
}

template <dtype Input, class F>
auto to_reduce_op(const F& op) {
  using T = typename decltype(to_function<Input, Input>(op))::result_type;
  return typed_reduce_op<T>{{reduce_kind::custom, dtype_of<T>, to_function<dtype_of<T>, dtype_of<T>>(op).untyped}};
}

template <dtype Result, array_like A>
auto reduce_as(const char* name, reduce_kind kind, const A& input, const reduce_options& options) {
  return array<element_of<Result>>(reduce(name, to_node(input), {kind, Result}, options));
}

}  // namespace detail

/// Sums and products of integers are 64-bit.
template <array_like A>
auto sum(const A& input, const reduce_options& options = {}) {
  return detail::reduce_as<get_sum_type(detail::value_dtype<A>)>("sum", detail::reduce_kind::sum, input, options);
}

template <array_like A>
auto prod(const A& input, const reduce_options& options = {}) {
  return detail::reduce_as<get_sum_type(detail::value_dtype<A>)>("prod", detail::reduce_kind::product, input, options);
}

/// The mean of integers is `float`, and that of nothing is NaN.
template <array_like A>
auto mean(const A& input, const reduce_options& options = {}) {
  return detail::reduce_as<get_floating_type(detail::value_dtype<A>)>("mean", detail::reduce_kind::mean, input,
                                                                      options);
}

/// NaN spreads unless skipped. An empty axis is an error.
template <detail::real_operands A>
auto min(const A& input, const reduce_options& options = {}) {
  return detail::reduce_as<detail::value_dtype<A>>("min", detail::reduce_kind::minimum, input, options);
}

template <detail::real_operands A>
auto max(const A& input, const reduce_options& options = {}) {
  return detail::reduce_as<detail::value_dtype<A>>("max", detail::reduce_kind::maximum, input, options);
}

/// Reduces with a `reducer`, in its type. A bare function of two values works too, but not on an empty axis.
template <array_like A, class R>
auto reduce(const A& input, const R& op, const reduce_options& options = {}) {
  const auto reduce_op = detail::to_reduce_op<detail::value_dtype<A>>(op);
  return array<typename decltype(reduce_op)::result_type>(
      detail::reduce("reduce", detail::to_node(input), reduce_op.untyped, options));
}

/// `reduce(map(transform, input), op, options)`.
template <array_like A, class F, class R>
auto transform_reduce(const A& input, const F& transform, const R& op, const reduce_options& options = {}) {
  return quartet::reduce(quartet::map(transform, input), op, options);
}

/// In place of the options, a plain list is the axes.
// clang-format off
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(sum, quartet::sum, (const A& input), input)
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(prod, quartet::prod, (const A& input), input)
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(mean, quartet::mean, (const A& input), input)
template <detail::real_operands A>
QUARTET_AXIS_LIST_OVERLOAD(min, quartet::min, (const A& input), input)
template <detail::real_operands A>
QUARTET_AXIS_LIST_OVERLOAD(max, quartet::max, (const A& input), input)
template <array_like A, class R>
QUARTET_AXIS_LIST_OVERLOAD(reduce, quartet::reduce, (const A& input, const R& op), input, op)
template <array_like A, class F, class R>
QUARTET_AXIS_LIST_OVERLOAD(transform_reduce, quartet::transform_reduce, (const A& input, const F& f, const R& op), input, f, op)
// clang-format on

}  // namespace quartet

#pragma once

#include <quartet/array.hpp>
#include <quartet/detail/operators.hpp>
#include <quartet/detail/options.hpp>
#include <vector>

namespace quartet {

/// A lazy element-wise computation, fused into whatever operation consumes it. It keeps its operands alive.
/// Using it after quartet has written to any of their elements is an error.
template <element T>
class expression {
 public:
  using value_type = T;

  /// A placeholder to assign an expression to. Any operation on it is an error.
  expression() = default;
  expression(const array<T>& values) : node_(detail::to_node(values)) {}
  explicit expression(detail::node_ptr untyped) : node_(std::move(untyped)) {}

  /// A mask as bytes of 0 and 1.
  template <array_like A>
  requires std::same_as<T, std::uint8_t> && std::same_as<typename A::value_type, bool> expression(const A& mask)
      : node_(detail::make_cast_node(detail::to_node(mask), detail::dtype::u8)) {}

  const dims& shape() const { return detail::get_shape(node_); }
  std::size_t size() const { return static_cast<std::size_t>(detail::count_elements(shape())); }

  std::vector<detail::stored_type<T>> to_vector() const { return array<T>(detail::evaluate(node_)).to_vector(); }
  T item() const { return array<T>(detail::evaluate(node_)).item(); }

  template <detail::target_range<T> R>
  void copy_to(R&& range) const {
    array<T>(detail::evaluate(node_)).copy_to(range);
  }
  template <detail::host_type_of<T> H>
  void copy_to(H* first, const dims& strides) const {
    array<T>(detail::evaluate(node_)).copy_to(first, strides);
  }

  /// The views of `array`, as expressions. Any expression can be reshaped.
  expression transpose() const { return expression(detail::transpose(node_)); }
  expression transpose(const dims& axes) const { return expression(detail::transpose(node_, axes)); }
  expression reshape(const dims& shape) const { return expression(detail::reshape(node_, shape)); }
  expression slice(std::int64_t axis, std::optional<std::int64_t> start, std::optional<std::int64_t> stop,
                   std::int64_t step = 1) const {
    return expression(detail::slice(node_, axis, start, stop, step));
  }
  expression sliding_window_view(const dims& window, const dims& steps = {}) const {
    return expression(detail::sliding_window_view(node_, window, steps));
  }

  const detail::node_ptr& untyped() const { return node_; }

 private:
  detail::node_ptr node_;
};

/// An array, an expression or a scalar. Operands broadcast as in NumPy.
template <class A>
concept operand = array_like<A> || element<A>;

namespace detail {

template <dtype D>
using expression_of = expression<element_of<D>>;

template <element T>
node_ptr to_node(T value) {
  return make_scalar_node(scalar(value));
}

template <operand A>
inline constexpr operand_type operand_type_of = [] {
  if constexpr (array_like<A>)
    return operand_type{value_dtype<A>};
  else
    return operand_type{dtype_of<A>, true};
}();

template <operand... A>
inline constexpr dtype arithmetic_dtype = get_arithmetic_type({operand_type_of<A>...});

template <operand... A>
inline constexpr dtype selection_dtype = get_selection_type(operand_type_of<A>...);

template <dtype Result, dtype Inputs = Result, operand... A>
expression_of<Result> apply(const char* name, const A&... inputs) {
  return expression_of<Result>(apply_operator(name, Result, Inputs, {to_node(inputs)...}));
}

/// `function` is one of detail/operators.hpp that takes a type and its operands.
template <dtype Result, class F, operand... A>
expression_of<Result> invoke_as(F function, const A&... inputs) {
  return expression_of<Result>(function(Result, to_node(inputs)...));
}

template <class... A>
concept operands = (operand<A> && ...) && (array_like<A> || ...);

template <class... A>
concept real_operands = operands<A...> && !is_complex(arithmetic_dtype<A...>);

template <class... A>
concept integer_operands = operands<A...> && is_integer(arithmetic_dtype<A...>);

}  // namespace detail

/// Computes `input` into a new row-major array.
template <array_like A>
auto evaluate(const A& input) {
  return array<typename A::value_type>(detail::evaluate(detail::to_node(input)));
}

/// Each element's index along `axis`, generated and never stored.
template <element T>
expression<T> iota(const context& ctx, const dims& shape, std::int64_t axis) {
  return expression<T>(detail::make_iota_node(ctx.untyped(), detail::dtype_of<T>, shape, axis));
}

/// 0, 1, …, count - 1.
template <element T>
expression<T> iota(const context& ctx, std::int64_t count) {
  return quartet::iota<T>(ctx, {count}, 0);
}

/// Integers wrap. Floating values truncate and saturate, NaN giving 0. Complex values lose their imaginary part.
/// Any value but zero gives `true`.
template <element T, array_like A>
expression<T> cast(const A& input) {
  return expression<T>(detail::make_cast_node(detail::to_node(input), detail::dtype_of<T>));
}

/// `yes` where `condition` is not zero, else `no`. Both are computed.
template <class C, class A, class B>
requires detail::operands<C, A, B>
auto where(const C& condition, const A& yes, const B& no) {
  return detail::invoke_as<detail::selection_dtype<A, B>>(detail::select_where, condition, yes, no);
}

struct lazy_sum_options {
  detail::flag keep_dims = false;
};

/// The sum along `axis` as an expression: each element of the consumer loops over that axis, so keep it short.
template <array_like A>
auto lazy_sum(const A& input, std::int64_t axis, const lazy_sum_options& options = {}) {
  constexpr auto type = detail::get_sum_type(detail::value_dtype<A>);
  return detail::expression_of<type>(
      detail::make_lazy_sum_node(detail::make_cast_node(detail::to_node(input), type), axis, options.keep_dims));
}

}  // namespace quartet

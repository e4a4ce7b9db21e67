#pragma once

#include <quartet/detail/compute_function.hpp>
#include <quartet/expression.hpp>
#include <string_view>

namespace quartet {

/// A function in OpenCL C that returns `T`. `parameters` are comma-separated names, which take the types of the
/// operands; a complex one is a `float2` or `double2`. `body` is an expression, or statements with `return`.
/// The returned value is converted as by `cast<T>`. The formula compiles when first used, and a mistake in it is
/// thrown then as a `build_error`. So is an operator that OpenCL C would apply to each part of a complex value, where
/// complex arithmetic differs.
template <element T>
class formula {
 public:
  using result_type = T;

  formula(std::string_view parameters, std::string_view body)
      : function_(detail::make_formula(detail::dtype_of<T>, parameters, body)) {}

  const detail::function_ptr& untyped() const { return function_; }

 private:
  detail::function_ptr function_;
};

/// What `whole` returns.
struct lookup_table {
  detail::node_ptr untyped;
};

/// Hands a formula all of `table` instead of one element. The formula calls the parameter with one integer for each
/// axis, as in `lut(i)`. An index out of range is thrown as a `range_error` when the result is read.
template <array_like A>
lookup_table whole(const A& table) {
  return {detail::make_table_node(detail::to_node(table))};
}

namespace detail {

template <class A>
concept argument = operand<A> || std::same_as<A, lookup_table>;

template <argument A>
inline constexpr operand_type argument_type_of = [] {
  if constexpr (operand<A>) return operand_type_of<A>;
  return operand_type{dtype::u8};
}();

/// The type of `A` as a Boost.Compute lambda sees it, which decides the type of its result.
template <argument A, argument... All>
inline constexpr dtype argument_dtype = [] {
  dtype precision = dtype::f32;
  for (const auto& [type, is_scalar] : {argument_type_of<All>...})
    if (!is_scalar && is_double(type)) precision = dtype::f64;
  const operand_type own = argument_type_of<A>;
  return own.is_scalar ? get_scalar_type(own.type, precision) : own.type;
}();

inline const node_ptr& to_node(const lookup_table& table) { return table.untyped; }

template <element T>
struct typed_function {
  using result_type = T;
  function_ptr untyped;
};

/// `callee` as a function of arguments of these types.
template <dtype... Arguments, element T>
typed_function<T> to_function(const formula<T>& callee) {
  return {callee.untyped()};
}

template <dtype... Arguments, compute_function<Arguments...> F>
auto to_function(const F& callee) {
  return typed_function<compute_result<F, Arguments...>>{translate<Arguments...>(callee)};
}

template <dtype... Arguments, class F>
requires(!declares_result<F>) typed_function<float> to_function(const F& /*callee*/) {
  static_assert(
      declares_result<F>,
      "a C++ lambda or function cannot run on an OpenCL device. Write the operators on the arrays themselves, "
      "as in x * 2 + 1, or pass a formula, as in quartet::formula<float>(\"x\", \"x * 2 + 1\")");
  return {};
}

}  // namespace detail

/// `function` of each element of the broadcast `inputs`, which are arrays, expressions, scalars or `whole` tables.
/// `function` is a `formula`, or a Boost.Compute built-in, lambda, function or closure.
template <class F, detail::argument... A>
requires(array_like<A> || ...) auto map(const F& function, const A&... inputs) {
  const auto callee = detail::to_function<detail::argument_dtype<A, A...>...>(function);
  return expression<typename decltype(callee)::result_type>(
      detail::make_call_node(callee.untyped, {detail::to_node(inputs)...}));
}

}  // namespace quartet

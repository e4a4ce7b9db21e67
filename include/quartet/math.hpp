// OpenCL's math functions on arrays, expressions and scalars, with OpenCL's error bounds.
// Those whose result for integers is an integer compute it exactly. The others take integers as `float`.
// For a built-in that is missing here, use a `formula`.
#pragma once

#include <quartet/operators.hpp>

namespace quartet {

namespace detail {

template <class... A>
inline constexpr dtype math_dtype = get_floating_type(arithmetic_dtype<A...>);

/// For integer functions that NumPy computes in `double`, where 32 bits would wrap.
template <class... A>
inline constexpr dtype wide_dtype = arithmetic_dtype<A...> == dtype::u64 ? dtype::u64 : dtype::i64;

template <class... A>
auto builtin(const char* name, const A&... inputs) {
  return expression_of<math_dtype<A...>>(apply_builtin(name, math_dtype<A...>, {to_node(inputs)...}));
}

template <dtype D, class A, class B, class C>
auto multiply_add(const A& a, const B& b, const C& c) {
  return apply<D>("add", apply<D>("multiply", a, b), c);
}

}  // namespace detail

// clang-format off
#define QUARTET_BUILTIN(name, arity, accepts)               \
  template <class... A>                                     \
  requires(sizeof...(A) == (arity) && detail::accepts<A...>) \
  auto name(const A&... inputs) { return detail::builtin(#name, inputs...); }
#define QUARTET_REAL_1(name) QUARTET_BUILTIN(name, 1, real_operands)
#define QUARTET_REAL_2(name) QUARTET_BUILTIN(name, 2, real_operands)
// The last argument is the result for integers.
#define QUARTET_EXACT(name, arity, ...)                            \
  template <class... A>                                            \
  requires(sizeof...(A) == (arity) && detail::real_operands<A...>) \
  auto name(const A&... inputs) {                                  \
    using namespace detail;                                        \
    if constexpr (integer_operands<A...>) return __VA_ARGS__;      \
    else return builtin(#name, inputs...);                         \
  }
#define QUARTET_ROUNDING(name) QUARTET_EXACT(name, 1, (expression<typename A::value_type>(inputs), ...))

// These three take complex operands too.
QUARTET_BUILTIN(exp, 1, operands) QUARTET_BUILTIN(log, 1, operands) QUARTET_BUILTIN(sqrt, 1, operands)

QUARTET_REAL_1(sin) QUARTET_REAL_1(sinh) QUARTET_REAL_1(sinpi) QUARTET_REAL_1(asin) QUARTET_REAL_1(asinh)
QUARTET_REAL_1(cos) QUARTET_REAL_1(cosh) QUARTET_REAL_1(cospi) QUARTET_REAL_1(acos) QUARTET_REAL_1(acosh)
QUARTET_REAL_1(tan) QUARTET_REAL_1(tanh) QUARTET_REAL_1(tanpi) QUARTET_REAL_1(atan) QUARTET_REAL_1(atanh)
QUARTET_REAL_1(asinpi) QUARTET_REAL_1(acospi) QUARTET_REAL_1(atanpi) QUARTET_REAL_1(degrees) QUARTET_REAL_1(radians)
QUARTET_REAL_1(exp2) QUARTET_REAL_1(exp10) QUARTET_REAL_1(expm1) QUARTET_REAL_1(cbrt) QUARTET_REAL_1(rsqrt)
QUARTET_REAL_1(log2) QUARTET_REAL_1(log10) QUARTET_REAL_1(log1p) QUARTET_REAL_1(logb)
QUARTET_REAL_1(erf) QUARTET_REAL_1(erfc) QUARTET_REAL_1(lgamma) QUARTET_REAL_1(tgamma)
QUARTET_REAL_2(atan2) QUARTET_REAL_2(atan2pi) QUARTET_REAL_2(hypot) QUARTET_REAL_2(powr) QUARTET_REAL_2(nextafter)

QUARTET_ROUNDING(ceil) QUARTET_ROUNDING(floor) QUARTET_ROUNDING(trunc) QUARTET_ROUNDING(rint) QUARTET_ROUNDING(round)
// A negative integer exponent is an `argument_error` in a scalar, and a `range_error` in an array.
QUARTET_EXACT(pow, 2, invoke_as<arithmetic_dtype<A...>>(apply_integer_pow, inputs...))
QUARTET_EXACT(fmin, 2, invoke_as<selection_dtype<A...>>(select_minimum, inputs...))
QUARTET_EXACT(fmax, 2, invoke_as<selection_dtype<A...>>(select_maximum, inputs...))
QUARTET_EXACT(minmag, 2, invoke_as<selection_dtype<A...>>(select_integer_minmag, inputs...))
QUARTET_EXACT(maxmag, 2, invoke_as<selection_dtype<A...>>(select_integer_maxmag, inputs...))
QUARTET_EXACT(fmod, 2, invoke_as<arithmetic_dtype<A...>>(apply_modulo, inputs...))
QUARTET_EXACT(remainder, 2, invoke_as<dtype::i64>(apply_integer_remainder, inputs...))
QUARTET_EXACT(copysign, 2, invoke_as<dtype::i64>(apply_integer_copysign, inputs...))
QUARTET_EXACT(fdim, 2, invoke_as<wide_dtype<A...>>(apply_integer_fdim, inputs...))
QUARTET_EXACT(fabs, 1, detail::apply<wide_dtype<A...>>("abs", inputs...))
QUARTET_EXACT(fma, 3, multiply_add<wide_dtype<A...>>(inputs...))
QUARTET_EXACT(mad, 3, multiply_add<wide_dtype<A...>>(inputs...))
#undef QUARTET_ROUNDING
#undef QUARTET_EXACT
#undef QUARTET_REAL_1
#undef QUARTET_REAL_2
#undef QUARTET_BUILTIN

/// NumPy's `mod`, whose result has the divisor's sign, and its `//`. An integer divisor of 0 gives 0.
inline constexpr auto mod = []<class A, class B>(const A& a, const B& b) requires detail::real_operands<A, B> {
  return detail::invoke_as<detail::arithmetic_dtype<A, B>>(detail::apply_mod, a, b);
};
inline constexpr auto floor_divide = []<class A, class B>(const A& a, const B& b) requires detail::real_operands<A, B> {
  return detail::invoke_as<detail::arithmetic_dtype<A, B>>(detail::apply_floor_divide, a, b);
};

/// The lesser and the greater of two operands. NaN spreads, where `fmin` and `fmax` skip it.
template <class A, class B>
requires detail::real_operands<A, B>
auto minimum(const A& a, const B& b) {
  return detail::invoke_as<detail::selection_dtype<A, B>>(detail::select_minimum, a, b);
}

template <class A, class B>
requires detail::real_operands<A, B>
auto maximum(const A& a, const B& b) {
  return detail::invoke_as<detail::selection_dtype<A, B>>(detail::select_maximum, a, b);
}
// clang-format on

template <array_like A, class Low, class High>
requires detail::real_operands<A, Low, High>
auto clamp(const A& a, const Low& low, const High& high) { return quartet::minimum(quartet::maximum(a, low), high); }

/// -1, 0 or 1; NaN stays.
template <detail::real_operands A>
auto sign(const A& a) {
  return detail::apply<detail::value_dtype<A>>("sign", a);
}

template <array_like A>
auto abs(const A& a) {
  constexpr auto type = detail::arithmetic_dtype<A>;
  return detail::apply < is_complex(type) ? get_real_type(type) : type, type > ("abs", a);
}

template <array_like A>
auto isnan(const A& a) {
  return detail::apply<detail::dtype::boolean, detail::value_dtype<A>>("isnan", a);
}

template <array_like A>
auto isinf(const A& a) {
  return detail::apply<detail::dtype::boolean, detail::value_dtype<A>>("isinf", a);
}

template <array_like A>
auto isfinite(const A& a) {
  return detail::apply<detail::dtype::boolean, detail::value_dtype<A>>("isfinite", a);
}

template <detail::real_operands A>
auto signbit(const A& a) {
  return detail::apply<detail::dtype::boolean, detail::math_dtype<A>>("signbit", a);
}

/// The complex number with these parts.
template <class A, class B>
requires detail::real_operands<A, B>
auto complex(const A& re, const B& im) {
  constexpr auto type = detail::math_dtype<A, B>;
  return detail::apply<get_complex_type(type), type>("complex", re, im);
}

template <array_like A>
auto real(const A& a) {
  constexpr auto type = detail::value_dtype<A>;
  return quartet::cast<detail::element_of<is_complex(type) ? get_real_type(type) : type>>(a);
}

template <array_like A>
auto imag(const A& a) {
  constexpr auto type = detail::value_dtype<A>;
  return detail::apply < is_complex(type) ? get_real_type(type) : type, type > ("imag", a);
}

template <array_like A>
auto conj(const A& a) {
  return detail::apply<detail::value_dtype<A>>("conj", a);
}

/// The squared magnitude, without a square root.
inline constexpr auto abs2 = []<array_like A>(const A& a) {
  if constexpr (is_complex(detail::value_dtype<A>))
    return quartet::real(a) * quartet::real(a) + quartet::imag(a) * quartet::imag(a);
  else
    return a * a;
};

/// The phase angle.
template <array_like A>
auto arg(const A& a) {
  return quartet::atan2(quartet::imag(a), quartet::real(a));
}

}  // namespace quartet

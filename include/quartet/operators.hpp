// C++'s operators on arrays, expressions and scalars. docs/arrays.md gives the types of their results.
//
// Integers wrap; their division truncates, and gives 0 for a zero divisor. A shift by the type's width or more, or by a
// negative count, shifts everything out. Comparisons go by value, whatever the types. They and logic give `bool`.
#pragma once

#include <functional>
#include <quartet/expression.hpp>

namespace quartet {

// clang-format off
#define QUARTET_OPERATOR(symbol, accepts, ...) \
  template <class A, class B>                  \
  requires detail::accepts<A, B>               \
  auto operator symbol(const A& a, const B& b) { using namespace detail; return __VA_ARGS__; }
#define QUARTET_BITWISE(symbol, name)                                                                   \
  QUARTET_OPERATOR(symbol, integer_operands,                                                            \
                   invoke_as<get_bitwise_type(operand_type_of<A>, operand_type_of<B>)>(                 \
                       std::bind_front(apply_bitwise, name), a, b))
// As in C++, the count has no part in a shift's type.
#define QUARTET_SHIFT(symbol, name) \
  QUARTET_OPERATOR(symbol, integer_operands, invoke_as<arithmetic_dtype<A>>(std::bind_front(apply_shift, name), a, b))
#define QUARTET_COMPARISON(symbol, accepts, kind) \
  QUARTET_OPERATOR(symbol, accepts, expression<bool>(compare(comparison::kind, to_node(a), to_node(b))))
#define QUARTET_LOGIC(symbol, name) \
  QUARTET_OPERATOR(symbol, operands, \
                   expression<bool>(apply_bitwise(name, dtype::boolean, to_mask(to_node(a)), to_mask(to_node(b)))))

QUARTET_OPERATOR(+, operands, detail::apply<arithmetic_dtype<A, B>>("add", a, b))
QUARTET_OPERATOR(-, operands, detail::apply<arithmetic_dtype<A, B>>("subtract", a, b))
QUARTET_OPERATOR(*, operands, detail::apply<get_product_type(operand_type_of<A>, operand_type_of<B>)>("multiply", a, b))
QUARTET_OPERATOR(/, operands, invoke_as<arithmetic_dtype<A, B>>(apply_divide, a, b))
QUARTET_OPERATOR(%, integer_operands, invoke_as<arithmetic_dtype<A, B>>(apply_modulo, a, b))
QUARTET_BITWISE(&, "bit_and")
QUARTET_BITWISE(|, "bit_or")
QUARTET_BITWISE(^, "bit_xor")
QUARTET_SHIFT(<<, "shift_left")
QUARTET_SHIFT(>>, "shift_right")
QUARTET_COMPARISON(==, operands, equal)
QUARTET_COMPARISON(!=, operands, not_equal)
QUARTET_COMPARISON(<, real_operands, less)
QUARTET_COMPARISON(<=, real_operands, less_equal)
QUARTET_COMPARISON(>, real_operands, greater)
QUARTET_COMPARISON(>=, real_operands, greater_equal)
QUARTET_LOGIC(&&, "bit_and")
QUARTET_LOGIC(||, "bit_or")

// `x += e` assigns `x + e` to `x`, converted as in NumPy: integers wrap, and floating into integer is an error.
#define QUARTET_COMPOUND(compound, symbol)                                                     \
  template <element T, operand B>                                                              \
  requires requires(const array<T>& a, const B& b) { a symbol b; }                             \
  const array<T>& operator compound(const array<T>& target, const B& b) {                      \
    detail::assign_same_kind(#compound, target.untyped(), (target symbol b).untyped());        \
    return target;                                                                             \
  }

QUARTET_COMPOUND(+=, +) QUARTET_COMPOUND(-=, -) QUARTET_COMPOUND(*=, *) QUARTET_COMPOUND(/=, /) QUARTET_COMPOUND(%=, %)
QUARTET_COMPOUND(&=, &) QUARTET_COMPOUND(|=, |) QUARTET_COMPOUND(^=, ^) QUARTET_COMPOUND(<<=, <<) QUARTET_COMPOUND(>>=, >>)

#undef QUARTET_COMPOUND
#undef QUARTET_LOGIC
#undef QUARTET_COMPARISON
#undef QUARTET_SHIFT
#undef QUARTET_BITWISE
#undef QUARTET_OPERATOR

template <array_like A>
auto operator!(const A& a) { return a == 0; }

template <array_like A>
auto operator+(const A& a) { return quartet::cast<detail::element_of<detail::arithmetic_dtype<A>>>(a); }

template <array_like A>
auto operator-(const A& a) { return detail::apply<detail::arithmetic_dtype<A>>("negate", a); }
// clang-format on

/// Of a mask, its negation.
template <detail::integer_operands A>
auto operator~(const A& a) {
  if constexpr (detail::value_dtype<A> == detail::dtype::boolean)
    return !a;
  else
    return detail::apply<detail::arithmetic_dtype<A>>("bit_not", a);
}

}  // namespace quartet

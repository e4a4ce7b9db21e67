// Converts operands for arithmetic and selections, and builds those integer functions that are not single operators.
#include <quartet/detail/operators.hpp>

#include "graph/node.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

namespace {

bool is_scalar(const node_ptr& input) { return get_node(input).kind == node_kind::scalar; }

node_ptr is_negative(const node_ptr& input) { return compare(comparison::less, input, make_scalar_node(scalar(0))); }

node_ptr have_opposite_signs(const node_ptr& a, const node_ptr& b) {
  return apply_bitwise("bit_xor", dtype::boolean, is_negative(a), is_negative(b));
}

// The most negative value wraps to itself, and then converts to its magnitude.
node_ptr get_magnitude(const node_ptr& input) {
  const dtype type = is_unsigned(get_node(input).type) ? dtype::u64 : dtype::i64;
  return make_cast_node(apply_operator("abs", type, type, {input}), dtype::u64);
}

node_ptr negate_where(dtype type, const node_ptr& condition, const node_ptr& input) {
  return select_where(type, condition, apply_operator("negate", type, type, {input}), input);
}

// `uint64` beside a signed array: no type holds both.
bool loses_sign(dtype type, const node_ptr& a, const node_ptr& b) {
  const auto may_wrap = [&](const node_ptr& input) { return !is_scalar(input) && !input->bounds.fits(type); };
  return is_integer(type) && (may_wrap(a) || may_wrap(b));
}

node_ptr select_extreme(bool is_maximum, dtype type, node_ptr a, node_ptr b) {
  const char* name = is_maximum ? "maximum" : "minimum";
  const operation scope(name);
  if (loses_sign(type, a, b))
    return select_where(type, compare(is_maximum ? comparison::greater : comparison::less, a, b), a, b);
  for (node_ptr* input : {&a, &b}) {
    // A limit beyond the type is never selected.
    if (is_scalar(*input) && !try_convert((*input)->value, type) &&
        (to_exact((*input)->value) < exact_number{}) == is_maximum)
      *input = make_scalar_node(saturate((*input)->value, type));
    *input = convert_operand(name, *input, type);
  }
  return make_operator_node(name, type, {a, b}, (is_maximum ? get_maximum : get_minimum)(a->bounds, b->bounds));
}

node_ptr select_by_magnitude(bool is_maximum, dtype type, const node_ptr& a, const node_ptr& b) {
  const operation scope(is_maximum ? "maxmag" : "minmag");
  const node_ptr a_magnitude = get_magnitude(a);
  const node_ptr b_magnitude = get_magnitude(b);
  const node_ptr selects_a = compare(is_maximum ? comparison::greater : comparison::less, a_magnitude, b_magnitude);
  return select_where(type, compare(comparison::equal, a_magnitude, b_magnitude),
                      select_extreme(is_maximum, type, a, b), select_where(type, selects_a, a, b));
}

// Where truncation and flooring give different quotients.
node_ptr is_rounded_up(const node_ptr& a, const node_ptr& b, const node_ptr& remainder) {
  return apply_bitwise("bit_and", dtype::boolean, to_mask(remainder), have_opposite_signs(a, b));
}

}  // namespace

node_ptr convert_operand(const char* name, const node_ptr& input, dtype type) {
  const operation scope(name);
  if (!is_scalar(input) || input->type == type) return make_cast_node(input, type);
  // On the host, so that `x * 0.5` needs no double precision on the device.
  const std::optional<scalar> converted = try_convert(input->value, type);
  if (!converted) fail("the scalar {} is beyond the range of {}; cast the array to a wider type", input->value, type);
  return make_scalar_node(*converted);
}

node_ptr apply_operator(const char* name, dtype result_type, dtype type, std::vector<node_ptr> inputs) {
  for (node_ptr& input : inputs) input = convert_operand(name, input, type);
  return make_operator_node(name, result_type, std::move(inputs));
}

node_ptr apply_builtin(const char* name, dtype type, std::vector<node_ptr> inputs) {
  if (is_complex(type)) return apply_operator(name, type, type, std::move(inputs));
  for (node_ptr& input : inputs) input = convert_operand(name, input, type);
  return make_builtin_node(name, type, std::move(inputs));
}

node_ptr apply_bitwise(const char* name, dtype type, const node_ptr& a, const node_ptr& b) {
  const auto to_bits = [&](const node_ptr& input) {
    const bool is_pattern = is_scalar(input) && is_unsigned(type) && input->bounds.low < exact_number{};
    return is_pattern ? make_cast_node(input, type) : input;
  };
  return apply_operator(name, type, type, {to_bits(a), to_bits(b)});
}

node_ptr apply_shift(const char* name, dtype type, const node_ptr& value, const node_ptr& count) {
  const operation scope(name);
  return make_operator_node(name, type, {convert_operand(name, value, type), make_cast_node(count, dtype::u64)});
}

node_ptr to_mask(const node_ptr& input) {
  if (!is_scalar(input)) return make_cast_node(input, dtype::boolean);
  const bool is_zero = to_exact(input->value).rounded == 0 && to_exact(get_imaginary_part(input->value)).rounded == 0;
  return make_scalar_node(scalar(!is_zero));
}

node_ptr select_where(dtype type, const node_ptr& condition, const node_ptr& if_true, const node_ptr& if_false) {
  const operation scope("where");
  const node_ptr a = convert_operand("where", if_true, type);
  const node_ptr b = convert_operand("where", if_false, type);
  return make_operator_node("where", type, {to_mask(condition), a, b}, get_union(a->bounds, b->bounds));
}

node_ptr select_minimum(dtype type, const node_ptr& a, const node_ptr& b) { return select_extreme(false, type, a, b); }
node_ptr select_maximum(dtype type, const node_ptr& a, const node_ptr& b) { return select_extreme(true, type, a, b); }

node_ptr select_integer_minmag(dtype type, const node_ptr& a, const node_ptr& b) {
  return select_by_magnitude(false, type, a, b);
}

node_ptr select_integer_maxmag(dtype type, const node_ptr& a, const node_ptr& b) {
  return select_by_magnitude(true, type, a, b);
}

node_ptr apply_divide(dtype type, const node_ptr& a, const node_ptr& b) {
  const operation scope("divide");
  if (!loses_sign(type, a, b)) return apply_operator("divide", type, type, {a, b});
  return negate_where(type, have_opposite_signs(a, b), apply_divide(dtype::u64, get_magnitude(a), get_magnitude(b)));
}

node_ptr apply_modulo(dtype type, const node_ptr& a, const node_ptr& b) {
  const operation scope("modulo");
  if (!loses_sign(type, a, b)) return apply_operator("modulo", type, type, {a, b});
  return negate_where(type, is_negative(a), apply_modulo(dtype::u64, get_magnitude(a), get_magnitude(b)));
}

node_ptr apply_floor_divide(dtype type, const node_ptr& a, const node_ptr& b) {
  const operation scope("floor_divide");
  if (!is_integer(type)) return apply_operator("floor_divide", type, type, {a, b});
  return apply_operator("subtract", type, type,
                        {apply_divide(type, a, b), is_rounded_up(a, b, apply_modulo(type, a, b))});
}

node_ptr apply_mod(dtype type, const node_ptr& a, const node_ptr& b) {
  const operation scope("mod");
  if (!is_integer(type)) return apply_operator("mod", type, type, {a, b});
  const node_ptr remainder = apply_modulo(type, a, b);
  return select_where(type, is_rounded_up(a, b, remainder), apply_operator("add", type, type, {remainder, b}),
                      remainder);
}

node_ptr apply_integer_pow(dtype type, const node_ptr& a, const node_ptr& b) {
  const operation scope("pow");
  constexpr const char* message = "pow of integers needs an exponent >= 0; cast the base to float. The exponent is ";
  const bool may_be_negative = get_node(b).bounds.low < exact_number{};
  if (may_be_negative && is_scalar(b)) fail("{}{}", message, b->value);
  const node_ptr exponent = may_be_negative ? make_check_node(message, b, is_negative(b)) : b;
  return make_operator_node("pow", type,
                            {convert_operand("pow", a, type), convert_operand("pow", exponent, dtype::u64)});
}

// The quotient is rounded to the nearest integer, and to the even one in a tie.
node_ptr apply_integer_remainder(dtype type, const node_ptr& a, const node_ptr& b) {
  const operation scope("remainder");
  const auto apply_unsigned = [](const char* name, const node_ptr& x, const node_ptr& y) {
    return apply_operator(name, dtype::u64, dtype::u64, {x, y});
  };
  const node_ptr dividend = get_magnitude(a);
  const node_ptr divisor = get_magnitude(b);
  const node_ptr below = apply_unsigned("modulo", dividend, divisor);
  const node_ptr parity =
      apply_unsigned("bit_and", apply_unsigned("divide", dividend, divisor), make_scalar_node(scalar(1)));
  const node_ptr rounds_up =
      compare(comparison::greater, apply_unsigned("add", below, parity), apply_unsigned("subtract", divisor, below));
  return negate_where(type, is_negative(a),
                      select_where(type, rounds_up, apply_unsigned("subtract", below, divisor), below));
}

node_ptr apply_integer_fdim(dtype type, const node_ptr& a, const node_ptr& b) {
  const operation scope("fdim");
  return select_where(type, compare(comparison::greater, a, b), apply_operator("subtract", type, type, {a, b}),
                      make_scalar_node(scalar(0)));
}

node_ptr apply_integer_copysign(dtype type, const node_ptr& a, const node_ptr& b) {
  const operation scope("copysign");
  return negate_where(type, have_opposite_signs(a, b), a);
}

}  // namespace quartet::detail

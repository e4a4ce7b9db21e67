// The type of every operation's result, for expressions, reductions, formulas and filters. Not part of the interface.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <quartet/element.hpp>

namespace quartet::detail {

/// The real and the complex floating type of the same precision. Integers count as single precision.
constexpr dtype get_real_type(dtype type) { return is_double(type) ? dtype::f64 : dtype::f32; }
constexpr dtype get_complex_type(dtype type) { return is_double(type) ? dtype::c128 : dtype::c64; }
constexpr dtype get_floating_type(dtype type) { return is_integer(type) ? dtype::f32 : type; }

/// Whether `to` is as wide as `from`, by NumPy's "safe" casting rule.
constexpr bool widens(dtype from, dtype to) {
  if (from == to || from == dtype::boolean) return true;
  if (is_integer(to))
    return is_integer(from) && get_size(to) > get_size(from) && (is_unsigned(from) || !is_unsigned(to));
  if (is_complex(from) && !is_complex(to)) return false;
  return is_double(to) || (is_integer(from) ? get_size(from) <= 2 : !is_double(from));
}

/// Of two integer types, the smallest that holds both, or `int64`. Otherwise the wider floating type.
constexpr dtype get_common_type(dtype a, dtype b) {
  if (is_complex(a) || is_complex(b)) return is_double(a) || is_double(b) ? dtype::c128 : dtype::c64;
  const dtype higher = std::max(a, b);
  if (!is_integer(higher) || widens(std::min(a, b), higher)) return higher;
  return higher == dtype::u64 ? dtype::i64 : static_cast<dtype>(static_cast<int>(higher) + 1);
}

/// As in C++, arithmetic is done in at least `int`.
constexpr dtype promote(dtype type) { return std::max(type, dtype::i32); }

struct operand_type {
  dtype type;
  bool is_scalar = false;
};

/// A floating scalar has no precision of its own: it takes that of `array_type`.
constexpr dtype get_scalar_type(dtype scalar_type, dtype array_type) {
  if (is_integer(scalar_type)) return scalar_type;
  return is_complex(scalar_type) ? get_complex_type(array_type) : get_real_type(array_type);
}

/// The type in which arithmetic on these operands is done. Beside an array, an integer scalar has a width but no
/// signedness.
constexpr dtype get_arithmetic_type(std::initializer_list<operand_type> operands) {
  const bool has_array = !std::all_of(operands.begin(), operands.end(), [](operand_type o) { return o.is_scalar; });
  dtype result = dtype::boolean;
  for (const auto& [type, is_scalar] : operands)
    if (!is_scalar || !has_array) result = get_common_type(result, type);
  result = promote(result);
  for (const auto& [type, is_scalar] : operands) {
    if (!is_scalar || !has_array) continue;
    if (!is_integer(type))
      result = get_common_type(result, get_scalar_type(type, result));
    else if (is_integer(result) && get_size(type) > get_size(result))
      result = dtype::i64;
  }
  return result;
}

/// The type of `a * b`: two 16-bit unsigned factors are the one case that overflows C++'s `int`.
constexpr dtype get_product_type(operand_type a, operand_type b) {
  return a.type == dtype::u16 && b.type == dtype::u16 ? dtype::u32 : get_arithmetic_type({a, b});
}

/// The type of `a & b`: masks give a mask.
constexpr dtype get_bitwise_type(operand_type a, operand_type b) {
  return a.type == dtype::boolean && b.type == dtype::boolean ? dtype::boolean : get_arithmetic_type({a, b});
}

/// The type of a selection between two operands: like `?:`, it doesn't widen equal types.
constexpr dtype get_selection_type(operand_type a, operand_type b) {
  const auto as_stored = [](dtype type) { return type == dtype::boolean ? dtype::u8 : type; };
  return as_stored(a.type) == as_stored(b.type) ? std::max(a.type, b.type) : get_arithmetic_type({a, b});
}

/// The type of a sum or product of many elements. A count is signed.
constexpr dtype get_sum_type(dtype type) {
  if (!is_integer(type)) return type;
  return is_unsigned(type) && type != dtype::boolean ? dtype::u64 : dtype::i64;
}

/// The type of a correlation. With a 16-bit factor, a few products already overflow 32 bits.
constexpr dtype get_correlation_type(dtype input, dtype weights) {
  const dtype product = get_product_type({input}, {weights});
  return std::max(get_size(input), get_size(weights)) == 2 ? get_sum_type(product) : product;
}

/// The type in which to compute a result that goes to an output of `output_type`: it has the output's precision.
constexpr dtype get_working_type(dtype result_type, std::optional<dtype> output_type) {
  if (!output_type || !widens(result_type, *output_type)) return result_type;
  return is_complex(*output_type) && !is_complex(result_type) ? get_real_type(*output_type) : *output_type;
}

}  // namespace quartet::detail

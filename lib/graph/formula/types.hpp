// The types that the formula analyser tells apart, and what OpenCL C's operators and built-ins make of them.
#pragma once

#include <bitset>
#include <optional>
#include <quartet/element.hpp>
#include <span>
#include <string_view>

namespace quartet::detail {

/// Those before `splat` are scalars.
enum class value_class : std::uint8_t {
  other,        ///< a floating value, or one of an unknown type
  zero,         ///< a literal, and the one real value that widens to the same complex value
  nonnegative,  ///< an integer that is promoted to `int`
  mask,
  signed_integer,
  unsigned_integer,
  splat,     ///< one real value in both parts of a complex type
  vector,    ///< its components are meant separately
  equality,  ///< the comparison of two complex values, part by part
  complex,
};

/// Bit `i` stands for parameter `i`.
using parameter_set = std::bitset<256>;

struct formula_type {
  value_class kind = value_class::other;
  int indirection_count = 0;
  parameter_set unsigned_scalars{};  ///< the scalar arguments that alone make it unsigned

  bool is(value_class other) const { return kind == other && indirection_count == 0; }
  bool is_nonzero_real() const { return kind <= value_class::splat && kind != value_class::zero; }
};

value_class classify(dtype type);

/// Each throws a `build_error` where OpenCL C's result may differ from that of an expression.
class type_checker {
 public:
  /// Without a complex operand or result, a `float2` is only a vector.
  type_checker(std::string_view description, bool has_complex) : description_(description), has_complex_(has_complex) {}

  /// None if it names no built-in type.
  std::optional<value_class> classify_type_name(std::string_view name) const;

  formula_type apply_unary(std::string_view op, formula_type operand);
  formula_type apply_binary(std::string_view op, const formula_type& a, const formula_type& b);
  formula_type apply_conditional(const formula_type& condition, const formula_type& a, const formula_type& b) const;
  formula_type apply_builtin(std::string_view name, std::span<const formula_type> arguments);
  void check_assignment(const formula_type& target, const formula_type& source) const;

  /// The unsigned scalars that met a signed integer, which C would convert to their type.
  const parameter_set& get_signed_scalars() const { return signed_scalars_; }

  [[noreturn]] void reject(std::string_view reason) const;

 private:
  formula_type apply_complex(std::string_view op, const formula_type& a, const formula_type& b) const;

  std::string_view description_;
  bool has_complex_;
  parameter_set signed_scalars_;
};

}  // namespace quartet::detail

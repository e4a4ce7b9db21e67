// The untyped operators. They convert their operands to `type`, and throw for a scalar beyond its range.
// Not part of the interface.
#pragma once

#include <quartet/detail/node.hpp>

namespace quartet::detail {

QUARTET_API node_ptr convert_operand(const char* name, const node_ptr& input, dtype type);

/// `name` is a literal that names an operator of `operators.cl`, or a built-in of OpenCL C.
QUARTET_API node_ptr apply_operator(const char* name, dtype result_type, dtype type, std::vector<node_ptr> inputs);
QUARTET_API node_ptr apply_builtin(const char* name, dtype type, std::vector<node_ptr> inputs);

/// A negative scalar is a bit pattern here, so an unsigned type takes it too.
QUARTET_API node_ptr apply_bitwise(const char* name, dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr apply_shift(const char* name, dtype type, const node_ptr& value, const node_ptr& count);

enum class comparison { equal, not_equal, less, less_equal, greater, greater_equal };

/// Compares by value. A floating scalar is first rounded to a floating array's precision, as in NumPy.
QUARTET_API node_ptr compare(comparison kind, const node_ptr& a, const node_ptr& b);

/// Whether `input` is not zero.
QUARTET_API node_ptr to_mask(const node_ptr& input);

QUARTET_API node_ptr select_where(dtype type, const node_ptr& condition, const node_ptr& if_true,
                                  const node_ptr& if_false);

/// These use the operands' values, even where `type` cannot hold one of them.
QUARTET_API node_ptr select_minimum(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr select_maximum(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr apply_divide(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr apply_modulo(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr apply_floor_divide(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr apply_mod(dtype type, const node_ptr& a, const node_ptr& b);

/// The integer forms of OpenCL's math functions of the same name.
QUARTET_API node_ptr apply_integer_pow(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr apply_integer_remainder(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr apply_integer_fdim(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr apply_integer_copysign(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr select_integer_minmag(dtype type, const node_ptr& a, const node_ptr& b);
QUARTET_API node_ptr select_integer_maxmag(dtype type, const node_ptr& a, const node_ptr& b);

}  // namespace quartet::detail

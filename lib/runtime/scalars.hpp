// Scalars by value: exact comparison, and conversion that detects overflow.
#pragma once

#include <compare>
#include <optional>

#include "runtime/types.hpp"

namespace quartet::detail {

/// The sum of two doubles, which holds any real element exactly. Rounding is monotonic, so the order is lexicographic.
struct exact_number {
  double rounded = 0;
  double residual = 0;

  friend std::partial_ordering operator<=>(const exact_number&, const exact_number&) = default;
};

/// Of a complex value, that of its real part.
exact_number to_exact(const scalar& value);

/// Of a real value, the value itself and 0.
scalar get_real_part(const scalar& value);
scalar get_imaginary_part(const scalar& value);

/// A value of `type` with no other between it and `value`, which is real. NaN gives the integer 0.
scalar saturate(const scalar& value, dtype type);

/// None if an integer type doesn't hold the value exactly, or a floating type overflows or lacks its imaginary part.
std::optional<scalar> try_convert(const scalar& value, dtype type);

}  // namespace quartet::detail

// What is known of an expression's values beyond their type, so that a selection among values that fit a narrower
// type can be stored in it.
#pragma once

#include "runtime/scalars.hpp"

namespace quartet::detail {

struct value_bounds {
  /// A floating type that holds every value, or any integer type if they are integers from `low` to `high`.
  dtype type{};
  exact_number low;
  exact_number high;

  QUARTET_API static value_bounds from_type(dtype type);
  static value_bounds from_scalar(const scalar& value);

  /// Whether `target` holds every value exactly.
  bool fits_exactly(dtype target) const;

  /// The same, but by NumPy's rule `double` also takes 64-bit integers.
  bool fits(dtype target) const { return fits_exactly(target) || (is_integer(type) && is_double(target)); }
};

/// The bounds of a value that is one of two, and of the lesser and the greater one.
value_bounds get_union(const value_bounds& a, const value_bounds& b);
value_bounds get_minimum(const value_bounds& a, const value_bounds& b);
value_bounds get_maximum(const value_bounds& a, const value_bounds& b);

}  // namespace quartet::detail

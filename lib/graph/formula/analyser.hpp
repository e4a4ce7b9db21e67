// Finds the types in a user's function. It is tolerant of what it cannot parse, which the compiler then reports.
#pragma once

#include "graph/formula/function.hpp"
#include "graph/formula/types.hpp"

namespace quartet::detail {

/// Throws a `build_error` for an operator that may be misread on complex values or masks, and for a table or field
/// with the wrong number of indices. Returns the unsigned scalar arguments that must be passed as signed.
parameter_set analyse_formula(const function& callee, const std::vector<parameter_type>& types);

}  // namespace quartet::detail

// Plans reductions whose rows stay on chip, for work that also needs their elements. Pure.
#pragma once

#include "codegen/epilogue.hpp"
#include "reduce/accumulator.hpp"
#include "runtime/launch/operation_plan.hpp"

namespace quartet::detail {

inline constexpr std::size_t max_row_pass_count = 4;

struct resident_rows {
  /// A bundle: the values for `outputs`, those for `row_outputs`, and then what the passes reduce.
  const program& input;
  dims axes;
  small_vector<accumulator_set, 2> passes;  ///< each may use the results of those before it
  const epilogue& outputs;                  ///< it has no expression
  const epilogue& row_outputs;              ///< likewise, with extent 1 along `axes`
};

/// Returns null, or why a row cannot stay on chip.
const char* try_plan_resident_rows(operation_plan& plan, const resident_rows& rows);

}  // namespace quartet::detail

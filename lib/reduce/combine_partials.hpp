// The kernel that combines partial results, for every operation that has them.
#pragma once

#include "codegen/epilogue.hpp"
#include "reduce/accumulator.hpp"
#include "runtime/launch/operation_plan.hpp"

namespace quartet::detail {

/// A temporary for each field of the results of so many terms.
epilogue add_partials(const operation_plan& plan, const accumulator_set& accumulators, std::int64_t term_count,
                      const dims& shape);

/// The same for each split of the outputs, which are the first `kept_count` axes of `space`. They become its output.
epilogue redirect_to_partials(const operation_plan& plan, const accumulator_set& accumulators, std::int64_t term_count,
                              std::int64_t split_count, std::size_t kept_count, layout& space);

/// Those axes alone.
layout get_kept_space(const layout& space, std::size_t kept_count);

/// Adds them as the array list `<partial>`.
void add_partial_list(kernel_launch& kernel, const epilogue& partials, parameter_kind kind);

struct partial_ranges {
  const char* file;  ///< it defines `find_partials`; see combine_partials.cl
  std::int64_t count;
  std::int64_t group_size;
  std::int64_t threads_per_range = 1;
};

/// `add_parameters` adds those that the file needs. `space` has the output's axes.
void plan_combine_partials(operation_plan& plan, const accumulator_set& accumulators, const epilogue& partials,
                           const epilogue& outputs, const layout& space, const partial_ranges& ranges,
                           const std::function<void(kernel_launch&)>& add_parameters);

/// For `partials` whose first axis counts the splits of each output, of `term_count` terms in all.
void plan_combine_splits(operation_plan& plan, const accumulator_set& accumulators, const epilogue& partials,
                         const epilogue& outputs, const layout& space, std::int64_t term_count);

}  // namespace quartet::detail

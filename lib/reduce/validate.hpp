// Checks reductions over axes, argmin and argmax included.
#pragma once

#include "graph/destination.hpp"
#include "reduce/accumulator.hpp"

namespace quartet::detail {

struct reduce_descriptor : operation_descriptor {
  void summarize(descriptor_summary& summary) const;

  node_ptr values;  ///< in the type that the accumulation reads
  accumulation accumulator;
  dims axes;
  destination results{};
  std::optional<tensor> indices{};
  std::int64_t ddof = 0;
};

reduce_descriptor validate_reduce(const node_ptr& input, const reduce_op& op, const reduce_options& options);
reduce_descriptor validate_arg_reduce(const node_ptr& input, reduce_kind which, const arg_options& options);

/// The input of an operation along one axis that it keeps.
struct line_set {
  node_ptr values;
  std::size_t axis;
  access_pattern access;  ///< to the given input
};

/// Without an axis, all elements are one line.
line_set choose_lines(const node_ptr& input, std::optional<std::int64_t> axis);

dims get_reduced_shape(const dims& shape, const dims& axes, bool keep_dims);
QUARTET_API void check_no_ddof(const reduce_options& options);

/// The reduction in the type that `.out` calls for.
QUARTET_API reduce_op choose_working_reduction(const reduce_op& reduction, dtype input_type, const value_bounds& bounds,
                                               const output& out);

}  // namespace quartet::detail

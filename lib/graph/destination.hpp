// Checks an operation's `.out`, and chooses the arrays that take its result.
#pragma once

#include "graph/operation.hpp"

namespace quartet::detail {

/// An operation may compute in another type than it returns. Each of these arrays is `.out` if that has its type.
struct destination {
  bool needs_conversion() const { return computed.type != returned.type || widened; }

  void summarize(descriptor_summary& summary) const {
    summary.arrays.insert(summary.arrays.end(), {&computed, &returned});
    if (widened) summary.arrays.push_back(&*widened);
    summary.add_settings(computed.type);
  }

  tensor computed;
  tensor returned;
  std::optional<tensor> widened{};  ///< an `.out` of neither type
};

/// Throws unless `out` is absent or can take the result. Adds the arrays that the caller sees to `descriptor`.
destination add_destination(operation_descriptor& descriptor, dtype working_type, dtype result_type, const dims& shape,
                            const output& out);

/// Throws unless `out` is absent, or can take a result of this type and shape.
void check_output(const runtime_ptr& owner, dtype type, const dims& shape, const output& out);
void check_writable(const tensor& target);

/// Converts `input`, or throws if `type` may not hold its values. A scalar may be rounded to a floating type.
node_ptr convert_for_output(const node_ptr& input, dtype type);

/// The type in which to select among values of `type`: that of a narrower `.out`, if they all fit it.
dtype choose_selection_type(dtype type, const value_bounds& bounds, const output& out);

}  // namespace quartet::detail

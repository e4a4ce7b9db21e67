// The entry points of reductions over ragged segments.
#include "runtime/errors.hpp"
#include "segmented/plan.hpp"

namespace quartet::detail {

tensor segmented_reduce(const char* name, const node_ptr& input, const node_ptr& offsets, const reduce_op& op,
                        const segment_options& options) {
  const operation scope(name);
  const segmented_descriptor descriptor = validate_segmented(input, offsets, op, options, false);
  run_operation(descriptor, plan_segmented);
  return descriptor.outputs[0];
}

indexed_tensors segmented_arg_reduce(const char* name, const node_ptr& input, const node_ptr& offsets,
                                     reduce_kind which, const segment_options& options) {
  const operation scope(name);
  const segmented_descriptor descriptor =
      validate_segmented(input, offsets, {which, get_node(input).type}, options, true);
  run_operation(descriptor, plan_segmented);
  return {descriptor.outputs[0], descriptor.outputs[1]};
}

}  // namespace quartet::detail

// The entry points of reductions over axes.
#include "reduce/plan.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

tensor reduce(const char* name, const node_ptr& input, const reduce_op& op, const reduce_options& options) {
  const operation scope(name);
  const reduce_descriptor descriptor = validate_reduce(input, op, options);
  run_operation(descriptor, plan_reduce);
  return descriptor.results.returned;
}

indexed_tensors arg_reduce(const char* name, const node_ptr& input, reduce_kind which, const arg_options& options) {
  const operation scope(name);
  const reduce_descriptor descriptor = validate_arg_reduce(input, which, options);
  run_operation(descriptor, plan_reduce);
  return {descriptor.results.returned, descriptor.outputs.back()};
}

}  // namespace quartet::detail

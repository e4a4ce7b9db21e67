// The entry point of top-k.
#include "quartet/argmin.hpp"
#include "runtime/errors.hpp"
#include "select/plan.hpp"

namespace quartet::detail {

indexed_tensors select_best(const node_ptr& input, std::int64_t k, reduce_kind which, const arg_options& options) {
  const operation scope(which == reduce_kind::minimum ? "select_min_k" : "select_max_k");
  const select_descriptor descriptor = validate_select(input, k, which, options);
  run_operation(descriptor, plan_select);
  return {descriptor.outputs[0], descriptor.outputs[1]};
}

}  // namespace quartet::detail

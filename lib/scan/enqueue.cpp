// The entry point of scans.
#include "quartet/scan.hpp"
#include "runtime/errors.hpp"
#include "scan/plan.hpp"

namespace quartet::detail {

tensor scan(const char* name, const node_ptr& input, const reduce_op& op, const scan_options& options) {
  const operation scope(name);
  const scan_descriptor descriptor = validate_scan(input, op, options);
  run_operation(descriptor, plan_scan);
  return descriptor.results.returned;
}

}  // namespace quartet::detail

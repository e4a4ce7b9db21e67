#include "scan/validate.hpp"

#include "reduce/validate.hpp"

namespace quartet::detail {

scan_descriptor validate_scan(const node_ptr& input, const reduce_op& op, const scan_options& options) {
  const node& source = get_node(input);
  const auto [lines, axis, access] = choose_lines(input, options.axis);
  const reduce_op working = choose_working_reduction(op, source.type, source.bounds, options.out);
  auto [values, accumulator] = prepare_accumulation(lines, working, false, false);
  scan_descriptor descriptor{operation_descriptor(source.owner), std::move(values), std::move(accumulator), axis};
  descriptor.add_input(input, access);
  descriptor.results = add_destination(descriptor, working.type, op.type, lines->shape, options.out);
  return descriptor;
}

}  // namespace quartet::detail

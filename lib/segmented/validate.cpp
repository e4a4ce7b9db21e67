#include "segmented/validate.hpp"

#include "runtime/errors.hpp"

namespace quartet::detail {

segmented_descriptor validate_segmented(const node_ptr& input, const node_ptr& offsets, const reduce_op& op,
                                        const segment_options& options, bool indexed) {
  if (get_node(input).shape.size() != 1) fail("the values have the shape {}; they need one axis", input->shape);
  check_same_owner(input->owner, get_node(offsets).owner);
  if (offsets->shape.size() != 1 || offsets->shape[0] == 0)
    fail("the offsets have the shape {}; they need one axis, and one entry more than the segments", offsets->shape);

  auto [values, accumulator] = prepare_accumulation(input, op, options.skip_nan, indexed);
  segmented_descriptor descriptor{operation_descriptor(input->owner), std::move(values), offsets,
                                  std::move(accumulator)};
  descriptor.add_input(input, {axis_access{.kind = axis_access::category::segments, .offsets = offsets.get()}});
  descriptor.add_input(offsets, make_global_access({0}, false));
  const dims shape = {offsets->shape[0] - 1};
  descriptor.outputs.push_back(declare_array(input->owner, op.type, shape));
  if (indexed) descriptor.outputs.push_back(declare_array(input->owner, dtype::i64, shape));
  return descriptor;
}

}  // namespace quartet::detail

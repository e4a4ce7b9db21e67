#include "map/validate.hpp"

#include "graph/destination.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

map_descriptor validate_assign(const tensor& target, const node_ptr& input) {
  map_descriptor descriptor{operation_descriptor(get_owner(target)), nullptr};
  descriptor.add_input(input).broadcast_shape = target.shape;
  descriptor.values = convert_for_output(input, target.type);
  check_writable(target);
  if (broadcast(input->shape, target.shape) != target.shape)
    fail("values of shape {} don't broadcast to the shape {}", input->shape, target.shape);
  descriptor.outputs.push_back(target);
  return descriptor;
}

map_descriptor validate_evaluate(const node_ptr& input) {
  map_descriptor descriptor{operation_descriptor(get_node(input).owner), input};
  descriptor.add_input(input);
  descriptor.outputs.push_back(declare_array(input->owner, input->type, input->shape));
  return descriptor;
}

}  // namespace quartet::detail

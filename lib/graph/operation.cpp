#include "graph/operation.hpp"

#include "graph/access_scope.hpp"
#include "graph/deferred_graph.hpp"
#include "runtime/errors.hpp"
#include "runtime/memory/transfer_order.hpp"

namespace quartet::detail {
namespace {

void order_after_transfers(const operation_descriptor& descriptor, const operand_list& operands) {
  for (const tensor* input : operands.read) detail::order_after_transfers(*input->data, false);
  for (const tensor& output : descriptor.outputs) detail::order_after_transfers(*output.data, true);
}

}  // namespace

operation_input& operation_descriptor::add_input(const node_ptr& values, const access_pattern& access) {
  if (get_node(values).owner) check_same_owner(owner, values->owner);
  check_not_overwritten(values);
  return inputs.emplace_back(operation_input{values, access});
}

operand_list::operand_list(const operation_descriptor& descriptor) {
  for (const operation_input& input : descriptor.inputs)
    for_each_operand(input.values, [&](const node& operand) {
      read.push_back(&operand.array);
      if (operand.kind == node_kind::pointer) captured.push_back(&operand.array);
    });
}

void enqueue_operation(const operation_descriptor& descriptor, const operand_list& operands, const planner& make_plan,
                       const device_info* device) {
  const enqueued_plan enqueued =
      built_plan(descriptor.owner, device != nullptr ? *device : get_device_info(*descriptor.owner), make_plan)
          .enqueue();
  for (const tensor& output : descriptor.outputs) {
    output.data->get_buffer();  // if it has no elements, no command has acquired one
    record_commands(output, enqueued.last_event, {operands.read.data(), operands.read.size()},
                    enqueued.get_slots(output));
  }
}

void run_operation(const operation_descriptor& descriptor, const planner& make_plan, const device_info* device,
                   const std::function<deferred_operation(const char* name)>& defer) {
  runtime& owner = *descriptor.owner;
  access_scope access(owner);
  for (const operation_input& input : descriptor.inputs) {
    access.record_read(input.values, input.access);
    if (input.broadcast_shape) access.record_broadcast(input.values->shape, *input.broadcast_shape);
  }
  if (deferred_graph* graph = deferred_graph::find_current(owner)) {
    deferred_operation deferred = defer(operation::get_current());
    order_after_transfers(descriptor, deferred.operands);
    graph->append(std::move(deferred));
  } else {
    const operand_list operands(descriptor);
    order_after_transfers(descriptor, operands);
    flush_conflicting_graphs(descriptor, operands);
    enqueue_operation(descriptor, operands, make_plan, device);
  }
  for (const tensor& output : descriptor.outputs) {
    access.record_write(output);
    output.data->values.overwrite(output);
  }
}

}  // namespace quartet::detail

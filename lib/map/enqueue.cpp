#include "map/enqueue.hpp"

#include "map/plan.hpp"
#include "quartet/context.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {
namespace {

struct delivery_descriptor : operation_descriptor {
  void summarize(descriptor_summary& summary) const { results.summarize(summary); }

  destination results{};
};

void plan_delivery(operation_plan& plan, const delivery_descriptor& descriptor) {
  plan_assign(plan, descriptor.results.computed, descriptor.inputs[0].values);
  plan_conversions(plan, descriptor.results, descriptor.results.computed);
}

}  // namespace

tensor evaluate(const node_ptr& input) {
  const operation scope("evaluate");
  map_descriptor descriptor = validate_evaluate(input);
  run_operation(descriptor, plan_map);
  return std::move(descriptor.outputs[0]);
}

tensor materialize(const node_ptr& input) { return is_current_array(get_node(input)) ? input->array : evaluate(input); }

void assign(const tensor& target, const node_ptr& input) {
  const operation scope("assign");
  run_operation(validate_assign(target, input), plan_map);
}

tensor full(const runtime_ptr& owner, const dims& shape, const scalar& value) {
  const operation scope("full");
  tensor result = declare_array(owner, value.type, shape);
  assign(result, make_scalar_node(value));
  return result;
}

tensor stack(const std::vector<node_ptr>& inputs) {
  const operation scope("stack");
  if (inputs.empty()) fail("there is nothing to stack");
  const node& first = get_node(inputs.front());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    if (get_node(inputs[i]).shape != first.shape)
      fail("item {} has the shape {}, and item 0 has {}", i, inputs[i]->shape, first.shape);

  dims shape = {inputs.size()};
  for (const std::int64_t extent : first.shape) shape.push_back(extent);
  tensor result = declare_array(first.owner, first.type, shape);
  tensor item{result.data, result.type, first.shape, remove_entry(result.strides, 0)};
  for (std::size_t i = 0; i < inputs.size(); ++i, item.offset += result.strides[0]) assign(item, inputs[i]);
  return result;
}

tensor concatenate(const std::vector<node_ptr>& inputs, std::int64_t axis) {
  const operation scope("concatenate");
  if (inputs.empty()) fail("there is nothing to concatenate");
  const node& first = get_node(inputs.front());
  const std::size_t joined = normalize_axis(axis, first.shape);
  dims shape = first.shape;
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    const dims& own = get_shape(inputs[i]);
    if (own.size() != shape.size() || remove_entry(own, joined) != remove_entry(shape, joined))
      fail("item {} has the shape {}, and item 0 has {}; they may differ only along axis {}", i, own, first.shape,
           axis);
    shape[joined] += own[joined];
    check_shape(shape);
  }

  tensor result = declare_array(first.owner, first.type, shape);
  tensor item = result;
  for (const node_ptr& input : inputs) {
    item.shape = input->shape;
    assign(item, input);
    item.offset += item.shape[joined] * item.strides[joined];
  }
  return result;
}

void assign_same_kind(const char* name, const tensor& target, const node_ptr& input) {
  const operation scope(name);
  const auto get_kind = [](dtype type) { return (type != dtype::boolean) + !is_integer(type) + is_complex(type); };
  if (get_kind(input->type) > get_kind(target.type))
    fail("the output holds {}, which would narrow the {} result; use assign and cast", target.type, input->type);
  assign(target, make_cast_node(input, target.type));
}

tensor deliver(const tensor& computed, dtype result_type, const output& out) {
  if (!out.array && computed.type == result_type) return computed;
  delivery_descriptor descriptor{operation_descriptor(get_owner(computed))};
  descriptor.add_input(make_array_node(computed));
  descriptor.results = add_destination(descriptor, computed.type, result_type, computed.shape, out);
  run_operation(descriptor, plan_delivery);
  return descriptor.results.returned;
}

tensor run_composite(const runtime_ptr& owner, dtype result_type, const output& out,
                     const std::function<node_ptr(dtype)>& compute) {
  const dtype type = get_working_type(result_type, out.get_type());
  return context(owner).fuse([&] {
    const node_ptr values = compute(type);
    check_output(owner, result_type, values->shape, out);
    if (type != result_type || out.get_type().value_or(type) != type)
      return deliver(evaluate(values), result_type, out);
    if (!out.array) return evaluate(values);
    assign(*out.array, values);
    return *out.array;
  });
}

}  // namespace quartet::detail

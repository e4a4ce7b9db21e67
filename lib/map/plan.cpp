#include "map/plan.hpp"

#include <quartet/detail/operators.hpp>

#include "codegen/expression.hpp"
#include "map/pairs.hpp"
#include "map/split.hpp"
#include "map/transpose.hpp"

namespace quartet::detail {
namespace {

// A CPU unrolls a last axis of up to this many elements, and makes its vectors along the axis before.
constexpr std::int64_t max_unrolled_extent = 8;

// An element may be overwritten by the work-item that read it, and by no other.
bool is_safe_in_place(const program& input, const tensor& target) {
  return std::ranges::all_of(input.steps, [&](const step& next) {
    if (!overlap(next.source->array, target)) return true;
    if (next.operand < 0) return false;
    const strided_operand& operand = input.operands[next.operand];
    bool same = operand.source->type == target.type && operand.get_offset() == target.offset &&
                operand.coordinate_steps.empty();
    for (std::size_t axis = 0; axis < target.shape.size(); ++axis)
      same = same && (target.shape[axis] == 1 || operand.strides[axis] == target.strides[axis]);
    return same;
  });
}

vector_access plan_vector_access(const device_info& device, const program& input, const epilogue& outputs,
                                 const layout& space) {
  vector_access access{.axis = space.get_rank() - 1, .is_in_place = outputs.overwrites(input)};
  access.count = choose_vector_width(device, input, space, access.axis, device.tuned.map_vector_width);
  if (device.tuned.load_vectors == 0) {
    // Each lane has an accumulator to combine.
    if (outputs.kept_axis_count)
      access.count = std::min(access.count, ceil_pow2(space.extents.back()));
    else if (space.get_rank() > 1 && space.extents.back() <= limit_unroll_factor(input, 4, max_unrolled_extent))
      --access.axis;
    return access;
  }
  access.count = std::min(access.count, vector_bytes / outputs.get_widest_bytes());
  // On a short row, part-filled vectors would be the rule.
  while (space.extents.back() < 16 * access.count && space.extents.back() % access.count != 0) access.count /= 2;
  if (access.count > 1 && space.get_output().strides.back() == 1 &&
      !is_aligned(outputs.arrays[0], space, space.get_output(), access))
    access.peeled_row = space.output_row;
  return access;
}

// A reduction in the epilogue has `batch_count` outputs, each with groups of its own.
void plan_map_kernel(operation_plan& plan, const program& input, const epilogue& outputs, const layout& space,
                     std::int64_t batch_count) {
  const device_info& device = plan.device;
  const vector_access access = plan_vector_access(device, input, outputs, space);
  const layout::row& output = space.get_output();
  dims steps = space.extents;
  const std::int64_t inner_extent = access.axis + 1 < space.get_rank() ? std::exchange(steps.back(), 1) : 1;
  steps[access.axis] = ceil_div(steps[access.axis] + (access.peeled_row ? access.count - 1 : 0), access.count);
  const std::int64_t vector_count = count_elements(steps) / batch_count;
  const std::int64_t group_size = device.clamp_group_size(device.tuned.map_group_size);
  const std::int64_t unroll_factor = limit_unroll_factor(input, access.count + 1, device.tuned.map_unroll_factor);

  kernel_launch& kernel = plan.add_kernel("map/map.cl", "map");
  kernel.define("UNROLL_FACTOR", unroll_factor);
  kernel.define("INNER", inner_extent);
  kernel.define("HAS_DENSE_ROWS", output.strides.back() == 1 && output.strides[access.axis] == inner_extent);
  add_input(kernel, input, space, access);
  add_epilogue(
      kernel, outputs, space,
      get_input_format(input, access.axis, device.tuned.load_vectors != 0 && outputs.is_aligned(space, access)));
  add_space(kernel, space, steps);
  kernel.add_index("vector_count", vector_count);
  kernel.require_index(batch_count * vector_count);
  kernel.set_grid(batch_count * ceil_div(vector_count, group_size * unroll_factor), group_size);
}

}  // namespace

void plan_store(operation_plan& plan, const program& input, const epilogue& outputs) {
  if (count_elements(input.shape) == 0) return;
  if (const auto sum = separate_sum(plan.device, input); sum && try_plan_pair_store(plan, *sum, outputs)) return;
  const layout given(input, outputs);
  const dims kept_axes = list_axes(outputs.kept_axis_count.value_or(0));
  layout space = given.copy_without_axes();
  space.append_merged(given, kept_axes);
  space.append_merged(given,
                      given.sort_outermost_first(list_other_axes(given.get_rank(), kept_axes), given.output_row));
  if (space.get_rank() == 0) space.append_unit_axis();
  const bool is_plain_store = input.root->kind != node_kind::bundle && !outputs.kept_axis_count;
  if (const auto transposed =
          is_plain_store ? choose_transposition(plan.device, input, outputs, space, false) : std::nullopt)
    add_transposition(plan.add_kernel("map/transpose.cl", "transpose"), *transposed, input, outputs, space,
                      {input.get_type()});
  else
    plan_map_kernel(plan, input, outputs, space, count_elements(select_entries(input.shape, kept_axes)));
}

void plan_assign(operation_plan& plan, const tensor& target, const node_ptr& values) {
  const program input = plan_input(plan, values, target.shape);
  if (is_safe_in_place(input, target)) return plan_store(plan, input, {target});
  const tensor copy = plan.add_temporary(target.type, target.shape);
  plan_store(plan, input, {copy});
  plan_assign(plan, target, make_array_node(copy));
}

void plan_map(operation_plan& plan, const map_descriptor& descriptor) {
  plan_assign(plan, descriptor.outputs[0], descriptor.values);
}

tensor plan_evaluate(operation_plan& plan, const node_ptr& values) {
  tensor result = plan.add_temporary(values->type, values->shape);
  plan_assign(plan, result, values);
  return result;
}

tensor plan_materialize(operation_plan& plan, const node_ptr& values) {
  return values->kind == node_kind::array ? values->array : plan_evaluate(plan, values);
}

tensor choose_kernel_output(const operation_plan& plan, const destination& outputs, const program& input) {
  const tensor& array = outputs.computed;
  return input.reads_from(array) ? plan.add_temporary(array.type, array.shape) : array;
}

void plan_conversions(operation_plan& plan, const destination& outputs, const tensor& computed) {
  const bool is_written = computed.data == outputs.computed.data;
  const dtype type = outputs.returned.type;
  if (is_written && type == computed.type && !outputs.widened) return;
  const node_ptr values = make_array_node(computed);
  if (!is_written) plan_assign(plan, outputs.computed, values);

  const bool widens_computed = outputs.widened && widens(computed.type, outputs.widened->type);
  if (widens_computed) plan_assign(plan, *outputs.widened, make_cast_node(values, outputs.widened->type));

  if (type != computed.type) {
    node_ptr converted = make_cast_node(values, type);
    if (is_integer(type) && !widens(computed.type, type))
      converted = make_cast_node(
          make_check_node("the returned type cannot hold a value; read it from a wider .out. The value is ",
                          make_cast_node(values, dtype::i64), compare(comparison::not_equal, converted, values)),
          type);
    plan_assign(plan, outputs.returned, converted);
  }
  if (outputs.widened && !widens_computed)
    plan_assign(plan, *outputs.widened, make_cast_node(make_array_node(outputs.returned), outputs.widened->type));
}

}  // namespace quartet::detail

#include "map/reorder.hpp"

#include "codegen/layout.hpp"
#include "map/plan.hpp"
#include "map/transpose_plan.hpp"

namespace quartet::detail {

namespace {

constexpr std::int64_t shortest_long_axis = 32;

// Whether a step along any axis that the kernel can follow leaves a sector that another axis would have used.
bool reads_across(const program& input, const dims& order, const dims& other_axes) {
  const layout given(input);
  const auto leading = find_leading_operand(input, given);
  if (!leading || !input.operands[*leading].source->reads_memory()) return false;
  const dims& strides = given.rows[*leading].strides;
  const std::int64_t bytes = get_size(input.operands[*leading].source->type);
  const auto jumps = [&](std::int64_t axis) { return std::abs(strides[axis]) * bytes >= sector_bytes; };
  std::int64_t long_axis = order.back();
  for (const std::int64_t axis : order)
    if (input.shape[axis] >= shortest_long_axis && !other_axes.contains(axis)) long_axis = axis;
  return jumps(long_axis) && std::ranges::all_of(other_axes, jumps) &&
         is_transposed(input.shape, strides, get_ordered_strides(input.shape, order), bytes);
}

}  // namespace

node_ptr plan_reorder(operation_plan& plan, const node_ptr& input, const dims& order, const dims& other_axes) {
  if (input->shape.size() != order.size() || order.size() < 2) return input;
  const device_info& device = plan.device;
  if (count_elements(input->shape) < 16 * std::int64_t{device.tuned.transpose_min_elements}) return input;
  if (input->kind == node_kind::bundle) {
    std::vector<node_ptr> fields = input->inputs;
    // A filter may take two scratch volumes, and needs one if its output is a field that was not copied.
    int copies_left = fields.size() > 2 ? 1 : 2;
    for (node_ptr& field : fields) {
      if (copies_left == 0) break;
      const node_ptr given = std::exchange(field, plan_reorder(plan, field, order, other_axes));
      if (field != given) --copies_left;
    }
    return fields == input->inputs ? input : make_bundle_node(fields);
  }
  const auto values = flatten(input, input->shape, program_size::get_limit(device));
  if (!values || !reads_across(*values, order, other_axes)) return input;
  const tensor copy = plan.add_temporary(input->type, input->shape, order);
  plan_store(plan, *values, {copy});
  return make_array_node(copy);
}

}  // namespace quartet::detail

#include "map/hoist.hpp"

#include "graph/variation.hpp"
#include "graph/views.hpp"
#include "map/plan.hpp"

namespace quartet::detail {
namespace {

// One function, or two divisions. Anything cheaper takes about as long as the load that would replace it.
constexpr std::int64_t min_hoisted_cost = 16;

// A temporary must save this many evaluations of each of its elements.
constexpr std::int64_t min_repeat_count = 3;

// The temporaries may take as much as the operands, or else this.
constexpr std::int64_t min_hoisted_bytes = 64 << 10;

class hoister {
 public:
  hoister(operation_plan& plan, std::int64_t scratch_bytes) : plan_(plan), free_bytes_(scratch_bytes) {}

  // `evaluation_count` is how often the kernel computes `root`.
  node_ptr hoist(const node_ptr& root, double evaluation_count) {
    const node_ptr rebuilt = replace_nodes(root, [&](const node_ptr& source) -> node_ptr {
      if (node_ptr values = try_evaluate(source, evaluation_count)) return values;
      if (source->kind != node_kind::sum) return nullptr;
      const node_ptr& term = source->inputs[0];
      const node_ptr hoisted = hoist(term, evaluation_count * static_cast<double>(term->shape[source->axis]));
      return hoisted == term ? source : replace_inputs(*source, {hoisted}, source->origin);
    });
    return make_broadcast_node(rebuilt, root->shape);
  }

 private:
  node_ptr try_evaluate(const node_ptr& source, double evaluation_count) {
    const auto [axes, cost, is_movable] = table_.get_entry(*source);
    if (!is_movable || cost < min_hoisted_cost || source->kind == node_kind::bundle ||
        evaluation_count * static_cast<double>(cost) < plan_.device.tuned.pairs_min_operation_count)
      return nullptr;
    dims shape = source->shape;
    for (const std::int64_t axis : list_masked_axes(~axes, shape.size())) shape[axis] = 1;
    const std::int64_t count = count_elements(shape);
    if (static_cast<double>(min_repeat_count * count) > evaluation_count ||
        count * get_size(source->type) > free_bytes_)
      return nullptr;

    free_bytes_ -= count * get_size(source->type);
    const node_ptr distinct = shape == source->shape ? source : apply_view(source, source->shape, [&](tensor view) {
      view.shape = shape;
      return view;
    });
    const tensor values = plan_.add_temporary(source->type, shape);
    const node_ptr& root = kept_.emplace_back(distinct);
    plan_store(plan_, *flatten(hoist(root, static_cast<double>(count)), shape, unlimited_program_size), {values});
    return make_bounded_node(values, source->bounds);
  }

  operation_plan& plan_;
  std::int64_t free_bytes_;
  variation_table table_;
  std::vector<node_ptr> kept_;  ///< the table knows nodes by their addresses, which must not be reused
};

// It costs a warm call next to nothing.
bool may_repeat_work(const device_info& device, const program& input) {
  if (count_elements(input.shape) * 256 < device.tuned.pairs_min_operation_count && !input.has_step(node_kind::sum))
    return false;
  const axis_mask all = find_varying_axes(input.shape, input.shape);
  return std::ranges::any_of(input.operands, [&](const strided_operand& operand) {
    return find_varying_axes(input.shape, operand.strides) != all;
  });
}

}  // namespace

program plan_hoisting(operation_plan& plan, program input) {
  if (count_elements(input.shape) == 0 || !may_repeat_work(plan.device, input)) return input;
  const node_ptr root = hoister(plan, std::max(count_operand_bytes(input), min_hoisted_bytes))
                            .hoist(input.root, static_cast<double>(count_elements(input.shape)));
  return root == input.root ? input : *flatten(root, input.shape, unlimited_program_size);
}

}  // namespace quartet::detail

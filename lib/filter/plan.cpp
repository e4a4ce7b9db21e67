#include "filter/plan.hpp"

#include "filter/formula_plan.hpp"
#include "filter/long_window.hpp"
#include "filter/rank.hpp"
#include "map/plan.hpp"

namespace quartet::detail {
namespace {

// Wider weights would overrun the smallest size of arguments that OpenCL allows.
constexpr std::int64_t max_argument_weight_count = 49;

window_operation get_window_operation(filter_kind kind) {
  using enum window_operation;
  return std::array{minimum, maximum, minimum, mean, sum, sum, sum}[static_cast<std::size_t>(kind)];
}

using descriptor_list = std::span<const filter_descriptor>;

filter make_separable_filter(descriptor_list descriptors, const dims& axes) {
  const filter_kind kind = descriptors[0].kind;
  return {.form = filter_form::separable,
          .operation = get_window_operation(kind),
          .box = descriptors[0].box.restrict_to(axes),
          .descriptors = descriptors,
          .is_normalized = kind == filter_kind::mean ||
                           (kind == filter_kind::gaussian && std::ranges::all_of(axes, [&](std::int64_t axis) {
                              return descriptors[0].orders[axis] == 0;
                            }))};
}

void plan_one_axis(operation_plan& plan, const filter_descriptor& descriptor, const node_ptr& input, std::int64_t axis,
                   const epilogue& outputs) {
  filter pass = make_separable_filter({&descriptor, 1}, {axis});
  if (descriptor.kind != filter_kind::gaussian) return plan_box_filter(plan, input, pass, outputs);
  const std::int64_t extent = pass.box.extents[axis];
  if (extent > 1 && extent <= max_argument_weight_count && try_plan_pass(plan, input, pass, outputs)) return;
  pass.form = filter_form::dense;
  pass.weights = {plan.add_upload(
      input->type, pass.box.extents,
      to_bytes(input->type, make_gaussian_weights(descriptor.sigmas[axis], descriptor.orders[axis], extent)))};
  plan_pass(plan, input, pass, outputs);
}

// SciPy filters each axis in turn, with the constant beyond the ends each time. Weights that don't sum to 1 make that
// differ from one pass, and make even a window of 1 count. Returns the axes in that case, and else none.
dims list_ordered_axes(const filter_descriptor& descriptor) {
  dims axes;
  bool is_ordered = false;
  for (std::size_t axis = 0; axis < descriptor.orders.size(); ++axis) {
    const bool is_derivative = descriptor.orders[axis] > 0, is_filtered = descriptor.box.extents[axis] > 1;
    if (is_derivative || is_filtered) axes.push_back(static_cast<std::int64_t>(axis));
    is_ordered |= is_derivative && (descriptor.box.outside != 0 || !is_filtered);
  }
  return is_ordered ? axes : dims{};
}

// Up to three axes with narrow windows take one pass, and any other takes its own.
void plan_separable(operation_plan& plan, descriptor_list descriptors, node_ptr input, const epilogue& outputs) {
  const filter_descriptor& descriptor = descriptors[0];
  std::optional<epilogue> temporary;
  const auto choose_outputs = [&](const dims& axes, bool is_last) -> const epilogue& {
    if (is_last) return outputs;
    if (descriptors.size() > 1) throw not_fusable("the filters take several passes");
    dims shape = input->shape;
    for (const std::int64_t axis : axes) shape[axis] = outputs.arrays[0].shape[axis];
    return temporary.emplace(epilogue{plan.add_temporary(input->type, shape)});
  };
  dims separate_axes = descriptor.box.list_filtered_axes();
  const dims ordered_axes = list_ordered_axes(descriptor);
  if (!ordered_axes.empty()) separate_axes = ordered_axes;
  dims fused_axes;
  for (std::size_t i = separate_axes.size(); ordered_axes.empty() && i-- > 0 && fused_axes.size() < 3;) {
    if (descriptor.box.extents[separate_axes[i]] > max_fused_window) continue;
    fused_axes.push_back(separate_axes[i]);
    separate_axes = remove_entry(separate_axes, i);
  }
  if (!fused_axes.empty() || separate_axes.empty()) {
    const epilogue& results = choose_outputs(fused_axes, separate_axes.empty());
    if (!try_plan_pass(plan, input, make_separable_filter(descriptors, fused_axes), results))
      separate_axes = descriptor.box.list_filtered_axes();
    else if (!separate_axes.empty())
      input = make_array_node(results.arrays[0]);
  }
  if (descriptors.size() > 1 && !separate_axes.empty()) throw not_fusable("the window is too large for one tile");
  // Unless the order matters, the outermost axis is last.
  for (std::size_t i = 1; i <= separate_axes.size(); ++i) {
    const std::int64_t axis = separate_axes[ordered_axes.empty() ? i % separate_axes.size() : i - 1];
    const epilogue& results = choose_outputs({axis}, i == separate_axes.size());
    plan_one_axis(plan, descriptor, input, axis, results);
    input = make_array_node(results.arrays[0]);
  }
}

tensor plan_weights(operation_plan& plan, const filter_descriptor& descriptor) {
  tensor weights = plan_materialize(plan, descriptor.weights);
  if (descriptor.is_flipped)
    for (const std::int64_t axis : descriptor.box.list_filtered_axes()) weights = slice(weights, axis, {}, {}, -1);
  return weights;
}

}  // namespace

void plan_filters(operation_plan& plan, std::span<const filter_descriptor> descriptors, const node_ptr& input,
                  const epilogue& outputs) {
  const filter_descriptor& first = descriptors[0];
  filter pass{filter_form::gather, get_window_operation(first.kind), first.box, descriptors};
  if (first.kind == filter_kind::formula) return plan_fused_formulas(plan, descriptors, input, outputs);
  if (first.kind == filter_kind::rank || !first.footprint.empty()) {
    // A histogram's counts have 16 bits, and its loops would pass llvmpipe's limit.
    if (get_size(input->type) <= 2 && first.tap_count > max_network_size && first.tap_count <= UINT16_MAX &&
        !plan.device.limits.truncates_loops)
      pass.form = filter_form::histogram;
    if (first.kind != filter_kind::rank) pass.form = filter_form::chords;
    return plan_pass(plan, input, pass, outputs);
  }
  if (!first.weights) return plan_separable(plan, descriptors, input, outputs);
  pass.form = filter_form::dense;
  pass.channel_axis = first.channel_axis;
  for (const filter_descriptor& descriptor : descriptors) {
    pass.weights.push_back(plan_weights(plan, descriptor));
    if (pass.weights.back().strides != pass.weights[0].strides)
      throw not_fusable("the filters' weights have different strides");
  }
  plan_pass(plan, input, pass, outputs);
}

void plan_filter(operation_plan& plan, const filter_descriptor& descriptor) {
  const tensor& output = descriptor.results.computed;
  if (count_elements(output.shape) == 0) return;
  small_vector<tensor, 2> outputs{output};
  outputs.insert(outputs.end(), descriptor.further_results.begin(), descriptor.further_results.end());
  if (descriptor.kind == filter_kind::formula)
    plan_formula_steps(plan, descriptor, outputs);
  else
    plan_filters(plan, {&descriptor, 1}, descriptor.values, {output});
  plan_conversions(plan, descriptor.results, output);
}

}  // namespace quartet::detail

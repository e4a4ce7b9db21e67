// Far beyond the ends, every boundary repeats. So the window is cut by whole periods, and a mean adds those back.
#include "filter/long_window.hpp"

#include <quartet/detail/operators.hpp>

#include "map/plan.hpp"
#include "reduce/plan.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {

namespace {

// A shorter window takes less time than the launches that cutting it adds.
constexpr std::int64_t min_cut_extent = 1024;

// Covers the rounding of a reduction's mean, in units of the type's epsilon.
constexpr double flat_tolerance = 32;

std::int64_t get_period(boundary mode, std::int64_t length) {
  if (mode == boundary::wrap) return length;
  if (mode == boundary::reflect) return 2 * length;
  return mode == boundary::mirror ? std::max<std::int64_t>(2 * length - 2, 1) : 1;
}

// The terms of the mean over the cut periods, with the count of elements that each stands for.
std::vector<std::pair<node_ptr, double>> get_cut_terms(operation_plan& plan, const tensor& input, const window& box,
                                                       std::int64_t axis, double left_count, double right_count) {
  const auto get_mean = [&](std::int64_t start, std::int64_t stop) {
    const reduce_descriptor mean =
        validate_reduce(make_array_node(slice(input, axis, start, stop, 1)), {reduce_kind::mean, input.type},
                        {.axes = {axis}, .keep_dims = true});
    plan_reduce(plan, mean);
    return make_array_node(mean.results.returned);
  };
  const std::int64_t length = input.shape[axis];
  const double count = left_count + right_count;
  if (box.boundaries[axis] == boundary::constant) return {{make_scalar_node(box.get_outside_value(input.type)), count}};
  if (box.boundaries[axis] == boundary::nearest)
    return {{get_mean(0, 1), left_count}, {get_mean(length - 1, length), right_count}};
  if (box.boundaries[axis] != boundary::mirror || length == 1) return {{get_mean(0, length), count}};
  return {{get_mean(0, length - 1), count / 2}, {get_mean(1, length), count / 2}};
}

}  // namespace

void plan_box_filter(operation_plan& plan, const node_ptr& input, const filter& box_filter, const epilogue& outputs) {
  const window& box = box_filter.box;
  const dtype type = input->type;
  const std::int64_t axis = box.list_filtered_axes()[0];
  const std::int64_t length = input->shape[axis];
  const std::int64_t extent = box.extents[axis];
  if (extent <= std::max(min_cut_extent, 8 * length + 1)) return plan_pass(plan, input, box_filter, outputs);
  if (outputs.is_fused) throw not_fusable("the window is far longer than the array");
  const tensor& output = outputs.arrays[0];

  const auto count_cut_elements = [&, period = get_period(box.boundaries[axis], length)](std::int64_t radius) {
    return std::max<std::int64_t>(radius - 2 * length, 0) / period * period;
  };
  const std::int64_t left_count = count_cut_elements(box.left[axis]);
  const std::int64_t right_count = count_cut_elements(extent - 1 - box.left[axis]);
  filter shorter = box_filter;
  shorter.box.left[axis] -= left_count;
  shorter.box.extents[axis] -= left_count + right_count;
  if (box_filter.operation != window_operation::mean) return plan_pass(plan, input, shorter, outputs);

  const auto apply = [&](const char* name, std::vector<node_ptr> inputs) {
    return apply_operator(name, type, type, std::move(inputs));
  };
  const auto weigh = [&](const node_ptr& values, double count) {
    return apply("multiply", {values, make_scalar_node(scalar(count / static_cast<double>(extent)))});
  };
  const tensor values = plan_materialize(plan, input);
  const node_ptr inner = make_array_node(plan.add_temporary(type, output.shape));
  plan_pass(plan, make_array_node(values), shorter, {inner->array});
  node_ptr mean = weigh(inner, static_cast<double>(shorter.box.extents[axis]));
  for (const auto& [term, count] :
       get_cut_terms(plan, values, box, axis, static_cast<double>(left_count), static_cast<double>(right_count)))
    if (count > 0) mean = apply("add", {mean, weigh(term, count)});

  const scalar tolerance(flat_tolerance * (is_double(type) ? 0x1p-52 : 0x1p-23));
  plan_assign(plan, output, apply("keep_flat", {mean, inner, make_scalar_node(tolerance)}));
}

}  // namespace quartet::detail

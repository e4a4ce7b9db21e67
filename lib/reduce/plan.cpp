#include "reduce/plan.hpp"

#include "map/plan.hpp"
#include "map/split.hpp"
#include "map/transpose.hpp"
#include "reduce/kernel_planner.hpp"
#include "reduce/pair_order.hpp"
#include "reduce/pairs.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

// They are unrolled, and more would leave a tile too few results.
constexpr std::int64_t max_transposed_term_count = 16;

// The order in which the input's memory has the results' axes, if following it would scatter many stores.
std::optional<dims> find_scattering_order(const device_info& device, const program& input, const dims& axes,
                                          const tensor& results) {
  if (input.shape.size() < axes.size() + 2 || count_elements(results.shape) < 2 * device.tuned.transpose_min_elements)
    return std::nullopt;
  const layout given(input);
  const auto leading = find_leading_operand(input, given);
  if (!leading) return std::nullopt;
  const dims& strides = given.rows[*leading].strides;
  if (!is_transposed(results.shape, strides, results.strides, get_size(results.type))) return std::nullopt;
  return sort_outermost_first(list_axes(strides.size()), strides);
}

// Reduces a short axis in the tile that transposes the others, or returns false.
bool try_plan_transposed(operation_plan& plan, const program& input, const dims& axes,
                         const accumulator_set& accumulators, const epilogue& outputs) {
  const std::int64_t term_count = count_elements(select_entries(input.shape, axes));
  if (term_count < 2 || term_count > max_transposed_term_count) return false;
  const dims kept_axes = list_other_axes(input.shape.size(), axes);
  const layout given(input, outputs);
  layout space = given.copy_without_axes();
  space.append_merged(given, given.sort_outermost_first(axes, 0));
  if (space.get_rank() != 1) return false;
  space.append_merged(given, given.sort_outermost_first(kept_axes, given.output_row));
  const auto transposed = choose_transposition(plan.device, input, outputs, space, true);
  if (!transposed) return false;

  kernel_launch& kernel = plan.add_kernel("reduce/transposed.cl", "transpose");
  add_accumulator(kernel, "acc", accumulators,
                  {.term_count = term_count, .is_keyed = term_count <= accumulators.get_max_keyed_terms()});
  add_transposition(kernel, *transposed, input, outputs, space, accumulators.get_field_types(term_count));
  return true;
}

epilogue make_epilogue(const reduce_descriptor& descriptor, const tensor& values) {
  const dims shape = get_reduced_shape(descriptor.values->shape, descriptor.axes, true);
  const tensor output = *try_reshape(values, shape);
  if (descriptor.indices) return {output, *try_reshape(*descriptor.indices, shape)};
  const reduce_kind kind = descriptor.accumulator.op.kind;
  if (kind != reduce_kind::mean && kind != reduce_kind::variance) return {output};
  return epilogue(output, make_reduced_values(descriptor, 0, 0), shape);
}

}  // namespace

node_ptr make_reduced_values(const reduce_descriptor& descriptor, std::size_t first_field, std::int32_t pass) {
  const accumulation& accumulator = descriptor.accumulator;
  const dtype type = descriptor.results.computed.type;
  const dtype real = get_real_type(type);
  node_ptr total = make_result_node(type, first_field, pass);
  if (accumulator.op.kind != reduce_kind::mean && accumulator.op.kind != reduce_kind::variance) return total;

  const auto make_number = [&](double value) { return make_scalar_node(make_scalar(real, value)); };
  const auto length = static_cast<double>(count_elements(select_entries(descriptor.values->shape, descriptor.axes)));
  const auto ddof = static_cast<double>(descriptor.ddof);
  node_ptr divisor = accumulator.skip_nan ? make_result_node(real, first_field + 1, pass)
                                          : make_number(length > 0 ? std::max(length - ddof, 0.0) : 0);
  if (accumulator.skip_nan && accumulator.op.kind == reduce_kind::variance) {
    const node_ptr has_freedom =
        make_operator_node("greater", dtype::boolean, {divisor, make_number(std::max(ddof, 0.0))});
    divisor = make_operator_node("where", real,
                                 {has_freedom, make_operator_node("subtract", real, {divisor, make_number(ddof)}),
                                  make_number(std::numeric_limits<double>::quiet_NaN())});
  }
  return make_operator_node("divide_real", type, {std::move(total), std::move(divisor)});
}

void plan_reduction(operation_plan& plan, const program& input, const dims& axes, const accumulator_set& accumulators,
                    const epilogue& outputs) {
  if (try_plan_pair_reduction(plan, input, axes, accumulators, outputs)) return;
  const auto order = find_scattering_order(plan.device, input, axes, outputs.arrays[0]);
  if (!order || find_pair_order(plan.device, input, layout(input, outputs), axes))
    return plan_reduce_kernels(plan, input, axes, accumulators, outputs);
  if (outputs.is_fused) throw not_fusable("the reduction transposes its results");
  if (accumulators.is_plain() && try_plan_transposed(plan, input, axes, accumulators, outputs)) return;
  epilogue reordered = outputs;
  for (tensor& array : reordered.arrays) array = plan.add_temporary(array.type, array.shape, *order);
  plan_reduce_kernels(plan, input, axes, accumulators, reordered);
  for (std::size_t i = 0; i < outputs.arrays.size(); ++i)
    plan_assign(plan, outputs.arrays[i], make_array_node(reordered.arrays[i]));
}

void plan_reduce(operation_plan& plan, const reduce_descriptor& descriptor) {
  if (count_elements(descriptor.results.computed.shape) == 0) return;
  const program input = plan_input(plan, descriptor.values);
  const tensor values = choose_kernel_output(plan, descriptor.results, input);
  plan_reduction(plan, input, descriptor.axes, descriptor.accumulator, make_epilogue(descriptor, values));
  plan_conversions(plan, descriptor.results, values);
}

}  // namespace quartet::detail

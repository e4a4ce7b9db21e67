#include "reduce/combine_partials.hpp"

#include "reduce/geometry.hpp"

namespace quartet::detail {

epilogue add_partials(const operation_plan& plan, const accumulator_set& accumulators, std::int64_t term_count,
                      const dims& shape) {
  epilogue partials{};
  for (const dtype type : accumulators.get_field_types(term_count))
    partials.arrays.push_back(plan.add_temporary(type, shape));
  return partials;
}

epilogue redirect_to_partials(const operation_plan& plan, const accumulator_set& accumulators, std::int64_t term_count,
                              std::int64_t split_count, std::size_t kept_count, layout& space) {
  dims shape = {split_count};
  for (std::size_t axis = 0; axis < kept_count; ++axis) shape.push_back(space.extents[axis]);
  epilogue partials = add_partials(plan, accumulators, term_count, shape);
  layout::row& output = space.rows[space.output_row];
  output.offset = 0;
  std::ranges::copy(remove_entry(partials.arrays[0].strides, 0), output.strides.begin());
  return partials;
}

layout get_kept_space(const layout& space, std::size_t kept_count) {
  layout kept = space.copy_without_axes();
  for (std::size_t axis = 0; axis < kept_count; ++axis) kept.append_axis(space, axis);
  if (kept_count == 0) kept.append_unit_axis();
  return kept;
}

void add_partial_list(kernel_launch& kernel, const epilogue& partials, parameter_kind kind) {
  add_array_list(kernel, "partial", {partials.arrays.data(), partials.arrays.size()}, kind,
                 partials.arrays.size() > 1 ? 0 : -1);
}

void plan_combine_partials(operation_plan& plan, const accumulator_set& accumulators, const epilogue& partials,
                           const epilogue& outputs, const layout& space, const partial_ranges& ranges,
                           const std::function<void(kernel_launch&)>& add_parameters) {
  // A partial sum of small integers has 32 bits, and the whole may need 64.
  constexpr std::int64_t term_count = INT64_MAX;
  const std::int64_t ranges_per_group = ranges.group_size / ranges.threads_per_range;
  kernel_launch& kernel = plan.add_kernel("reduce/combine_partials.cl", "combine_partials");
  kernel.include("partial_ranges", ranges.file);
  kernel.define("HAS_SHARED_OUTPUTS", ranges.threads_per_range > 1);
  add_partial_list(kernel, partials, parameter_kind::input);
  kernel.add_index("range_shift", get_log2(ranges_per_group));
  add_accumulator(kernel, "acc", accumulators,
                  {.term_count = term_count, .is_ordered = false, .is_compensated = true, .input_type = nullptr});
  add_epilogue(kernel, outputs, space, {accumulators.get_field_types(term_count), space.get_rank() - 1});
  add_space(kernel, space, space.extents);
  add_parameters(kernel);
  kernel.set_grid(ceil_div(ranges.count, ranges_per_group), ranges.group_size);
}

void plan_combine_splits(operation_plan& plan, const accumulator_set& accumulators, const epilogue& partials,
                         const epilogue& outputs, const layout& space, std::int64_t term_count) {
  const std::int64_t output_count = count_elements(space.extents);
  const std::int64_t split_count = partials.arrays[0].shape[0];
  const std::int64_t accumulator_bytes = accumulators.get_accumulator_bytes(INT64_MAX, true);
  const auto [group_size, thread_count] = plan_combination(plan.device, output_count, accumulator_bytes, split_count);
  plan_combine_partials(plan, accumulators, partials, outputs, space,
                        {"reduce/split_partials.cl", output_count, group_size, thread_count},
                        [&](kernel_launch& kernel) {
                          kernel.require_index(term_count);  // for a count or a position
                          kernel.add_index("output_count", output_count);
                          kernel.add_index("partial_count", split_count * output_count);
                        });
}

}  // namespace quartet::detail

#include "reduce/pairs.hpp"

#include "map/pairs.hpp"
#include "reduce/geometry.hpp"
#include "reduce/validate.hpp"

namespace quartet::detail {
namespace {

std::int64_t choose_split_length(const device_info& device, const reduction_size& size, std::int64_t group_count,
                                 std::int64_t step) {
  const std::int64_t count = choose_split_count(device, size, group_count,
                                                2 * device.tuned.columns_groups_per_compute_unit, size.length / step);
  return round_up(ceil_div(size.length, count), step);
}

bool try_plan_reduced_tiles(operation_plan& plan, const separated_sum& sum, const dims& axes,
                            const accumulator_set& accumulators, const epilogue& outputs) {
  const std::int64_t length = count_elements(select_entries(sum.shape, axes));
  const std::int64_t output_count = count_elements(outputs.arrays[0].shape);
  const std::int64_t accumulator_bytes =
      accumulators.get_accumulator_bytes(length, length > plan.device.tuned.limit_narrow_index);
  auto tiles = choose_pair_tiles(plan.device, sum, outputs, axes, accumulator_bytes,
                                 get_position_strides(sum.shape, axes, accumulators));
  if (!tiles) return false;

  const std::int64_t split_length =
      choose_split_length(plan.device, {output_count, length, length, 1, accumulator_bytes}, tiles->count_row_tiles(),
                          tiles->columns.get_extent());
  const layout whole = tiles->space;
  const std::size_t kept_count = whole.get_rank() - 2;
  std::optional<epilogue> partials;
  if (split_length < length)
    partials =
        redirect_to_partials(plan, accumulators, length, ceil_div(length, split_length), kept_count, tiles->space);

  kernel_launch& kernel = plan.add_kernel("reduce/pairs.cl", "reduce_pairs");
  add_accumulator(kernel, "acc", accumulators, {.term_count = length, .is_compensated = true});
  add_epilogue(kernel, partials ? *partials : outputs, tiles->space,
               {accumulators.get_field_types(length), tiles->row_axis});
  kernel.add_index("output_count", output_count);
  add_pair_tiles(kernel, *tiles, split_length, whole.extents.back());
  if (partials) plan_combine_splits(plan, accumulators, *partials, outputs, get_kept_space(whole, kept_count), length);
  return true;
}

// A reduction of all pairs has a partial result for each line along its longest axis.
bool try_plan_total(operation_plan& plan, const program& input, const separated_sum& sum,
                    const accumulator_set& accumulators, const epilogue& outputs) {
  if (count_elements(outputs.arrays[0].shape) > 1 || accumulators.is_indexed()) return false;
  const std::int64_t axis =
      std::ranges::max(list_axes(sum.shape.size()), {}, [&](std::int64_t each) { return sum.shape[each]; });
  const std::int64_t term_count = count_elements(sum.shape);
  epilogue partials = add_partials(plan, accumulators, term_count, get_reduced_shape(sum.shape, {axis}, true));
  if (!try_plan_reduced_tiles(plan, sum, {axis}, accumulators, partials)) return false;
  for (tensor& array : partials.arrays) array = *try_reshape(array, {term_count / sum.shape[axis]});
  plan_combine_splits(plan, accumulators, partials, outputs, get_kept_space(layout(input, outputs), 0), term_count);
  return true;
}

// The reduction itself is the tiles' sum.
bool try_plan_product(operation_plan& plan, const program& input, const dims& axes, const accumulator_set& accumulators,
                      const epilogue& outputs) {
  const accumulation& accumulator = accumulators.members[0];
  if (!accumulators.is_plain() || accumulator.is_tagged() || accumulator.skip_nan || accumulator.op.combine ||
      axes.size() != 1 || input.shape.size() < 3 ||
      count_elements(input.shape) < plan.device.tuned.pairs_min_operation_count)
    return false;
  const std::int64_t length = input.shape[axes[0]];
  const dtype type = accumulator.get_total_type(length);
  const node_ptr terms = make_cast_node(make_broadcast_node(input.root, input.shape), type);
  const auto sums = flatten(make_lazy_sum_node(terms, axes[0], true), outputs.arrays[0].shape, unlimited_program_size);
  auto sum = sums ? separate_sum(plan.device, *sums) : std::nullopt;
  if (!sum) return false;
  sum->sum_operator = get_operator_name(accumulator.op.kind);
  sum->empty_sum = get_identity(accumulator, type);
  auto tiles = choose_pair_tiles(plan.device, *sum, outputs);
  if (!tiles) return false;

  const std::int64_t output_count = count_elements(sum->shape);
  const std::int64_t split_length =
      choose_split_length(plan.device, {output_count, length, length, 1, get_size(type)},
                          tiles->count_row_tiles() * ceil_div(tiles->get_column_count(), tiles->columns.get_extent()),
                          max_uncompensated_count);
  if (split_length >= length) {
    add_pair_store(plan, *tiles, outputs, length);
    return true;
  }
  const std::size_t kept_count = tiles->space.get_rank() - 1;
  const layout kept = get_kept_space(tiles->space, kept_count);
  const epilogue partials =
      redirect_to_partials(plan, accumulators, length, ceil_div(length, split_length), kept_count, tiles->space);
  tiles->space.rows[tiles->space.output_row].strides.back() = output_count;
  add_pair_store(plan, *tiles, partials, split_length);
  plan_combine_splits(plan, accumulators, partials, outputs, kept, length);
  return true;
}

}  // namespace

bool try_plan_pair_reduction(operation_plan& plan, const program& input, const dims& axes,
                             const accumulator_set& accumulators, const epilogue& outputs) {
  if (axes.empty()) return false;
  const auto sum = separate_sum(plan.device, input);
  return (sum && (try_plan_reduced_tiles(plan, *sum, axes, accumulators, outputs) ||
                  try_plan_total(plan, input, *sum, accumulators, outputs))) ||
         try_plan_product(plan, input, axes, accumulators, outputs);
}

}  // namespace quartet::detail

#include "reduce/pair_order.hpp"

#include "graph/variation.hpp"

namespace quartet::detail {
namespace {

constexpr std::int64_t min_shared_output_count = 64;
constexpr std::int64_t max_unrolled_output_count = 8;
constexpr std::int64_t min_shared_cost = 8;

// The short kept axis along which the most expensive subexpression that varies along the reduced axes is constant.
std::optional<std::size_t> find_unrolled_axis(const program& input, const dims& axes) {
  const std::size_t rank = input.shape.size();
  variation_table table;
  std::optional<std::size_t> best_axis;
  std::int64_t best_cost = min_shared_cost - 1;
  for (const std::int64_t axis : list_other_axes(rank, axes)) {
    if (input.shape[axis] == 1 || input.shape[axis] > max_unrolled_output_count) continue;
    for (const step& next : input.steps) {
      if (next.scope >= 0) continue;
      const variation_table::entry& entry = table.get_entry(*next.source);
      if (entry.cost <= best_cost || entry.axes[rank - 1 - axis] || (entry.axes & to_axis_mask(axes, rank)).none())
        continue;
      best_cost = entry.cost;
      best_axis = axis;
    }
  }
  return best_axis;
}

}  // namespace

std::optional<pair_order> find_pair_order(const device_info& device, const program& input, const layout& space,
                                          const dims& axes) {
  const std::size_t rank = space.get_rank();
  if (count_elements(input.shape) < device.tuned.pairs_min_operation_count / 16 || axes.size() == rank ||
      count_elements(select_entries(input.shape, axes)) < 2)
    return std::nullopt;
  const axis_mask reduced = to_axis_mask(axes, rank);
  const auto get_axes = [&](std::size_t row) { return find_varying_axes(space.extents, space.rows[row].strides); };
  axis_mask shared = ~reduced;
  for (std::size_t i = 0; i < input.operands.size(); ++i)
    if (input.operands[i].source->reads_memory() && (get_axes(i) & reduced).any()) shared &= ~get_axes(i);
  const dims shared_axes = list_masked_axes(shared & get_axes(space.output_row), rank);
  if (count_elements(select_entries(input.shape, shared_axes)) < min_shared_output_count) return std::nullopt;

  pair_order order{space.output_row, {}, find_unrolled_axis(input, axes)};
  for (const dims& group : {list_masked_axes(~reduced & ~to_axis_mask(shared_axes, rank), rank), shared_axes})
    for (const std::int64_t axis : space.sort_outermost_first(group, space.output_row))
      if (!order.unrolled_axis || std::cmp_not_equal(axis, *order.unrolled_axis)) order.kept_axes.push_back(axis);
  for (std::size_t i = 0; i < input.operands.size(); ++i)
    if (input.operands[i].source->reads_memory() && space.rows[i].strides[order.kept_axes.back()] != 0 &&
        (order.leading_row == space.output_row || space.count_distinct(i) > space.count_distinct(order.leading_row)))
      order.leading_row = i;
  return order;
}

}  // namespace quartet::detail

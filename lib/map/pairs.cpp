#include "map/pairs.hpp"

namespace quartet::detail {

void add_pair_store(operation_plan& plan, const pair_tiles& tiles, const epilogue& outputs,
                    std::int64_t term_split_length) {
  const vector_access access{tiles.row_axis, tiles.rows.width};
  const bool is_aligned = plan.device.tuned.load_vectors != 0 && !outputs.is_masked &&
                          outputs.is_aligned(tiles.space, access) &&
                          tiles.space.extents[access.axis] % access.count == 0;
  kernel_launch& kernel = plan.add_kernel("map/pairs.cl", "map_pairs");
  add_epilogue(kernel, outputs, tiles.space, get_input_format(tiles.input, access.axis, is_aligned));
  add_pair_tiles(kernel, tiles, tiles.columns.get_extent(), term_split_length);
}

bool try_plan_pair_store(operation_plan& plan, const separated_sum& sum, const epilogue& outputs) {
  const auto tiles = choose_pair_tiles(plan.device, sum, outputs);
  if (tiles) add_pair_store(plan, *tiles, outputs, tiles->space.extents.back());
  return tiles.has_value();
}

bool try_plan_pair_blocks(operation_plan& plan, const program& input, std::size_t axis, std::int64_t max_bytes,
                          const std::function<void(const tensor& block, const view_function& crop)>& consume) {
  const auto sum = separate_sum(plan.device, input);
  if (!sum || input.shape.size() < 2) return false;
  dims order = list_other_axes(input.shape.size(), {axis});
  const std::int64_t cut_axis = std::ranges::max(order, {}, [&](std::int64_t other) { return input.shape[other]; });
  order.push_back(static_cast<std::int64_t>(axis));
  const std::int64_t extent = input.shape[cut_axis];
  const std::int64_t max_length = max_bytes / (count_elements(input.shape) / extent * get_size(input.get_type()));
  if (max_length == 0) return false;
  dims shape = input.shape;
  const std::int64_t length = shape[cut_axis] = ceil_div(extent, ceil_div(extent, max_length));

  // The last block moves back, so that all have one shape and the first one decides.
  for (std::int64_t end = length; end - length < extent; end += length) {
    const auto crop = [&](const tensor& array) {
      return slice(array, cut_axis, std::min(end, extent) - length, std::min(end, extent), 1);
    };
    const separated_sum part{shape, apply_view(sum->term, sum->term->shape, crop),
                             apply_view(sum->values, input.shape, crop)};
    const tensor block = plan.add_temporary(input.get_type(), shape, order);
    if (!try_plan_pair_store(plan, part, {block})) return false;
    consume(block, crop);
  }
  return true;
}

}  // namespace quartet::detail

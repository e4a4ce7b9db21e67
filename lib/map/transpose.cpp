#include "map/transpose.hpp"

#include "codegen/expression.hpp"
#include "map/transpose_source.hpp"
#include "runtime/memory/storage.hpp"

namespace quartet::detail {
namespace {

// Loads in flight for each work-item.
constexpr std::int64_t max_load_count = 8;
constexpr std::int64_t max_staged_bytes = 128;

std::optional<transpose_size> find_transpose_size(const program& input, const epilogue& outputs, const layout& space,
                                                  bool has_term_axis, std::size_t row) {
  dims results = space.extents;
  if (has_term_axis) results[0] = 1;
  const layout::row& from = space.rows[row];
  const layout::row& to = space.get_output();
  const std::int64_t bytes = get_size(input.operands[row].source->type);
  if (!is_transposed(results, from.strides, to.strides, bytes) || (has_term_axis && from.strides[0] == 0))
    return std::nullopt;

  transpose_size size{space.extents, describe_side(space.extents, from.strides, from.offset, bytes),
                      describe_side(results, to.strides, to.offset, outputs.get_widest_bytes()), has_term_axis};
  for (std::size_t other = 0; other < input.operands.size(); ++other) {
    const node& source = *input.operands[other].source;
    if (is_staged(input.operands[other], space, other, row)) {
      size.staged_bytes += get_size(source.type);
      size.widest_bytes = std::max(size.widest_bytes, get_size(source.type));
    } else if (source.reads_memory() && space.rows[other].strides.back() != 0) {
      size.has_unstaged_operand = true;
    }
  }
  // The terms of a lazy sum cannot be staged, and too many operands would leave a tile too small.
  if (input.operands[row].is_fetchable() && size.staged_bytes <= max_staged_bytes) return size;
  if (space.count_distinct(row) < count_elements(space.extents)) return std::nullopt;
  // In place, one tile could compute from what another has stored.
  size.may_overlap = !input.reads_from(outputs.arrays[0]);
  size.in.element_bytes = size.staged_bytes = size.widest_bytes = get_size(input.get_type());
  size.has_unstaged_operand = false;
  size.computes = true;
  return size;
}

// Whether a vector at either end of a staged operand could leave its buffer, or hold what the kernel writes.
bool needs_bounds(const program& input, const layout& space, const vector_access& access) {
  for (std::size_t row = 0; row < input.operands.size() && access.count > 1; ++row) {
    if (!is_staged(input.operands[row], space, row, *access.staged_row)) continue;
    const tensor& array = input.operands[row].source->array;
    if (access.is_in_place || !is_aligned(array, space, space.rows[row], access) ||
        !is_padded(array, access.count * get_size(array.type)))
      return true;
  }
  return false;
}

std::int64_t choose_unrolled_count(const device_info& device, const program& input, const transpose_plan& tile) {
  return limit_unroll_factor(input, tile.terms, device.tuned.transpose_unroll_factor * tile.max_store_width);
}

}  // namespace

std::optional<transposition> choose_transposition(const device_info& device, const program& input,
                                                  const epilogue& outputs, const layout& space, bool has_term_axis) {
  const std::int64_t count = count_elements(space.extents);
  // A run of the output may span several axes, which gives an epilogue offsets but no coordinates.
  if (space.get_rank() < 2 || count < device.tuned.transpose_min_elements || outputs.reads_operands())
    return std::nullopt;

  for (std::size_t row = 0; row < input.operands.size(); ++row) {
    if (!input.operands[row].source->reads_memory() || space.count_distinct(row) < count / 4) continue;
    const auto size = find_transpose_size(input, outputs, space, has_term_axis, row);
    if (!size) continue;
    if (has_term_axis &&
        space.extents[0] * size->staged_bytes >= device.tuned.transpose_max_reduction_ratio * size->out.element_bytes)
      continue;
    const transpose_plan tile = plan_transpose(device, *size);
    if (!has_term_axis || choose_unrolled_count(device, input, tile) >= tile.max_store_width)
      return transposition{row, *size, tile};
  }
  return std::nullopt;
}

void add_transposition(kernel_launch& kernel, const transposition& chosen, const program& input,
                       const epilogue& outputs, const layout& space, const type_list& result_fields) {
  const device_info& device = kernel.get_device();
  const auto& [row, size, tile] = chosen;
  const vector_access access{.axis = static_cast<std::size_t>(size.in.order[0]),
                             .count = tile.load_width,
                             .peeled_row = row,
                             .is_in_place = input.reads_from(outputs.arrays[0]),
                             .staged_row = row};
  const std::int64_t load_count = std::clamp<std::int64_t>(128 / (access.count * size.staged_bytes), 1, max_load_count);
  kernel.define("UNROLL_FACTOR", size.has_unstaged_operand ? ceil_div(choose_unrolled_count(device, input, tile),
                                                                      tile.max_store_width * tile.terms)
                                                           : 0);
  kernel.define("READ_UNROLL_FACTOR", size.computes ? limit_unroll_factor(input, 8, load_count) : load_count);
  kernel.define("COMPUTES", size.computes);
  kernel.define("BOUNDED", needs_bounds(input, space, access));
  kernel.generate<write_transpose_source>("tile", tile, device.tuned.load_vectors != 0);
  add_input(kernel, input, space, access);
  add_epilogue(kernel, outputs, space,
               {result_fields, space.get_rank() - 1, tile.max_store_width > 1 && outputs.arrays[0].data->is_aligned});

  const dims tile_counts = select_entries(tile.count_tiles(space.extents), tile.grid_order);
  add_space(kernel, space, tile_counts, size.in.strides);
  const byte_range bounds = get_byte_range({nullptr, dtype::u8, space.extents, size.in.strides});
  kernel.add_index_struct("bounds", "bounds_t", std::array{bounds.begin, bounds.end});
  kernel.set_grid(count_elements(tile_counts), device.clamp_group_size(device.tuned.transpose_group_size));
}

}  // namespace quartet::detail

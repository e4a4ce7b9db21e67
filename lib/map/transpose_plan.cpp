#include "map/transpose_plan.hpp"

#include "map/transpose_source.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

namespace {

dims list_long_axes(const dims& extents, const dims& strides) {
  dims order;
  for (const std::int64_t axis : sort_outermost_first(list_axes(extents.size()), strides))
    if (extents[axis] > 1) order.push_back(axis);
  std::ranges::reverse(order);
  return order;
}

// The first of a side's axes that the tile doesn't hold whole, and the bytes that the tile covers up to there.
std::pair<std::int64_t, std::int64_t> find_frontier(const transpose_side& side, const dims& extents, const dims& tile) {
  std::int64_t bytes = side.element_bytes;
  for (const std::int64_t axis : side.order) {
    bytes *= tile[axis];
    if (tile[axis] < extents[axis]) return {axis, bytes};
  }
  return {-1, bytes};
}

// The side with the shorter runs grows. Including a whole axis may exceed the target size by half.
dims choose_tile_shape(const transpose_size& size, std::int64_t requested, std::int64_t bias) {
  const dims& extents = size.extents;
  dims tile = dims::filled(extents.size(), 1);
  if (size.has_term_axis) tile[0] = extents[0];
  const auto fits = [&](std::int64_t axis, std::int64_t extent) {
    return 2 * count_elements(tile) / tile[axis] * extent <= 3 * requested;
  };
  for (;;) {
    const auto [read_axis, read_bytes] = find_frontier(size.in, extents, tile);
    const auto [write_axis, write_bytes] = find_frontier(size.out, extents, tile);
    if (write_axis < 0) break;
    // Rows of a few lines are best written whole.
    const bool ends_rows = read_bytes >= 2 * sector_bytes && fits(write_axis, extents[write_axis]) &&
                           write_bytes / tile[write_axis] * extents[write_axis] <= 4 * line_bytes;
    const std::int64_t axis = read_bytes * bias < write_bytes && !ends_rows ? read_axis : write_axis;
    const std::int64_t after = ends_rows || extents[axis] < 3 * tile[axis] ? extents[axis] : 2 * tile[axis];
    if (!fits(axis, after)) break;
    tile[axis] = after;
  }
  // Where an axis has few tiles, equal ones leave fewer work-items idle.
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t tiles = ceil_div(extents[axis], tile[axis]);
    if (tiles > 1 && tiles < 8) tile[axis] = round_up(ceil_div(extents[axis], tiles), ceil_div(tile[axis], 4));
  }
  return tile;
}

tile_runs find_runs(const transpose_side& side, const dims& extents, const dims& tile, bool merges) {
  tile_runs runs{{side.order[0]}, {}};
  for (const std::int64_t axis : remove_entry(side.order, 0)) {
    if (tile[axis] == 1) continue;
    const std::int64_t last = runs.along.back();
    const bool continues_run = tile[last] == extents[last] && side.strides[axis] == side.strides[last] * extents[last];
    (merges && continues_run && runs.across.empty() ? runs.along : runs.across).push_back(axis);
  }
  return runs;
}

// Whether some run starts at another position than a multiple of `count`.
bool is_misaligned(const transpose_side& side, const tile_runs& runs, const dims& extents, const dims& tile,
                   std::int64_t count) {
  std::int64_t bits = side.offset;
  for (const std::int64_t axis : side.order) {
    if (runs.across.contains(axis)) bits |= side.strides[axis];
    if (tile[axis] < extents[axis]) bits |= side.strides[axis] * tile[axis];
  }
  return (bits & (count - 1)) != 0;
}

void plan_loads(transpose_plan& plan, const transpose_size& size, std::int64_t max_bytes) {
  const transpose_side& in = size.in;
  const std::int64_t run = count_elements(select_entries(plan.tile, plan.read.along));
  plan.load_width = in.strides[in.order[0]] == 1 ? floor_pow2(std::min(max_bytes / size.widest_bytes, run / 3)) : 1;
  plan.read_misaligned = is_misaligned(in, plan.read, size.extents, plan.tile, plan.load_width);
  plan.read_phases = select_entries(in.strides, plan.read.across);
  for (std::int64_t& phase : plan.read_phases) phase &= plan.load_width - 1;
}

void plan_stores(transpose_plan& plan, const transpose_size& size) {
  const transpose_side& out = size.out;
  if (out.strides[out.order[0]] != 1) return;
  const std::int64_t run = plan.get_own_run_length();
  // An operand beside the tile is read lane by lane, so its lines are best kept few.
  const std::int64_t max_bytes = size.has_unstaged_operand ? 4 : vector_bytes;
  plan.max_store_width = floor_pow2(std::min(max_bytes / out.element_bytes, run / 4));
  plan.min_store_width = std::min(plan.max_store_width, floor_pow2(4 / out.element_bytes));

  // A sector that two groups each write a part of costs a GPU several whole ones.
  const std::int64_t boundary_alignment = std::max(plan.max_store_width, floor_pow2(sector_bytes / out.element_bytes));
  const std::int64_t axis = plan.write.along.back();
  const std::int64_t halo = ceil_div(boundary_alignment - 1, run / plan.tile[axis]);
  plan.write_misaligned = is_misaligned(out, plan.write, size.extents, plan.tile, boundary_alignment);
  const bool is_worthwhile =
      plan.write_misaligned && plan.tile[axis] < size.extents[axis] && 4 * halo <= plan.tile[axis];
  if (!is_worthwhile || !size.may_overlap || run % boundary_alignment != 0) {
    plan.write_misaligned = is_misaligned(out, plan.write, size.extents, plan.tile, plan.max_store_width);
    return;
  }
  plan.boundary_alignment = boundary_alignment;
  plan.halo = halo;
}

// Tiles share the lines of memory at their runs' ends. Those that do follow each other soonest in this order.
dims choose_grid_order(const transpose_size& size, const dims& tile, const dims& counts) {
  dims ends = {find_frontier(size.in, size.extents, tile).first, find_frontier(size.out, size.extents, tile).first};
  if (ends[0] < 0 || ends[0] == ends[1]) return list_axes(tile.size());
  if (counts[ends[0]] < counts[ends[1]]) std::swap(ends[0], ends[1]);
  dims grid_order = list_other_axes(tile.size(), ends);
  for (const std::int64_t axis : ends) grid_order.push_back(axis);
  return grid_order;
}

}  // namespace

transpose_side describe_side(const dims& extents, const dims& strides, std::int64_t offset,
                             std::int64_t element_bytes) {
  return {strides, offset, list_long_axes(extents, strides), element_bytes};
}

std::int64_t transpose_plan::get_own_run_length() const {
  const std::int64_t last = tile[write.along.back()];
  return count_elements(select_entries(tile, write.along)) / last * (last - halo);
}

dims transpose_plan::count_tiles(const dims& extents) const {
  dims tile_counts = extents;
  for (std::int64_t axis = 0; axis < std::ssize(tile_counts); ++axis)
    tile_counts[axis] = ceil_div(extents[axis], tile[axis] - (axis == write.along.back() ? halo : 0));
  return tile_counts;
}

bool is_transposed(const dims& extents, const dims& in_strides, const dims& out_strides, std::int64_t in_bytes) {
  const dims read = list_long_axes(extents, in_strides);
  const dims written = list_long_axes(extents, out_strides);
  std::int64_t shared_bytes = in_bytes;
  for (std::size_t i = 0; i < read.size() && shared_bytes < line_bytes; ++i) {
    if (in_strides[read[i]] == 0) return false;
    if (read[i] != written[i]) return true;
    shared_bytes *= extents[read[i]];
  }
  return false;
}

transpose_plan plan_transpose(const device_info& device, const transpose_size& size) {
  const dims& extents = size.extents;
  const tuning& tuned = device.tuned;
  transpose_plan plan;
  plan.terms = size.has_term_axis ? extents[0] : 1;
  plan.tile = choose_tile_shape(
      size, std::min<std::int64_t>(tuned.transpose_bytes, device.limits.local_bytes / 3) / size.staged_bytes,
      tuned.transpose_bias);
  // A kernel is compiled for each tile, which takes a CPU far longer than a small array does. Powers of four are few.
  const bool is_small_on_cpu = tuned.load_vectors == 0 && count_elements(extents) < 1 << 25;
  for (std::size_t axis = size.has_term_axis ? 1 : 0; is_small_on_cpu && axis < extents.size(); ++axis)
    if (plan.tile[axis] > 8) plan.tile[axis] = std::max(1 << (get_log2(floor_pow2(plan.tile[axis])) / 2 * 2), 8);
  plan.read = find_runs(size.in, extents, plan.tile, !size.computes);
  plan.write = find_runs(size.out, extents, plan.tile, true);
  plan.element_bytes = size.in.element_bytes;
  plan.local_buffer_capacity = (device.limits.local_bytes - 1024) / size.staged_bytes;
  plan_loads(plan, size, 1);
  if (tuned.load_vectors != 0) {
    transpose_plan vectorized = plan;
    if (!size.computes) plan_loads(vectorized, size, vector_bytes);
    plan_stores(vectorized, size);
    vectorized.tile[plan.write.along.back()] += vectorized.halo;
    if (get_min_local_size(vectorized) <= plan.local_buffer_capacity) plan = vectorized;
  }
  plan.grid_order = choose_grid_order(size, plan.tile, plan.count_tiles(extents));
  return plan;
}

}  // namespace quartet::detail

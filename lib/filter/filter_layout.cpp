#include "filter/filter_layout.hpp"

#include "runtime/shapes.hpp"

namespace quartet::detail {

filter_layout::filter_layout(const program& input, const filter& pass, const epilogue& stored) : pass_(pass) {
  layout given(input, stored);
  const std::size_t rank = given.get_rank();
  given.rows.resize(given.output_row + 3, {dims::filled(rank, 0)});
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (pass_.box.extents[axis] == 1 && pass_.channel_axis != axis) continue;
    if (!pass_.weights.empty()) given.rows[given.output_row + 1].strides[axis] = pass_.weights[0].strides[axis];
    given.rows.back().strides[axis] = static_cast<std::int64_t>(axis) + 1;
  }

  space = given.copy_without_axes();
  const auto append_axes = [&](const dims& axes) {
    dims plain;
    for (const std::int64_t axis : axes) {
      if (given.rows.back().strides[axis] == 0) {
        plain.push_back(axis);
        continue;
      }
      space.append_merged(given, std::exchange(plain, {}));
      space.append_axis(given, axis);
    }
    space.append_merged(given, plain);
  };
  const dims kept_axes = list_axes(stored.kept_axis_count.value_or(0));
  if (std::ranges::any_of(kept_axes, [&](std::int64_t axis) { return pass_.box.extents[axis] > 1; }))
    throw not_fusable("the reduction keeps an axis that is filtered");
  append_axes(kept_axes);
  const auto kept_count = std::ssize(space.extents);
  append_axes(given.sort_outermost_first(list_other_axes(rank, kept_axes), given.output_row));
  const bool is_rank = pass.form == filter_form::gather || pass.form == filter_form::histogram;
  // Rows with fewer elements are skipped for the next axis, which is then read with a stride.
  choose_zyx(stored.arrays[0].shape, is_rank ? 6 : 3, kept_count);
}

// x is the output's innermost axis, or the next if that one is very short, unless three others are filtered. y and z
// take the other filtered axes, and then plain ones. The channel axis is x or a batch, and the first `kept_count` axes
// are a batch.
void filter_layout::choose_zyx(const dims& out_shape, std::int64_t shortest_row, std::int64_t kept_count) {
  dims chosen;
  const auto take = [&](const auto& is_candidate) {
    for (std::int64_t axis = std::ssize(space.extents); axis-- > kept_count && chosen.size() < 3;)
      if (!chosen.contains(axis) && is_candidate(axis)) chosen.push_back(axis);
  };
  auto last = std::ssize(space.extents) - 1;
  if (last > kept_count && space.extents[last] < shortest_row && space.extents[last - 1] >= 16 * shortest_row &&
      !is_channel(last - 1))
    --last;
  if (last >= 0 && (get_window_extent(last) > 1 || pass_.box.list_filtered_axes().size() < 3)) chosen.push_back(last);
  take([&](std::int64_t axis) { return get_window_extent(axis) > 1; });
  take([&](std::int64_t axis) { return !is_channel(axis); });
  // A window's depth costs registers, and its height only local memory.
  const auto has_large_window_z = [&] { return get_window_extent(chosen[2]) > 2 * get_window_extent(chosen[1]); };
  // A short y would leave a tile nearly empty, where z lies next to x and could fill it.
  const auto has_short_y = [&] {
    const std::int64_t height = space.extents[chosen[1]];
    return chosen[2] > chosen[1] && get_window_extent(chosen[1]) <= 8 && height < 32 &&
           height < space.extents[chosen[2]];
  };
  if (chosen.size() == 3 && (has_large_window_z() || has_short_y())) std::swap(chosen[1], chosen[2]);

  layout ordered = space.copy_without_axes();
  for (const std::int64_t axis : list_axes(space.get_rank()))
    if (!chosen.contains(axis)) ordered.append_axis(space, axis);
  z_axis = ordered.get_rank();
  for (std::size_t i = 3; i-- > 0;)
    i < chosen.size() ? ordered.append_axis(space, chosen[i]) : ordered.append_unit_axis();
  space = std::move(ordered);

  outputs = space;
  for (std::size_t axis = z_axis; axis < space.get_rank(); ++axis)
    if (const auto source = find_source_axis(axis)) outputs.extents[axis] = out_shape[*source];
}

}  // namespace quartet::detail

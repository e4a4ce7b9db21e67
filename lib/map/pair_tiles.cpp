#include "map/pair_tiles.hpp"

#include "codegen/expression.hpp"
#include "graph/variation.hpp"
#include "graph/views.hpp"

namespace quartet::detail {
namespace {

// A GPU holds the operands of so few terms in registers anyway.
constexpr std::int64_t max_untiled_term_count = 4;
constexpr std::int64_t min_row_count = 4;
constexpr std::int64_t min_column_count = 4;

constexpr axis_mask term_axis_mask = 1;

// The axes that only one of the term's two largest operands varies along, for each of them.
std::optional<std::pair<axis_mask, axis_mask>> find_pair_axes(const program& term) {
  const layout space(term);
  const auto leading = find_leading_operand(term, space);
  if (!leading) return std::nullopt;
  const auto get_axes = [&](std::size_t i) {
    return find_varying_axes(term.shape, space.rows[i].strides) & ~term_axis_mask;
  };
  const axis_mask first = get_axes(*leading);
  std::optional<std::size_t> other;
  for (std::size_t i = 0; i < term.operands.size(); ++i)
    if ((get_axes(i) & ~first).any() && (first & ~get_axes(i)).any() &&
        (!other || space.count_distinct(i) > space.count_distinct(*other)))
      other = i;
  if (!other) return std::nullopt;
  return std::pair(first & ~get_axes(*other), get_axes(*other) & ~first);
}

// Replaces a largest subexpression that varies along `own_axes` and not along `other_axes` by the result `field`, and
// returns it. One that varies along the terms comes first.
node_ptr extract_side(node_ptr& term, axis_mask own_axes, axis_mask other_axes, std::size_t field) {
  variation_table table;
  node_ptr side;
  replace_nodes(term, [&](const node_ptr& source) -> node_ptr {
    const auto& [axes, cost, is_movable] = table.get_entry(*source);
    if (!is_movable || (axes & own_axes).none() || (axes & other_axes).any()) return nullptr;
    if (!side || (axes[0] && !table.get_entry(*side).axes[0])) side = source;
    return source;
  });
  if (!side) return nullptr;
  // Each use of an array makes a node of its own.
  const auto is_side = [&](const node& source) {
    return &source == side.get() || (source.kind == node_kind::array && side->kind == node_kind::array &&
                                     is_same_mapping(source.array, side->array));
  };
  // Mesa miscompiles a struct with a byte beside a wider member.
  const node_ptr result = make_cast_node(make_result_node(promote(side->type), field), side->type);
  term = replace_nodes(term, [&](const node_ptr& source) { return is_side(*source) ? result : nullptr; });
  return make_cast_node(side, promote(side->type));
}

bool is_compensated(const pair_tiles& tiles) {
  return tiles.space.extents.back() > max_uncompensated_count && !is_integer(tiles.term.get_type()) &&
         std::string_view(tiles.sum_operator) == "add";
}

// Returns false if no tile fits local memory.
bool choose_geometry(const device_info& device, pair_tiles& tiles, std::int64_t accumulator_bytes) {
  pair_tiles::side& rows = tiles.rows;
  pair_tiles::side& columns = tiles.columns;
  const std::int64_t row_count = tiles.space.extents[tiles.row_axis];
  const std::int64_t column_count = tiles.get_column_count();
  const std::int64_t value_bytes = std::max<std::int64_t>(
      {rows.values.get_value_bytes(), columns.values.get_value_bytes(), tiles.term.get_value_bytes()});
  if (device.tuned.load_vectors != 0) {
    const std::int64_t max_sum_count =
        std::min(limit_unroll_factor(tiles.input, 1, 16) * 4, limit_unroll_factor(tiles.term, 1, 64));
    rows.width = columns.width = vector_bytes / value_bytes;
    rows.vector_count = max_sum_count >= 32 && accumulator_bytes <= 16 ? 2 : 1;
    columns.vector_count = max_sum_count >= 64 && !is_compensated(tiles) && column_count > columns.width ? 2 : 1;
    const std::int64_t group_size = device.clamp_group_size(device.tuned.pairs_group_size);
    rows.thread_count = std::min({std::int64_t{8}, group_size, ceil_pow2(ceil_div(row_count, rows.get_extent()))});
    columns.thread_count =
        std::min(group_size / rows.thread_count, ceil_pow2(ceil_div(column_count, columns.get_extent())));
    rows.thread_count = group_size / columns.thread_count;
  } else {
    // Eight vectors of 256 bits hide the latency of a multiply-add.
    rows.width = std::min(64 / value_bytes, floor_pow2(row_count));
    columns.width = 4;
    rows.block_count = row_count > 32 ? 8 : 2;
    columns.block_count = column_count > 32 ? 32 : 8;
  }
  const std::int64_t term_bytes = (rows.get_extent() + rows.width) * rows.values.get_value_bytes() +
                                  (columns.get_extent() + columns.width) * columns.values.get_value_bytes();
  // An epilogue may need local memory too.
  const std::int64_t free_bytes =
      device.limits.local_bytes * 7 / 8 - columns.thread_count * rows.get_extent() * accumulator_bytes;
  tiles.staged_term_count = floor_pow2(std::min<std::int64_t>(
      {device.tuned.pairs_staged_term_count, ceil_pow2(tiles.space.extents.back()), free_bytes / term_bytes}));
  return free_bytes >= term_bytes;
}

void add_side(kernel_launch& kernel, const char* prefix, const std::array<const char*, 5>& macros,
              const pair_tiles::side& side, const layout& space, std::size_t axis) {
  add_expression(kernel, prefix, side.values, space, side.first_row, {.may_start_anywhere = true});
  const bool follows_terms = std::ranges::any_of(
      std::span(space.rows.data() + side.first_row, side.values.operands.size()), [&](const layout::row& row) {
        return row.strides.back() != 0 && std::abs(row.strides.back()) < std::abs(row.strides[axis]);
      });
  const std::array<std::int64_t, 5> values{side.width, side.vector_count, side.thread_count, side.block_count,
                                           follows_terms};
  for (std::size_t i = 0; i < macros.size(); ++i) kernel.define(macros.at(i), values.at(i));
}

}  // namespace

std::optional<separated_sum> separate_sum(const device_info& device, const program& input) {
  const node* sum = nullptr;
  for (const step& next : input.steps)
    if (next.opens_loop && next.scope < 0 && (sum == nullptr || count_terms(*next.source) > count_terms(*sum)))
      sum = next.source;
  if (sum == nullptr || input.shape.size() == dims::capacity || input.has_step(node_kind::result)) return std::nullopt;
  const node_ptr& term = sum->inputs[0];
  const std::int64_t term_count = term->shape[sum->axis];
  const std::int64_t sum_count = count_elements(input.shape);
  const bool is_broadcast = is_broadcast_in(*sum, sum_count);
  if (term_count == 0 || sum_count < ceil_div(device.tuned.pairs_min_operation_count, term_count) ||
      sum_count > max_element_count / term_count ||
      (term_count <= max_untiled_term_count && (device.tuned.load_vectors != 0 || is_broadcast)))
    return std::nullopt;

  dims term_shape = input.shape;
  term_shape.push_back(term_count);
  const auto move_axis_last = [&](const tensor& operand) {
    tensor view = operand;
    view.shape = sum->shape;
    if (sum->shape.size() < operand.shape.size()) view.strides = remove_entry(operand.strides, sum->axis);
    view.shape.push_back(term_count);
    view.strides.push_back(operand.strides[sum->axis]);
    return broadcast_to(view, term_shape);
  };
  const node_ptr result = make_result_node(sum->type);
  return separated_sum{
      input.shape, make_broadcast_node(apply_view(term, term->shape, move_axis_last), term_shape),
      replace_nodes(input.root, [&](const node_ptr& source) { return source.get() == sum ? result : nullptr; })};
}

std::int64_t pair_tiles::count_row_tiles() const {
  dims steps = select_entries(space.extents, list_axes(space.get_rank() - 2));
  steps[row_axis] = ceil_div(steps[row_axis], rows.get_extent());
  return count_elements(steps);
}

std::optional<pair_tiles> choose_pair_tiles(const device_info& device, const separated_sum& sum,
                                            const epilogue& outputs, const dims& reduced_axes,
                                            std::int64_t accumulator_bytes, const dims& positions) {
  const std::size_t rank = sum.shape.size();
  dims term_shape = sum.shape;
  term_shape.push_back(sum.term->shape.back());
  const auto flatten_term = [&](const node_ptr& root) { return *flatten(root, term_shape, unlimited_program_size); };
  const program whole_term = flatten_term(sum.term);
  const auto pair_axes = find_pair_axes(whole_term);
  if (!pair_axes || outputs.kept_axis_count.value_or(0) > 0 || outputs.overwrites(whole_term)) return std::nullopt;

  const program input = *flatten(sum.values, sum.shape, unlimited_program_size);
  layout given(input, outputs);
  const auto list_own_axes = [&](axis_mask mask) {
    return given.sort_outermost_first(list_masked_axes(mask, rank + 1), given.output_row);
  };
  const auto get_min_stride = [&](axis_mask mask) {
    return std::abs(given.get_output().strides[list_own_axes(mask).back()]);
  };
  const axis_mask reduced = to_axis_mask(reduced_axes, rank + 1) & find_varying_axes(term_shape, term_shape);
  auto [row_axes, column_axes] = *pair_axes;
  if (reduced_axes.empty() ? get_min_stride(column_axes) < get_min_stride(row_axes) : (reduced & row_axes).any())
    std::swap(row_axes, column_axes);
  if (!reduced_axes.empty() && (reduced.none() || (reduced & ~column_axes).any())) return std::nullopt;
  const axis_mask last_axes = reduced.any() ? reduced : column_axes;

  node_ptr term = sum.term;
  const node_ptr left = extract_side(term, row_axes, last_axes, 0);
  const node_ptr right = extract_side(term, last_axes, row_axes, 1);
  if (!left || !right) return std::nullopt;
  const std::size_t position_row = given.rows.size();
  if (!positions.empty()) given.rows.push_back({positions});
  given.append_unit_axis();
  given.extents = term_shape;
  pair_tiles tiles{{flatten_term(left), 0}, {flatten_term(right), 0}, flatten_term(term), input, 0, {}};
  tiles.sum_operator = sum.sum_operator;
  tiles.empty_sum = sum.empty_sum.value_or(make_scalar(sum.term->type, 0));
  tiles.rows.first_row = given.append_rows(tiles.rows.values);
  tiles.columns.first_row = given.append_rows(tiles.columns.values);
  tiles.first_term_row = given.append_rows(tiles.term);

  layout& space = tiles.space = given.copy_without_axes();
  space.append_merged(given, list_own_axes(~(row_axes | last_axes | term_axis_mask)));
  space.append_merged(given, list_own_axes(row_axes));
  tiles.row_axis = space.get_rank() - 1;
  space.append_merged(given, reduced.any() ? list_masked_axes(reduced, rank + 1) : list_own_axes(last_axes));
  space.append_axis(given, rank);
  space.has_flat_index = false;
  if ((reduced.any() &&
       (space.get_rank() != tiles.row_axis + 3 || space.rows[position_row].strides[tiles.row_axis + 1] > 1)) ||
      space.extents[tiles.row_axis] < min_row_count || tiles.get_column_count() < min_column_count ||
      !choose_geometry(device, tiles, accumulator_bytes))
    return std::nullopt;
  return tiles;
}

void add_pair_tiles(kernel_launch& kernel, const pair_tiles& tiles, std::int64_t split_length,
                    std::int64_t term_split_length) {
  const layout& space = tiles.space;
  const std::size_t column_axis = space.get_rank() - 2;
  add_side(kernel, "left", {"ROW_WIDTH", "ROW_VECTORS", "ROW_THREADS", "ROW_BLOCKS", "LEFT_FOLLOWS_TERMS"}, tiles.rows,
           space, tiles.row_axis);
  add_side(kernel, "right",
           {"COLUMN_WIDTH", "COLUMN_VECTORS", "COLUMN_THREADS", "COLUMN_BLOCKS", "RIGHT_FOLLOWS_TERMS"}, tiles.columns,
           space, column_axis);
  const vector_access access{.axis = tiles.row_axis, .may_start_anywhere = true};
  add_expression(kernel, "term", tiles.term, space, tiles.first_term_row, access);
  add_input(kernel, tiles.input, space, access);
  kernel.define_type("sum_t", tiles.term.get_type());
  kernel.define_text("SUM_OPERATOR", tiles.sum_operator);
  kernel.add_scalar("empty_sum", tiles.empty_sum);
  kernel.define("ROW_AXIS", static_cast<std::int64_t>(tiles.row_axis));
  kernel.define("STAGED_TERMS", tiles.staged_term_count);
  kernel.define("HAS_CHUNKS", space.extents.back() > tiles.staged_term_count);
  kernel.define("IS_COMPENSATED", is_compensated(tiles));

  dims steps = space.extents;
  steps[tiles.row_axis] = ceil_div(steps[tiles.row_axis], tiles.rows.get_extent());
  steps[column_axis] = ceil_div(steps[column_axis], split_length);
  steps.back() = ceil_div(steps.back(), term_split_length);
  add_space(kernel, space, steps);
  kernel.add_index("term_split_length", term_split_length);
  kernel.add_index("split_length", split_length);
  kernel.set_grid(count_elements(steps), tiles.rows.thread_count * tiles.columns.thread_count);
}

}  // namespace quartet::detail

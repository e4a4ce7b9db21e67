#include "fft/on_chip.hpp"

#include "codegen/expression.hpp"
#include "fft/mixed_source.hpp"
#include "fft/tile_source.hpp"
#include "graph/variation.hpp"
#include "map/plan.hpp"
#include "map/reorder.hpp"
#include "map/split.hpp"

namespace quartet::detail {
namespace {

// The kernels unroll dozens of loads, so a longer expression is stored first.
constexpr std::size_t max_fused_step_count = 12;
// The same for those after a transform, where storing costs more.
constexpr std::size_t max_joined_step_count = 40;

/// One kernel's work.
struct kernel_work {
  const fft_problem& problem;  ///< of the first transform
  const tensor& roots;
  program input;
  std::optional<program> between;
  epilogue outputs;
  dtype result_type;
  std::size_t first_between_row = 0;

  bool is_in_place() const { return outputs.overwrites(input); }
};

// The batch axes, merged, and then `axis_count` transformed ones.
layout arrange_axes(kernel_work& work, std::size_t axis_count) {
  const fft_problem& problem = work.problem;
  layout given(work.input, work.outputs);
  if (work.between) work.first_between_row = given.append_rows(*work.between);
  const dims batch_axes = list_other_axes(given.get_rank(), problem.axes);
  layout space = given.copy_without_axes();
  space.append_merged(
      given, work.outputs.kept_axis_count ? batch_axes : given.sort_outermost_first(batch_axes, given.output_row));
  if (space.get_rank() == 0) space.append_unit_axis();
  if (problem.axes.size() < axis_count) space.append_unit_axis();
  for (const std::int64_t axis : problem.axes) space.append_axis(given, axis);
  return space;
}

// A reduction in the epilogue needs each group to stay within one of its outputs.
void check_kept_axes(const kernel_work& work, bool has_one_item_per_group) {
  const std::size_t kept_count = work.outputs.kept_axis_count.value_or(0);
  if (kept_count > 0 && (!has_one_item_per_group || std::cmp_less(std::ranges::min(work.problem.axes), kept_count)))
    throw not_fusable("a transform's tile would hold several of the reduction's outputs");
}

constexpr memory_order row_major_order{tile_axis::x, tile_axis::y, tile_axis::batch};

memory_order get_memory_order(const layout& space, std::size_t row) {
  memory_order order = row_major_order;
  std::ranges::stable_sort(order, {}, [&](tile_axis axis) {
    const std::int64_t stride =
        std::abs(space.rows[row].strides[space.get_rank() - 1 - static_cast<std::size_t>(axis)]);
    return std::pair(stride == 0, stride);
  });
  return order;
}

std::optional<fft_tile_plan> plan_problem_tile(const device_info& device, const fft_problem& problem,
                                               const memory_order& in, const memory_order& out) {
  const dims lengths = problem.get_lengths();
  if (!std::ranges::all_of(lengths, is_pow2) || lengths.size() > 2 || problem.get_complex_width() < 2)
    return std::nullopt;
  return plan_fft_tile(device, {problem.get_complex_width(), lengths.size() == 2 ? lengths[0] : 1, problem.precision,
                                problem.kind == fft_kind::real_forward, in, out});
}

// How many lines lines.cl takes at once, or 0 if it cannot take these.
std::int64_t choose_line_count(const device_info& device, const fft_problem& problem) {
  const std::int64_t length = problem.get_lengths()[0];
  if (problem.axes.size() > 1 || !has_small_factors(length) || (problem.is_real() && length % 2 != 0)) return 0;
  const std::int64_t line_bytes = (problem.get_complex_width() + 1) * get_size(get_complex_type(problem.precision));
  const std::int64_t capacity = std::min<std::int64_t>(device.limits.local_bytes - 64, device.tuned.fft_tile_bytes);
  const std::int64_t widest =
      std::clamp<std::int64_t>(device.tuned.fft_vector_bytes / get_size(problem.precision), 2, 16);
  const std::int64_t lines = floor_pow2(
      std::min({capacity / line_bytes, widest, std::max<std::int64_t>(2 * problem.get_batch_size() - 1, 2)}));
  // Narrow vectors are slower than two passes with wide ones.
  return lines >= 2 && (2 * lines >= widest || length <= 1024) ? lines : 0;
}

kernel_launch& add_kernel(operation_plan& plan, const char* file, const char* name, const kernel_work& work,
                          const layout& space) {
  kernel_launch& kernel = plan.add_kernel(file, name);
  kernel.define_type("real_t", work.problem.precision);
  kernel.define_type("complex_t", get_complex_type(work.problem.precision));
  kernel.define("INVERSE", work.problem.is_inverse());
  kernel.define("REAL", work.problem.is_real());
  kernel.define("IS_JOINED", work.between.has_value());
  kernel.add_input("roots", work.roots);
  if (work.between)
    add_expression(kernel, "between", *work.between, space, work.first_between_row,
                   {.axis = space.get_rank() - 1, .may_start_anywhere = true});
  return kernel;
}

// The second transform has the first's tile. Between them, each follows the order of its own side.
fft_tile_list join_tiles(const fft_problem& problem, const fft_tile_plan& tile) {
  fft_tile_list tiles(2, tile);
  tiles[0].size.out = tile.size.in;
  tiles[1].size.in = tile.size.out;
  tiles[1].size.untangles = problem.kind == fft_kind::real_inverse;
  tiles[0].in_order = 0;
  tiles[1].in_order = tiles[1].size.untangles && tile.size.out[0] == tile_axis::x ? 1 : 0;
  return tiles;
}

// The part that tile.cl and mixed.cl share.
void add_group_parts(kernel_launch& kernel, const kernel_work& work, const layout& space) {
  const std::size_t x = space.get_rank() - 1;
  add_input(
      kernel, work.input, space,
      {.axis = x, .count = work.problem.kind == fft_kind::real_forward ? 2 : 1, .is_in_place = work.is_in_place()});
  const bool is_output_aligned =
      !is_complex(work.result_type) && work.outputs.is_stored && work.outputs.is_aligned(space, {x, 2});
  add_epilogue(kernel, work.outputs, space, {{work.result_type}, x, is_output_aligned});
  add_space(kernel, space, space.extents);
  kernel.add_index("items", work.problem.get_batch_size());
}

// The orders of the arrays come first. `fits_on_chip` has found that the last one serves.
void plan_group_kernel(operation_plan& plan, kernel_work& work) {
  const fft_problem& problem = work.problem;
  const layout space = arrange_axes(work, 2);
  const std::size_t leading = find_leading_operand(work.input, space).value_or(space.output_row);
  for (const auto& [in, out] : {std::pair(get_memory_order(space, leading), get_memory_order(space, space.output_row)),
                                std::pair(row_major_order, row_major_order)}) {
    if (const auto tile = plan_problem_tile(plan.device, problem, in, out);
        tile && (!work.between || tile->fits_local_memory(plan.device))) {
      check_kept_axes(work, tile->batch_bits == 0);
      kernel_launch& kernel = add_kernel(plan, "fft/tile.cl", "fft_tile", work, space);
      kernel.define("ROOT_BITS", get_log2(work.roots.shape[0]));
      add_tile_schedule(kernel, work.between ? join_tiles(problem, *tile) : fft_tile_list{*tile});
      add_group_parts(kernel, work, space);
      return kernel.set_grid(ceil_div(problem.get_batch_size(), std::int64_t{1} << tile->batch_bits) << tile->split,
                             tile->get_group_size());
    }
    if (const auto tile = plan_mixed_tile(plan.device, {problem, in[0], out[0], work.between.has_value(),
                                                        work.outputs.kept_axis_count.value_or(0) > 0})) {
      check_kept_axes(work, tile->item_count == 1);
      kernel_launch& kernel = add_kernel(plan, "fft/mixed.cl", "fft_mixed", work, space);
      kernel.define("ROOT_COUNT", work.roots.shape[0]);
      add_small_roots(kernel, problem.precision);
      add_mixed_steps(kernel, *tile);
      add_group_parts(kernel, work, space);
      return kernel.set_grid(ceil_div(problem.get_batch_size(), tile->item_count), tile->group_size);
    }
  }
  throw not_fusable("local memory cannot hold a transform's tile whole");
}

void plan_lines_kernel(operation_plan& plan, kernel_work& work) {
  const std::int64_t line_count = choose_line_count(plan.device, work.problem);
  const layout space = arrange_axes(work, 1);
  const std::size_t leading = find_leading_operand(work.input, space).value_or(space.output_row);
  const std::size_t x = space.get_rank() - 1;
  check_kept_axes(work, false);

  kernel_launch& kernel = add_kernel(plan, "fft/lines.cl", "fft_lines", work, space);
  add_small_roots(kernel, work.problem.precision);
  kernel.define("LINES", line_count);
  kernel.define("LENGTH", work.problem.get_complex_width());
  kernel.define("HAS_ADJACENT_LINES", space.rows[leading].strides[x - 1] == 1);
  add_input(kernel, work.input, space, {.axis = x, .is_in_place = work.is_in_place()});
  const dims& strides = space.get_output().strides;
  add_epilogue(kernel, work.outputs, space, {{work.result_type}, strides[x - 1] == 1 && strides[x] != 1 ? x - 1 : x});
  dims steps = space.extents;
  steps[x - 1] = ceil_div(steps[x - 1], line_count);
  steps[x] = 1;
  add_space(kernel, space, steps);
  kernel.set_grid(count_elements(steps), 1);
}

// `values` with the pass's scale applied to their result node.
program flatten_scaled(const node_ptr& values, const fft_pass& pass) {
  const node_ptr scaled = scale_values(make_result_node(pass.output.array.type), pass.transform->scale);
  const node_ptr root = replace_nodes(
      values, [&](const node_ptr& source) { return source->kind == node_kind::result ? scaled : nullptr; });
  program result = *flatten(root, pass.output.array.shape, unlimited_program_size);
  if (result.steps.size() > max_joined_step_count)
    throw not_fusable("the expression is too long for a transform's kernel");
  return result;
}

epilogue make_pass_epilogue(const fft_pass& pass, const epilogue* fused) {
  const tensor& output = pass.output.array;
  if (fused == nullptr)
    return {output, scale_values(make_result_node(output.type), pass.transform->scale, pass.output.factors),
            pass.transform->get_output_shape()};
  epilogue outputs = *fused;
  outputs.expression = flatten_scaled(fused->expression->root, pass);
  return outputs;
}

}  // namespace

bool fits_on_chip(const device_info& device, const fft_problem& problem, bool is_joined) {
  // A kernel's layout has an axis for the batch and for y, even where the array has none.
  if (problem.shape.size() - problem.axes.size() + 2 > dims::capacity) return false;
  if (device.tuned.fft_vector_bytes > 0) return choose_line_count(device, problem) > 0;
  const bool is_batch_innermost =
      problem.get_batch_size() > 1 && get_row_major_strides(problem.shape)[problem.axes.back()] > 1;
  const memory_order order =
      is_batch_innermost ? memory_order{tile_axis::batch, tile_axis::x, tile_axis::y} : row_major_order;
  const auto fits = [&](const memory_order& axes) {
    const auto tile = plan_problem_tile(device, problem, axes, axes);
    return (tile && (!is_joined || tile->fits_local_memory(device))) ||
           plan_mixed_tile(device, {problem, axes[0], axes[0], is_joined});
  };
  return fits(order) && (!is_batch_innermost || fits(row_major_order));
}

void plan_on_chip(operation_plan& plan, const fft_pass& pass, const pass_fusion& fusion) {
  const fft_problem& problem = *pass.transform;
  const tensor& output = pass.output.array;
  program input = plan_input(
      plan, plan_reorder(plan, pass.input, sort_outermost_first(list_axes(output.shape.size()), output.strides),
                         problem.axes));
  if (input.steps.size() > (pass.response ? max_joined_step_count : max_fused_step_count))
    input = plan_input(plan, make_array_node(plan_evaluate(plan, input.root)));
  const fft_pass& last = fusion.second != nullptr ? *fusion.second : pass;
  kernel_work work{problem,
                   pass.roots,
                   std::move(input),
                   std::nullopt,
                   make_pass_epilogue(last, fusion.outputs),
                   last.output.array.type};
  if (fusion.between) work.between = flatten_scaled(fusion.between, pass);
  if (pass.response) work.between = flatten_scaled(scale_values(make_result_node(output.type), 1, pass.response), pass);
  if (work.between && !work.between->has_step(node_kind::result)) throw not_fusable("the transforms are independent");
  (plan.device.tuned.fft_vector_bytes > 0 ? plan_lines_kernel : plan_group_kernel)(plan, work);
}

}  // namespace quartet::detail

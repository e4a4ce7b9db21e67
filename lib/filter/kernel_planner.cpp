#include "filter/kernel_planner.hpp"

#include <numeric>

#include "filter/rank.hpp"

namespace quartet::detail {
namespace {

std::string write_filter_list(generator_context& /*context*/, std::size_t count, bool has_input_per_filter) {
  std::string choices;
  std::string fields;
  for (std::size_t f = 0; f < count; ++f) {
    append(choices, "{}(value).f{}{}", f + 1 < count ? fmt::format("f == {} ? ", f) : "", f,
           f + 1 < count ? " : " : "");
    append(fields, ".f{0} = GET({0}), ", f);
  }
  return fmt::format("#define GET_FILTER_INPUT(value, f) ({})\n#define MAKE_RESULT(GET) ({})",
                     has_input_per_filter ? choices : "value", count > 1 ? "(result_t){" + fields + '}' : "GET(0)");
}

}  // namespace

filter_kernel_planner::filter_kernel_planner(operation_plan& plan, const program& input, const filter& pass,
                                             const epilogue& outputs)
    : plan_(plan),
      input_(input),
      pass_(pass),
      outputs_(outputs),
      type_(input.get_type()),
      arranged_(input, pass, outputs),
      space_(arranged_.space),
      z_(arranged_.z_axis),
      window_{{1, 1, 1}, {}, 0} {
  value_types_ = input.root->kind == node_kind::bundle ? get_member_types(*input.root) : type_list{input.get_type()};
  for (std::size_t i = 0; i < 3; ++i) {
    axes_[i] = arranged_.find_source_axis(z_ + i);
    if (!axes_[i]) continue;
    window_.extents[i] = pass.box.extents[*axes_[i]];
    window_.left[i] = pass.box.left[*axes_[i]];
  }
}

// Ordered keys are integers. A GPU gains from narrow ones only where they save it local memory.
dtype filter_kernel_planner::get_tile_value_type() const {
  const bool orders = pass_.operation == window_operation::minimum || pass_.operation == window_operation::maximum;
  if (!is_integer(type_)) return !orders ? type_ : is_double(type_) ? dtype::i64 : dtype::i32;
  const bool is_narrow =
      plan_.device.tuned.load_vectors == 0 || pass_.form == filter_form::chords || pass_.form == filter_form::histogram;
  return orders && is_narrow ? type_ : promote(type_);
}

filter_size filter_kernel_planner::get_problem_size(const window_part& part) const {
  const auto* extents = arranged_.outputs.extents.begin() + z_;
  return {.outputs = {extents[0], extents[1], extents[2]},
          .window = part.extents,
          .left_x = part.left[2],
          .batch = std::accumulate(arranged_.outputs.extents.begin(), extents, std::int64_t{1}, std::multiplies{}),
          .value_bytes = get_size(get_tile_value_type()),
          .form = pass_.form,
          .channels_along_x = arranged_.is_channel(z_ + 2),
          .is_normalized = pass_.is_normalized,
          .filter_count = static_cast<std::int64_t>(pass_.count_filters()),
          .has_input_per_filter = has_input_per_filter()};
}

// Bounds the rounding of a flat window's result, in half epsilons. `max_per_axis` is for a sum in several levels.
std::int64_t filter_kernel_planner::get_flat_tolerance(std::int64_t max_per_axis) const {
  std::int64_t tolerance = 0;
  for (const std::int64_t extent : select_entries(pass_.box.extents, pass_.box.list_filtered_axes()))
    tolerance += 2 + std::min(extent / 2, max_per_axis);
  return pass_.is_normalized ? tolerance : 0;
}

dims filter_kernel_planner::get_channel_strides() const {
  dims strides = dims::filled(space_.get_rank(), 0);
  for (std::size_t axis = 0; axis < space_.get_rank(); ++axis)
    if (arranged_.is_channel(axis)) strides[axis] = arranged_.get_weight_strides()[axis];
  return strides;
}

kernel_launch& filter_kernel_planner::add_kernel(const char* file, const char* name, const kernel_shape& shape,
                                                 const epilogue& outputs, const layout& output_space,
                                                 const dims& positions) const {
  const auto& [part, access, tile_counts, planes_per_group, results] = shape;
  kernel_launch& kernel = plan_.add_kernel(file, name);
  kernel.define("WINDOW_Z", part.extents[0]);
  kernel.define("WINDOW_Y", part.extents[1]);
  kernel.define("WINDOW_X", part.extents[2]);
  kernel.define("TAP_BITS", get_log2(ceil_pow2(part.extents[0] * part.extents[1] * part.extents[2])));
  kernel.define("CONSTANT", pass_.box.has_constant());
  kernel.define("OPERATION", static_cast<std::int64_t>(pass_.operation));
  kernel.define("FLOATING", !is_integer(type_));
  kernel.define_type("element_t", type_);
  kernel.define_type("tile_value_t", get_tile_value_type());
  add_input(kernel, input_, space_, access);
  add_epilogue(kernel, outputs, output_space,
               {results.empty() ? type_list(pass_.count_filters(), type_) : results, access.axis,
                plan_.device.tuned.load_vectors != 0 && outputs.is_aligned(output_space, access), access.count});

  // A search for a rank reads its window a dozen times, with several operations for each value.
  const auto& [depth, height, width] = part.extents;
  const std::int64_t tap_count = pass_.form != filter_form::separable
                                     ? depth * height * width
                                     : std::min(depth + height + width, max_tiled_row_window);
  kernel.add_work(static_cast<double>(count_elements(output_space.extents)) * static_cast<double>(tap_count) *
                  (pass_.form == filter_form::gather ? 48 : 2));

  dims steps = space_.extents;
  std::ranges::copy(tile_counts, steps.begin() + z_);
  add_space(kernel, output_space, steps, positions);
  for (std::size_t axis = 0; axis < space_.get_rank(); ++axis)
    kernel.require_index(2 * (space_.extents[axis] + arranged_.get_window_extent(axis)));
  const auto* extents = space_.extents.begin() + z_;
  const auto get_mode = [&](std::size_t i) {
    return static_cast<std::int64_t>(axes_[i] ? pass_.box.boundaries[*axes_[i]] : boundary::valid);
  };
  kernel.add_index_struct("window", "window_t",
                          std::array{extents[0], extents[1], extents[2], part.left[0], part.left[1], part.left[2],
                                     get_mode(0), get_mode(1), get_mode(2), planes_per_group});

  small_vector<std::byte, 64> outside(input_.get_value_bytes());
  for (std::size_t i = 0; i < value_types_.size() && pass_.box.has_constant(); ++i)
    std::copy_n(pass_.box.get_outside_value(value_types_[i]).bytes.begin(), get_size(value_types_[i]),
                outside.begin() + get_member_offset(value_types_, i));
  kernel.add_struct("outside", "input_value_t", {outside.data(), outside.size()});
  return kernel;
}

kernel_launch& filter_kernel_planner::add_kernel(const char* file, const char* name, const zyx& tile_counts,
                                                 std::int64_t planes_per_group, const type_list& results) const {
  return add_kernel(file, name, {window_, {space_.get_rank() - 1}, tile_counts, planes_per_group, results}, outputs_,
                    arranged_.outputs, {});
}

void filter_kernel_planner::add_weights(kernel_launch& kernel, const window_part& part, const tile_plan& tile) const {
  if (pass_.weights.empty()) {
    std::vector<double> halves;
    for (std::size_t i = 0; i < 3; ++i) {
      const filter_descriptor& descriptor = pass_.descriptors[0];
      const std::int64_t order = axes_[i] ? descriptor.orders[*axes_[i]] : 0;
      const std::vector<double> weights =
          make_gaussian_weights(axes_[i] ? descriptor.sigmas[*axes_[i]] : 0, order, part.extents[i]);
      kernel.define(std::array{"SIGN_z", "SIGN_y", "SIGN_x"}[i], order % 2 == 0 ? 1 : -1);
      halves.insert(halves.end(), weights.begin(), weights.begin() + part.extents[i] / 2 + 1);
    }
    return kernel.add_scalar_array("weights", type_, to_bytes(type_, halves));
  }

  const std::int64_t tap_count = count_elements(pass_.box.extents);
  const bool may_have_zeros = is_floating_sum() && !pass_.is_normalized && tile.weights != weights_in::lists;
  // The repair reads results back, and its loops would count against llvmpipe's limit.
  const bool repairs_nan = may_have_zeros && !outputs_.is_fused && !plan_.device.limits.truncates_loops &&
                           tap_count == count_elements(part.extents);
  kernel.define("WEIGHTS_IN", static_cast<std::int64_t>(tile.weights));
  kernel.define("BLOCK_SUMS", is_floating_sum() && (pass_.is_normalized || tap_count > max_plain_tap_count));
  kernel.define("SKIPS_ZEROS", may_have_zeros && !repairs_nan);
  kernel.define("REPAIRS_NAN", repairs_nan);
  kernel.define("UNROLLED", tile.unrolled);
  add_array_list(kernel, "weights", {pass_.weights.data(), pass_.weights.size()}, parameter_kind::input, -1);
  small_vector<std::int64_t, 8> weight_layout{get_weight_stride(0), get_weight_stride(1), get_weight_stride(2)};
  for (const tensor& weights : pass_.weights) weight_layout.push_back(weights.offset + part.weights_offset);
  kernel.add_index_array("weight_layout", {weight_layout.data(), weight_layout.size()});
}

bool filter_kernel_planner::try_plan_tiled(const window_part& part, bool accumulates) const {
  const auto tile = plan_tile(plan_.device, get_problem_size(part));
  if (!tile) return false;

  kernel_launch& kernel = add_kernel("filter/tiled.cl", "stencil",
                                     {part, {space_.get_rank() - 1, tile->vector_width}, tile->tiles, tile->run},
                                     outputs_, arranged_.outputs, get_channel_strides());
  // What a row's last whole vector leaves is rounded up, so that a new width compiles nothing.
  const std::int64_t edge_count =
      (axes_[2] && pass_.box.boundaries[*axes_[2]] != boundary::valid ? part.extents[2] - 1 : 0) +
      (space_.extents.back() % tile->vector_width != 0 ? tile->vector_width - 1 : 0);
  kernel.define("GROUP_SIZE_X", tile->group_size_x);
  kernel.define("GROUP_SIZE_Y", tile->group_size_y);
  kernel.define("SPAN", tile->span);
  kernel.define("ROWS", tile->rows);
  kernel.define("PITCH", tile->pitch);
  kernel.define("SKEW", tile->skew);
  kernel.define("EDGE", tile->vector_width > 1 && tile->prefetched_plane_count > 0 ? edge_count : 0);
  kernel.define("PREFETCHED_PLANES", tile->prefetched_plane_count);
  kernel.define("ITERATES_OVER_Z", tile->iterates_over_z);
  kernel.define("SHARE_ROWS", tile->share_rows);
  kernel.define("FLAT_TOLERANCE",
                get_flat_tolerance(!pass_.weights.empty()
                                       ? std::min<std::int64_t>(16 + count_elements(pass_.box.extents) / 16, 250)
                                       : 64));
  kernel.define("ACCUMULATE", accumulates);
  kernel.define("FILTER_COUNT", static_cast<std::int64_t>(pass_.count_filters()));
  kernel.define("HAS_INPUT_PER_FILTER", has_input_per_filter());
  kernel.generate<write_filter_list>("filter_list", pass_.count_filters(), has_input_per_filter());
  if (accumulates) kernel.add_input("earlier_parts", outputs_.arrays[0]);

  constexpr std::array forms{"filter/separable.cl", "filter/dense.cl", "filter/gather.cl", "filter/chords.cl",
                             "filter/histogram.cl"};
  kernel.include("filter", tile->weights == weights_in::lists ? "filter/tap_lists.cl"
                                                              : forms[static_cast<std::size_t>(pass_.form)]);
  kernel.define("TILED", 1);
  if (pass_.operation == window_operation::sum) add_weights(kernel, part, *tile);
  if (pass_.form >= filter_form::gather) {
    const arranged_footprint taps(pass_.descriptors[0], axes_);
    const zyx start{window_.left[0] - part.left[0], window_.left[1] - part.left[1], window_.left[2] - part.left[2]};
    if (pass_.form != filter_form::chords) kernel.define("SELECTED_RANK", pass_.descriptors[0].rank);
    if (pass_.form == filter_form::chords) add_chords(plan_, kernel, taps, start, part.extents, *tile);
    if (pass_.form == filter_form::gather) add_rank_selection(plan_, kernel, pass_.descriptors[0], taps, part.extents);
    if (pass_.form == filter_form::histogram) add_histogram_runs(plan_, kernel, taps, part.extents, *tile);
  }
  kernel.set_grid(count_groups(tile->tiles), tile->group_size_x * tile->group_size_y);
  return true;
}

void filter_kernel_planner::plan_direct() const {
  kernel_launch& kernel = add_kernel("filter/direct.cl", "stencil_direct",
                                     {window_, {space_.get_rank() - 1}, get_problem_size(window_).outputs}, outputs_,
                                     arranged_.outputs, {});
  kernel.define("TILED", 0);
  kernel.define("SELECTED_RANK", pass_.descriptors[0].rank);
  add_rank_selection(plan_, kernel, pass_.descriptors[0], {pass_.descriptors[0], axes_}, window_.extents);
  const std::int64_t output_count = count_elements(arranged_.outputs.extents);
  const std::int64_t group_size = plan_.device.clamp_group_size(plan_.device.tuned.stencil_group_size);
  kernel.add_index("output_count", output_count);
  kernel.set_grid(ceil_div(output_count, group_size), group_size);
}

kernel_launch& filter_kernel_planner::add_wide_kernel(const char* name, const window_part& part, const wide_plan& wide,
                                                      const epilogue& outputs, const layout& output_space,
                                                      const dims& positions) const {
  const vector_access access{.axis = space_.get_rank() - 1,
                             .count = wide.vector_width,
                             .may_start_anywhere = arranged_.outputs.extents.back() % wide.vector_width != 0};
  kernel_launch& kernel =
      add_kernel("filter/wide.cl", name, {part, access, wide.tiles}, outputs, output_space, positions);
  kernel.define("BLOCK", wide.block);
  kernel.define("GROUP_SIZE_ALONG", wide.group_size_along);
  kernel.define("GROUP_SIZE_BATCH", wide.group_size_batch);
  kernel.define("INNER_TILES", wide.inner_tile_count);
  return kernel;
}

// For each group, the result over the tiles that lie inside all its windows.
tensor filter_kernel_planner::plan_inner_tiles(wide_plan wide) const {
  window_part part = window_;
  const std::size_t along = part.extents[2] > 1 ? 2 : 1;
  const std::int64_t inner_tile_count = std::exchange(wide.inner_tile_count, 0);
  part.extents[along] = wide.group_size_along * wide.block;
  part.left[along] -= part.extents[along];
  layout tiles = arranged_.outputs;
  tiles.extents[z_ + along] = wide.tiles[along] += inner_tile_count - 1;
  const tensor partials = plan_.add_temporary(type_, tiles.extents);
  tiles.rows[tiles.output_row] = {partials.strides};
  kernel_launch& kernel = add_wide_kernel("stencil_tile_partials", part, wide, {partials}, tiles, {});
  kernel.define("WRITES_PARTIALS", 1);
  kernel.set_grid(count_groups(wide.tiles), wide.group_size_along * wide.group_size_batch);

  window box{dims::filled(tiles.get_rank(), 1), dims::filled(tiles.get_rank(), 0), {}, 0};
  box.boundaries.assign(tiles.get_rank(), boundary::valid);
  box.extents[z_ + along] = inner_tile_count;
  tensor result = plan_.add_temporary(type_, box.get_output_shape(partials.shape));
  plan_pass(plan_, make_array_node(partials), {filter_form::separable, pass_.operation, box}, {result});
  return result;
}

void filter_kernel_planner::plan_wide_box() const {
  const wide_plan wide = plan_wide(plan_.device, get_problem_size(window_));
  const auto inner_tiles = wide.inner_tile_count > 0 ? std::optional(plan_inner_tiles(wide)) : std::nullopt;
  kernel_launch& kernel = add_wide_kernel("stencil_wide", window_, wide, outputs_, arranged_.outputs,
                                          inner_tiles ? inner_tiles->strides : dims{});
  kernel.define("FLAT_TOLERANCE", get_flat_tolerance(40));
  if (inner_tiles) kernel.add_input("inner_tiles", *inner_tiles);
  kernel.set_grid(count_groups(wide.tiles), wide.group_size_along * wide.group_size_batch);
}

}  // namespace quartet::detail

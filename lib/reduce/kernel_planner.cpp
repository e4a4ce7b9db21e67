#include "reduce/kernel_planner.hpp"

#include "reduce/geometry.hpp"
#include "reduce/pair_order.hpp"

namespace quartet::detail {
namespace {

// The width of a load where the reduction is latency-bound, which leaves more work-items than 16 bytes do.
constexpr std::int64_t latency_bound_load_bytes = 8;

class kernel_planner {
 public:
  kernel_planner(operation_plan& plan, const program& input, const dims& axes, const accumulator_set& accumulators,
                 const epilogue& outputs)
      : plan_(plan),
        device_(plan.device),
        input_(input),
        accumulators_(accumulators),
        outputs_(outputs),
        has_vectors_(device_.tuned.load_vectors != 0) {
    const dims kept_axes = list_other_axes(input.shape.size(), axes);
    layout given(input, outputs);
    given.rows.push_back({get_position_strides(input.shape, axes, accumulators)});
    leading_ = find_leading_operand(input, given).value_or(given.output_row);
    const auto pairs = find_pair_order(device_, input, given, axes);
    if (pairs) leading_ = pairs->leading_row;

    space_ = given.copy_without_axes();
    is_over_pairs_ = pairs.has_value();
    space_.has_flat_index = !is_over_pairs_;
    if (pairs && pairs->unrolled_axis) {
      space_.append_axis(given, *pairs->unrolled_axis);
      unrolled_extent_ = space_.extents[0];
    }
    space_.append_merged(given, pairs ? pairs->kept_axes : given.sort_outermost_first(kept_axes, leading_));
    kept_count_ = space_.get_rank();
    space_.append_merged(given, given.sort_outermost_first(axes, leading_));
    if (space_.get_rank() == kept_count_) space_.append_unit_axis();
    output_count_ = count_elements(select_entries(input.shape, kept_axes));
    length_ = count_elements(select_entries(input.shape, axes));
  }

  void plan() {
    const layout::row output = space_.get_output();
    const auto dense = is_over_pairs_ ? std::nullopt : find_dense_blocks();
    if (!dense || !(try_plan_short_rows(*dense) || try_plan_narrow(*dense)))
      are_lanes_outputs() ? plan_columns_kernel() : plan_rows_kernel();
    if (!partials_) return;

    space_.rows[space_.output_row] = output;
    plan_combine_splits(plan_, accumulators_, *partials_, outputs_, get_kept_space(space_, kept_count_), length_);
  }

 private:
  struct split_size {
    std::int64_t count;
    std::int64_t max_term_count;    ///< in one split
    std::int64_t max_chain_length;  ///< in one accumulator
  };

  /// The input as one flat range of matrices, whose columns are reduced.
  struct dense_blocks {
    layout flat;
    std::int64_t column_count;
  };

  bool are_lanes_outputs() const {
    if (kept_count_ == 0 || length_ == 0) return false;
    if (is_over_pairs_) return true;
    const dims& strides = space_.rows[leading_].strides;
    const std::int64_t output_stride = std::abs(strides[kept_count_ - 1]);
    return output_stride != 0 && (strides.back() == 0 || output_stride < std::abs(strides.back()));
  }

  bool is_ordered() const { return space_.get_rank() == kept_count_ + 1 && space_.rows.back().strides.back() <= 1; }
  std::int64_t get_max_keyed_count() const { return is_ordered() ? accumulators_.get_max_keyed_terms() : 0; }

  // The array that the vectors are chosen for, if the kernel fetches it.
  const tensor* find_leading_array() const {
    const bool is_fetched = leading_ != space_.output_row && input_.operands[leading_].is_fetchable();
    return is_fetched ? &input_.operands[leading_].source->array : nullptr;
  }

  // Narrow loads need more of them in flight.
  std::int64_t choose_unroll_factor(std::int64_t vector_width, std::int64_t requested) const {
    if (!has_vectors_) return limit_unroll_factor(input_, 4, requested);
    return limit_unroll_factor(input_, vector_width,
                               vector_width == 1 && get_size(input_.get_type()) < 16 ? 2 * requested : requested);
  }

  reduction_size get_problem_size(const vector_access& access) const {
    const bool is_wide =
        std::max(count_indices(input_), count_indices(outputs_.arrays[0])) > device_.tuned.limit_narrow_index;
    return {.outputs = output_count_,
            .length = length_,
            .extent = space_.extents[access.axis],
            .vector_width = access.count,
            .accumulator_bytes = accumulators_.get_accumulator_bytes(length_, is_wide),
            .max_keyed_split_length = get_max_keyed_count() / 4};
  }

  vector_access choose_vector_access(std::size_t axis, std::int64_t max_width, bool may_peel) const {
    const std::int64_t extent = space_.extents[axis];
    const bool vectors = device_.tuned.load_vectors != 0;
    vector_access access{axis, choose_vector_width(device_, input_, space_, axis, max_width)};
    while (access.count > std::max<std::int64_t>(extent, 1) ||
           (extent < (vectors ? 4 : 2) * access.count && extent % access.count != 0))
      access.count /= 2;
    access.may_start_anywhere = axis < kept_count_ && extent % access.count != 0;

    const tensor* array = find_leading_array();
    if (!vectors || array == nullptr || access.count == 1 || is_aligned(*array, space_, space_.rows[leading_], access))
      return access;
    const bool contiguous = space_.rows[leading_].strides[axis] == 1;
    if (contiguous && may_peel && extent >= 16 * access.count)
      access.peeled_row = leading_;
    else if (!contiguous || get_size(array->type) >= 4)
      access = {axis, 1};  // neighbouring work-items then read neighbouring elements
    return access;
  }

  // Adds the input and the accumulator. A kernel that splits its outputs stores partial results instead of them.
  kernel_launch& add_kernel(const char* file, const char* name, const layout& input_space, const vector_access& access,
                            const split_size& splits) {
    kernel_launch& kernel = plan_.add_kernel(file, name);
    term_count_ = splits.max_term_count;
    // A sum's error bound covers that of its terms.
    if (accumulators_.is_plain() && accumulators_.members[0].is_floating_sum() && input_.divides_only_last())
      kernel.allow_approximate_division();
    kernel.define("KEPT_AXIS_COUNT", std::min(kept_count_, input_space.get_rank() - 1));
    add_input(kernel, input_, input_space, access);
    add_accumulator(kernel, "acc", accumulators_,
                    {.term_count = term_count_,
                     .is_ordered = is_ordered(),
                     .is_compensated = splits.max_chain_length > max_uncompensated_count,
                     .is_keyed = splits.max_term_count > 0 && splits.max_term_count <= get_max_keyed_count()});
    kernel.add_index("output_count", output_count_);
    kernel.require_index(std::max(output_count_, length_));
    if (splits.count > 1)
      partials_ = redirect_to_partials(plan_, accumulators_, term_count_, splits.count, kept_count_, space_);
    return kernel;
  }

  const epilogue& get_stored() const { return partials_ ? *partials_ : outputs_; }

  void add_outputs(kernel_launch& kernel, const layout& space, std::size_t axis, bool is_aligned = false,
                   std::int64_t vector_width = 1) const {
    add_epilogue(kernel, get_stored(), space,
                 {accumulators_.get_field_types(term_count_), axis, is_aligned, vector_width});
  }

  void plan_rows_kernel() {
    const std::size_t axis = space_.get_rank() - 1;
    // A CPU combines its lanes one by one at the end of a row.
    const std::int64_t max_width = has_vectors_ ? INT64_MAX : std::max<std::int64_t>(length_ / 4, 4);
    const vector_access access = choose_vector_access(
        axis, std::min<std::int64_t>(device_.tuned.rows_vector_width, max_width), axis == kept_count_);
    const std::int64_t unroll_factor = choose_unroll_factor(access.count, device_.tuned.rows_unroll_factor);
    const rows_plan rows = plan_rows(device_, get_problem_size(access), unroll_factor);

    // The elements outside whole vectors are split too, and are fewer than those inside.
    const std::int64_t term_count = std::min(length_, 2 * (rows.split_length + rows.threads_per_output) * access.count);
    kernel_launch& kernel = add_kernel("reduce/rows.cl", "reduce_rows", space_, access,
                                       {rows.split_count, term_count, ceil_div(term_count, rows.threads_per_output)});
    kernel.define("UNROLL_FACTOR", unroll_factor);
    kernel.define("HAS_SHARED_OUTPUTS", rows.threads_per_output > 1);
    add_outputs(kernel, space_, axis);
    dims steps = space_.extents;
    steps[axis] /= access.count;
    add_space(kernel, space_, steps, space_.rows.back().strides);
    kernel.add_index("row_count", length_ / std::max<std::int64_t>(space_.extents[axis], 1));
    kernel.add_scalar("thread_shift", scalar(static_cast<std::int32_t>(get_log2(rows.threads_per_output))));
    kernel.add_divisor("split_count", rows.split_count);
    kernel.add_index("split_length", rows.split_length);
    kernel.set_grid(rows.group_count, rows.group_size);
  }

  void plan_columns_kernel() {
    const tuning& tuned = device_.tuned;
    const std::size_t axis = kept_count_ - 1;
    const bool shares_loads = is_over_pairs_ || (space_.count_distinct(leading_) <= output_count_ && length_ > 1);
    const bool latency_bound = !shares_loads && is_latency_bound(device_, output_count_ * length_);
    vector_access access = choose_vector_access(
        axis, latency_bound ? latency_bound_load_bytes / get_size(input_.get_type()) : tuned.columns_vector_width,
        false);
    // A table is read at neighbouring indices only by neighbouring work-items.
    if (has_vectors_ && is_over_pairs_ && (unrolled_extent_ > 4 || input_.has_step(node_kind::table)))
      access = {axis, 1};
    const std::int64_t load_count =
        choose_unroll_factor(access.count * unrolled_extent_,
                             latency_bound ? tuned.columns_latency_bound_unroll_factor : tuned.columns_unroll_factor);
    const std::int64_t unroll_factor =
        std::min({load_count, ceil_pow2(length_), unrolled_extent_ > 1 && has_vectors_ ? 2 : load_count});
    // Short columns leave registers for the loads of several vectors.
    const std::int64_t max_vector_count =
        shares_loads        ? limit_unroll_factor(input_, access.count * unrolled_extent_ * unroll_factor,
                                                  floor_pow2(tuned.columns_shared_outputs / (access.count * unrolled_extent_)))
        : access.count == 1 ? load_count / unroll_factor
                            : 1;
    reduction_size size = get_problem_size(access);
    size.outputs /= unrolled_extent_;
    size.accumulator_bytes *= unrolled_extent_;
    const columns_plan columns =
        plan_columns(device_, size, unroll_factor, floor_pow2(max_vector_count), is_over_pairs_);
    access.count = columns.vector_width;

    const std::int64_t term_count = std::min(length_, columns.split_length);
    kernel_launch& kernel = add_kernel("reduce/columns.cl", "reduce_columns", space_, access,
                                       {columns.split_count, term_count, ceil_div(term_count, columns.group_size_y)});
    const bool is_output_aligned = has_vectors_ && get_stored().is_aligned(space_, access);
    const std::int64_t stored_bytes = access.count * outputs_.get_widest_bytes();
    kernel.define("TRANSPOSES_RESULTS",
                  columns.may_regroup && unrolled_extent_ == 1 && (!is_output_aligned || stored_bytes > vector_bytes));
    kernel.define("UNROLL_FACTOR", unroll_factor);
    kernel.define("UNROLLED_EXTENT", unrolled_extent_);
    kernel.define("VECTORS_PER_ITEM", columns.vectors_per_item * unrolled_extent_);
    kernel.define("HAS_SHARED_OUTPUTS", columns.group_size_y > 1);
    add_outputs(kernel, space_, axis, is_output_aligned, access.count);
    dims steps = space_.extents;
    steps[0] /= unrolled_extent_;
    steps[axis] = ceil_div(steps[axis], access.count);
    add_space(kernel, space_, steps, space_.rows.back().strides);
    kernel.add_index("vector_count", columns.vector_count);
    kernel.add_index("length", length_);
    kernel.add_divisor("group_size_x_divisor", columns.group_size_x);
    kernel.add_scalar("group_size_y_argument", scalar(static_cast<std::int32_t>(columns.group_size_y)));
    kernel.add_divisor("tile_count", columns.tile_count);
    kernel.add_index("split_length", columns.split_length);
    kernel.set_grid(columns.tile_count * columns.split_count, columns.group_size);
  }

  std::optional<dense_blocks> find_dense_blocks() const {
    const bool has_columns = are_lanes_outputs();
    if (kept_count_ == 0 || kept_count_ > (has_columns ? 2 : 1) || space_.get_rank() != kept_count_ + 1 || length_ < 2)
      return std::nullopt;
    layout operands = space_;
    operands.rows.resize(space_.epilogue_row);
    layout flat = operands.copy_without_axes();
    flat.append_merged(operands, !has_columns ? dims{0, 1} : kept_count_ == 1 ? dims{1, 0} : dims{0, 2, 1});
    if (flat.get_rank() != 1) return std::nullopt;
    return dense_blocks{flat, has_columns ? space_.extents[kept_count_ - 1] : 1};
  }

  // The output's axes are the block and the column. Returns whether it is dense.
  bool add_block_outputs(kernel_launch& kernel, const dense_blocks& dense) const {
    layout space = space_.copy_without_axes();
    if (kept_count_ == 1 && dense.column_count > 1) space.append_unit_axis();
    for (std::size_t axis = 0; axis < kept_count_; ++axis) space.append_axis(space_, axis);
    if (space.get_rank() == 1) space.append_unit_axis();
    add_outputs(kernel, space, 1);
    add_space(kernel, space, space.extents);
    const dims& strides = space.get_output().strides;
    return strides[0] == dense.column_count && (dense.column_count == 1 || strides[1] == 1);
  }

  bool try_plan_short_rows(const dense_blocks& dense) {
    const std::int64_t value_bytes = input_.get_value_bytes();
    const vector_access access{0, choose_vector_width(device_, input_, dense.flat, 0, vector_bytes / value_bytes)};
    const auto rows = plan_short_rows(device_, get_problem_size(access), dense.column_count, value_bytes);
    if (!rows) return false;

    kernel_launch& kernel =
        add_kernel("reduce/short_rows.cl", "reduce_short_rows", dense.flat, access, {1, length_, length_});
    kernel.define("LENGTH", length_);
    kernel.define("COLUMNS", dense.column_count);
    kernel.define("BY_WORDS", dense.column_count == 1 && value_bytes < 4 && length_ >= 8);
    kernel.define("TILE", rows->tile_rows * length_ * dense.column_count);
    kernel.define("HAS_DENSE_ROWS", add_block_outputs(kernel, dense));
    kernel.set_grid(ceil_div(output_count_ / dense.column_count, rows->tile_rows), rows->group_size);
    return true;
  }

  bool try_plan_narrow(const dense_blocks& dense) {
    if (dense.column_count == 1 || find_leading_array() == nullptr || dense.flat.rows[leading_].strides[0] != 1)
      return false;
    vector_access access{0, choose_vector_width(device_, input_, dense.flat, 0, device_.tuned.columns_vector_width)};
    const std::int64_t unroll_factor = choose_unroll_factor(access.count, device_.tuned.narrow_unroll_factor);
    const auto narrow = plan_narrow(device_, get_problem_size(access), dense.column_count, unroll_factor);
    if (!narrow) return false;
    access.count = narrow->vector_width;
    if (has_vectors_) access.peeled_row = leading_;

    const std::int64_t chain_length =
        ceil_div(narrow->split_length * dense.column_count, narrow->threads_per_output * access.count);
    const std::int64_t term_count = narrow->split_length * (accumulators_.is_indexed() ? dense.column_count : 1);
    kernel_launch& kernel = add_kernel("reduce/narrow.cl", "reduce_narrow", dense.flat, access,
                                       {narrow->split_count, term_count, 2 * chain_length});
    kernel.define("UNROLL_FACTOR", unroll_factor);
    add_block_outputs(kernel, dense);
    kernel.add_index("length", length_);
    kernel.add_scalar("threads_per_output", scalar(static_cast<std::int32_t>(narrow->threads_per_output)));
    kernel.add_divisor("split_count", narrow->split_count);
    kernel.add_index("split_length", narrow->split_length);
    kernel.set_grid(output_count_ / dense.column_count * narrow->split_count, narrow->group_size);
    return true;
  }

  operation_plan& plan_;
  const device_info& device_;
  const program& input_;
  const accumulator_set& accumulators_;
  const epilogue& outputs_;
  const bool has_vectors_;
  layout space_;  ///< the kept axes first. Its last row is the positions
  bool is_over_pairs_ = false;
  std::int64_t unrolled_extent_ = 1;  ///< of the first axis, if each work-item has all of it
  std::size_t kept_count_ = 0;
  std::size_t leading_ = 0;
  std::int64_t output_count_ = 0;
  std::int64_t length_ = 0;
  std::int64_t term_count_ = 0;  ///< the most in one of the first kernel's results
  std::optional<epilogue> partials_;
};

}  // namespace

void plan_reduce_kernels(operation_plan& plan, const program& input, const dims& axes,
                         const accumulator_set& accumulators, const epilogue& outputs) {
  kernel_planner(plan, input, axes, accumulators, outputs).plan();
}

}  // namespace quartet::detail

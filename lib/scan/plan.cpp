#include "scan/plan.hpp"

#include "codegen/expression.hpp"
#include "map/plan.hpp"
#include "map/reorder.hpp"
#include "map/split.hpp"

namespace quartet::detail {
namespace {

// Splits cost a second pass over the input and two launches, which must be repaid by this many times the work-items.
constexpr std::int64_t min_split_count = 3;
constexpr std::int64_t min_column_split_length = 64;

class scan_planner {
 public:
  scan_planner(operation_plan& plan, const program& input, std::size_t axis, const accumulation& accumulator,
               const tensor& output)
      : plan_(plan),
        device_(plan.device),
        input_(input),
        accumulator_(accumulator),
        outputs_{output},
        length_(input.shape[axis]),
        line_count_(count_elements(input.shape) / length_) {
    const layout given(input, outputs_);
    const dims kept_axes = given.sort_outermost_first(list_other_axes(given.get_rank(), {axis}), given.output_row);
    is_along_rows_ = std::ranges::all_of(kept_axes, [&](std::int64_t other) {
      return input.shape[other] == 1 || std::abs(output.strides[other]) >= std::abs(output.strides[axis]);
    });
    space_ = given.copy_without_axes();
    if (!is_along_rows_) space_.append_axis(given, axis);
    space_.append_merged(given, kept_axes);
    if (is_along_rows_) space_.append_axis(given, axis);
    is_along_rows_ ? choose_row_geometry() : choose_column_geometry();
  }

  void plan() const {
    if (split_count_ == 1) return add_scan_kernel(nullptr, false);
    const dims shape = is_along_rows_ ? dims{line_count_, split_count_} : dims{split_count_, line_count_};
    const dtype type = accumulator_.op.type;
    const tensor totals = plan_.add_temporary(type, shape);
    const tensor carries = plan_.add_temporary(type, shape);
    add_scan_kernel(&totals, true);
    scan_planner(plan_, plan_input(plan_, make_array_node(totals)), is_along_rows_ ? 1 : 0, {accumulator_.op, type},
                 carries)
        .plan();
    add_scan_kernel(&carries, false);
  }

 private:
  bool has_vectors() const { return device_.tuned.load_vectors != 0; }

  // A GPU's work-item stores at most a sector at a time, and only whole, aligned vectors.
  void choose_access(std::int64_t max_width, bool may_end_partial) {
    const std::size_t axis = space_.get_rank() - 1;
    const std::int64_t extent = space_.extents[axis];
    if (has_vectors()) max_width = std::min(max_width, sector_bytes / outputs_.get_widest_bytes());
    access_ = {axis, choose_vector_width(device_, input_, space_, axis, max_width)};
    while (has_vectors() && access_.count > 1 &&
           (!outputs_.is_aligned(space_, access_) || (!may_end_partial && extent % access_.count != 0)))
      access_.count /= 2;
  }

  // `item_count` work-items are busy without splits.
  void choose_splits(std::int64_t item_count, std::int64_t step, std::int64_t min_length) {
    const std::int64_t target_count = device_.limits.compute_units * device_.tuned.scan_items_per_compute_unit;
    const std::int64_t count = std::min(target_count / item_count, length_ / min_length);
    const bool splits = count >= min_split_count * (has_vectors() ? 2 : 1);
    split_length_ = splits ? round_up(ceil_div(length_, count), step) : length_;
    split_count_ = ceil_div(length_, split_length_);
  }

  void choose_row_geometry() {
    const tuning& tuned = device_.tuned;
    choose_access(std::min<std::int64_t>(8, length_), true);
    const std::int64_t vector_count = ceil_div(length_, access_.count);
    unroll_factor_ = floor_pow2(
        limit_unroll_factor(input_, 2 * access_.count,
                            std::min<std::int64_t>(tuned.scan_unroll_factor * (access_.count == 1 ? 2 : 1),
                                                   has_vectors() ? std::max<std::int64_t>(vector_count / 8, 1) : 1)));
    const std::int64_t item_bytes =
        (unroll_factor_ + 3) * accumulator_set(accumulator_).get_accumulator_bytes(length_, true);
    group_size_ = device_.clamp_group_size(
        std::min<std::int64_t>(tuned.scan_group_size, device_.limits.local_bytes / item_bytes));
    thread_count_ = has_vectors() ? std::min(group_size_, ceil_pow2(ceil_div(vector_count, unroll_factor_))) : 1;
    const std::int64_t tile = thread_count_ * unroll_factor_ * access_.count;
    choose_splits(line_count_ * thread_count_, tile, std::max<std::int64_t>(tile, tuned.rows_min_split_elements / 8));
    task_count_ = line_count_ * split_count_;
    if (!has_vectors() && length_ > 1024) group_size_ = 1;
  }

  void choose_column_geometry() {
    const std::int64_t extent = space_.extents.back();
    choose_access(device_.tuned.columns_vector_width, false);
    unroll_factor_ = has_vectors() ? floor_pow2(limit_unroll_factor(input_, access_.count, 8)) : 1;
    const std::int64_t vector_count = line_count_ / extent * ceil_div(extent, access_.count);
    choose_splits(vector_count, unroll_factor_, min_column_split_length);
    task_count_ = vector_count * split_count_;
    const bool is_long_task = !has_vectors() && split_length_ * extent > 1024;
    group_size_ = is_long_task ? 1 : device_.clamp_group_size(device_.tuned.scan_group_size);
  }

  void add_scan_kernel(const tensor* totals, bool stores_totals) const {
    kernel_launch& kernel = is_along_rows_ ? plan_.add_kernel("scan/rows.cl", "scan_rows")
                                           : plan_.add_kernel("scan/columns.cl", "scan_columns");
    kernel.define("STORES_TOTALS", stores_totals);
    kernel.define("READS_TOTALS", totals != nullptr && !stores_totals);
    if (totals != nullptr) stores_totals ? kernel.add_output("totals", *totals) : kernel.add_input("totals", *totals);
    kernel.define("UNROLL_FACTOR", unroll_factor_);
    kernel.define("THREAD_COUNT", thread_count_);
    add_input(kernel, input_, space_, access_);
    add_accumulator(kernel, "acc", accumulator_, {.term_count = length_, .is_compensated = true});
    // A count only says whether the accumulator has a value.
    epilogue outputs = outputs_;
    const type_list fields = accumulator_set(accumulator_).get_field_types(length_);
    if (fields.size() > 1) outputs.expression = flatten(make_result_node(fields[0]), {}, unlimited_program_size);
    add_epilogue(kernel, outputs, space_, {fields, access_.axis, has_vectors() && outputs.is_aligned(space_, access_)});

    dims steps = space_.extents;
    steps.back() = ceil_div(steps.back(), access_.count);
    add_space(kernel, space_, steps, get_row_major_strides(space_.extents));
    kernel.add_index("task_count", task_count_);
    if (is_along_rows_)
      kernel.add_divisor("split_count", split_count_);
    else
      kernel.add_divisor("vector_count", task_count_ / split_count_);
    kernel.add_index("split_length", split_length_);
    kernel.require_index(split_count_ * split_length_);
    kernel.set_grid(ceil_div(task_count_ * thread_count_, group_size_), group_size_);
  }

  operation_plan& plan_;
  const device_info& device_;
  const program& input_;
  const accumulation accumulator_;
  const epilogue outputs_;
  const std::int64_t length_, line_count_;
  layout space_;
  bool is_along_rows_ = false;
  vector_access access_;
  std::int64_t unroll_factor_ = 1, thread_count_ = 1, group_size_ = 1;
  std::int64_t split_count_ = 1, split_length_ = 0, task_count_ = 0;
};

}  // namespace

void plan_scan(operation_plan& plan, const scan_descriptor& descriptor) {
  const tensor& computed = descriptor.results.computed;
  if (count_elements(computed.shape) == 0) return;
  const dims order = sort_outermost_first(list_axes(computed.shape.size()), computed.strides);
  const program input = plan_input(plan, plan_reorder(plan, descriptor.values, order));
  const tensor output = choose_kernel_output(plan, descriptor.results, input);
  scan_planner(plan, input, descriptor.axis, descriptor.accumulator, output).plan();
  plan_conversions(plan, descriptor.results, output);
}

}  // namespace quartet::detail

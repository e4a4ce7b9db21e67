#include "select/plan.hpp"

#include "codegen/epilogue.hpp"
#include "codegen/expression.hpp"
#include "codegen/order_key.hpp"
#include "graph/views.hpp"
#include "map/pairs.hpp"
#include "map/reorder.hpp"
#include "map/split.hpp"

namespace quartet::detail {
namespace {

constexpr std::int64_t fan_in = 4;
constexpr std::int64_t items_per_tile = 16;  // for each work-item of threshold.cl

/// Sorted runs in a temporary of the shape (lines, runs, entries, 2), or else the outputs.
struct run_target {
  const tensor* runs = nullptr;
  std::int64_t first_run = 0;
};

class select_planner {
 public:
  select_planner(operation_plan& plan, const select_descriptor& descriptor, const epilogue& outputs)
      : plan_(plan),
        device_(plan.device),
        descriptor_(descriptor),
        axis_(descriptor.axis),
        outputs_(outputs),
        k_(outputs.arrays[0].shape[axis_]),
        line_count_(count_elements(outputs.arrays[0].shape) / k_),
        key_type_(get_size(descriptor.values->type) < 8 && descriptor.values->shape[axis_] >> 31 == 0 ? dtype::u32
                                                                                                      : dtype::u64),
        entry_bytes_(2 * get_size(key_type_)),
        max_run_length_(floor_pow2(std::min<std::int64_t>(device_.tuned.select_max_run_length,
                                                          device_.tuned.select_group_size > 1
                                                              ? (device_.limits.local_bytes - 64) / (2 * entry_bytes_)
                                                              : INT32_MAX))) {}

  // Runs that are shorter than k keep every entry. So they are made for a block of the axis at a time, and merged with
  // the best so far.
  void plan(const program& input, std::int64_t scratch_bytes) const {
    const std::int64_t length = input.shape[axis_];
    const std::int64_t block_length = std::max(2 * k_, scratch_bytes / (3 * entry_bytes_ * line_count_));
    if (k_ <= max_run_length_ || length <= block_length) return plan_block(input, 0, {});
    tensor pair = add_runs(2, k_);
    for (std::int64_t first = 0; first < length; first += block_length) {
      const node_ptr block = apply_view(input.root, input.shape, [&](const tensor& operand) {
        return slice(operand, static_cast<std::int64_t>(axis_), first, first + block_length, 1);
      });
      plan_block(plan_input(plan_, block), first, {&pair, first == 0 ? 0 : 1});
      if (first == 0) continue;
      const tensor sources = std::exchange(pair, add_runs(2, k_));
      plan_merge(sources, {first + block_length < length ? &pair : nullptr});
    }
  }

 private:
  tensor add_runs(std::int64_t count, std::int64_t length) const {
    return plan_.add_temporary(key_type_, {line_count_, count, length, 2});
  }

  layout make_space(const program& input) const {
    const layout given(input, outputs_);
    layout space = given.copy_without_axes();
    // Every launch numbers the lines in row-major order.
    space.append_merged(given, list_other_axes(given.get_rank(), {axis_}));
    space.append_axis(given, axis_);
    return space;
  }

  kernel_launch& add_run_kernel(const char* file, const char* name, const layout& space, run_target target) const {
    kernel_launch& kernel = plan_.add_kernel(file, name);
    const dtype type = descriptor_.values->type;
    define_order_key(kernel, type, key_type_, descriptor_.is_maximum);
    kernel.define_text("entry_t", key_type_ == dtype::u32 ? "uint2" : "ulong2");
    kernel.define("SKIP_NAN", descriptor_.skip_nan);
    kernel.define("IS_LAST", target.runs == nullptr);
    add_epilogue(kernel, outputs_, space, {{promote(type), dtype::i64}, space.get_rank() - 1});
    add_space(kernel, space, space.extents);
    kernel.add_index("run_length", target.runs != nullptr ? target.runs->shape[2] : k_);
    kernel.require_index(descriptor_.values->shape[axis_]);
    if (target.runs == nullptr) return kernel;
    kernel.add_output("runs", *target.runs);
    kernel.add_index("run_count", target.runs->shape[1]);
    kernel.add_index("first_run", target.first_run);
    return kernel;
  }

  void plan_merge(tensor sources, run_target target) const {
    const layout space = make_space({nullptr, outputs_.arrays[0].shape, {}, {}, {}});
    for (bool is_last = false; !is_last;) {
      const std::int64_t count = sources.shape[1];
      const std::int64_t length = sources.shape[2];
      // The last merge fills the target's run, if need be with empty entries.
      is_last = count <= fan_in;
      const std::int64_t run_count = is_last ? std::max(count, ceil_div(k_, length)) : fan_in;
      const tensor merged = is_last ? tensor() : add_runs(ceil_div(count, fan_in), std::min(k_, fan_in * length));
      kernel_launch& kernel =
          add_run_kernel("select/merge_runs.cl", "merge_runs", space, is_last ? target : run_target{&merged});
      const std::int64_t entry_count = line_count_ * round_up(count, run_count) * length;
      kernel.add_divisor("fan_in", run_count);
      kernel.add_input("sources", sources);
      kernel.add_index("entry_count", entry_count);
      kernel.add_divisor("source_length", length);
      kernel.add_index("source_count", count);
      kernel.add_divisor("padded_source_count", round_up(count, run_count));
      const std::int64_t group_size = device_.clamp_group_size(128);
      kernel.set_grid(ceil_div(entry_count, group_size), group_size);
      sources = merged;
    }
  }

  void plan_block(const program& input, std::int64_t first_position, run_target target) const {
    const layout space = make_space(input);
    const std::size_t axis = space.get_rank() - 1;
    const std::int64_t length = space.extents[axis];
    const std::int64_t run_length = std::min(k_, max_run_length_);
    const bool has_vectors = device_.tuned.load_vectors != 0;
    const std::int64_t shared_size = device_.clamp_group_size(
        std::min<std::int64_t>(device_.tuned.select_group_size * (run_length > 128 ? 4 : 1), max_run_length_ / 2));
    const bool is_shared = device_.tuned.select_group_size > 1 && length >= 128;
    const std::int64_t thread_count = is_shared ? shared_size : 1;

    const std::int64_t target_count = device_.limits.compute_units * (has_vectors ? resident_item_count : 1);
    const std::int64_t min_length = std::max<std::int64_t>(8 * run_length, device_.tuned.rows_min_split_elements / 4);
    const std::int64_t split_length =
        run_length < k_
            ? run_length
            : round_up(std::max(ceil_div(length, ceil_div(target_count, line_count_ * thread_count)), min_length),
                       thread_count * items_per_tile);
    const std::int64_t split_count = ceil_div(length, split_length);
    const bool is_merged = split_count > 1 || run_length < k_;
    const tensor runs = is_merged ? add_runs(split_count, run_length) : tensor();
    const run_target own_target = is_merged ? run_target{&runs} : target;

    kernel_launch& kernel = is_shared ? add_run_kernel("select/threshold.cl", "select_by_threshold", space, own_target)
                                      : add_run_kernel("select/heap.cl", "select_by_heap", space, own_target);
    vector_access access{axis, choose_vector_width(device_, input, space, axis, has_vectors ? 4 : 32)};
    access.may_start_anywhere = !is_shared;
    add_input(kernel, input, space, access);
    kernel.add_divisor("split_count", split_count);
    kernel.add_index("split_length", split_length);
    kernel.add_index("first_position", first_position);
    kernel.require_index(split_count * split_length);
    const std::int64_t task_count = line_count_ * split_count;
    if (is_shared) {
      kernel.define("UNROLL_FACTOR",
                    floor_pow2(limit_unroll_factor(input, 2 * access.count, items_per_tile / access.count)));
      kernel.define("CAPACITY", std::min(2 * ceil_pow2(run_length + thread_count), 2 * max_run_length_));
      kernel.set_grid(task_count, thread_count);
    } else {
      const std::int64_t group_size = device_.clamp_group_size(has_vectors ? 128 : length < 256 ? 16 : 1);
      const std::int64_t capacity = run_length <= 4 ? 4 : run_length <= 16 ? 16 : run_length <= 256 ? 256 : 0;
      kernel.define("CAPACITY", capacity);
      if (capacity == 0) kernel.add_output("heaps", add_runs(split_count, run_length));
      kernel.add_index("task_count", task_count);
      kernel.set_grid(ceil_div(task_count, group_size), group_size);
    }
    if (is_merged) plan_merge(runs, target);
  }

  operation_plan& plan_;
  const device_info& device_;
  const select_descriptor& descriptor_;
  const std::size_t axis_;
  const epilogue& outputs_;
  const std::int64_t k_, line_count_;
  const dtype key_type_;
  const std::int64_t entry_bytes_, max_run_length_;
};

}  // namespace

void plan_select(operation_plan& plan, const select_descriptor& descriptor) {
  const tensor& values = descriptor.outputs[0];
  const tensor& indices = descriptor.outputs[1];
  if (count_elements(values.shape) == 0) return;
  dims order = list_other_axes(values.shape.size(), {descriptor.axis});
  order.push_back(static_cast<std::int64_t>(descriptor.axis));
  const program input = plan_input(plan, plan_reorder(plan, descriptor.values, order));
  const std::int64_t scratch_bytes = choose_scratch_bytes(input, count_bytes(values) + count_bytes(indices));

  // Lazy sums over pairs are fastest in tiles, so they are stored for a few lines at a time.
  const auto select_in_block = [&](const tensor& block, const view_function& crop) {
    const epilogue outputs{crop(values), crop(indices)};
    select_planner(plan, descriptor, outputs).plan(plan_input(plan, make_array_node(block)), scratch_bytes / 4);
  };
  if (!try_plan_pair_blocks(plan, input, descriptor.axis, scratch_bytes * 3 / 4, select_in_block))
    select_planner(plan, descriptor, {values, indices}).plan(input, scratch_bytes);
}

}  // namespace quartet::detail

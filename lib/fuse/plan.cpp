#include "fuse/plan.hpp"

#include "fft/fused.hpp"
#include "filter/plan.hpp"
#include "fuse/stage_builder.hpp"
#include "map/hoist.hpp"
#include "map/plan.hpp"
#include "map/transpose_plan.hpp"
#include "reduce/epilogue_total.hpp"
#include "reduce/plan.hpp"
#include "reduce/resident_rows.hpp"

namespace quartet::detail {
namespace {

// More would leave a work-item too few registers.
constexpr std::size_t max_store_count = 8;
constexpr std::size_t max_reduction_count = 8;
constexpr std::size_t max_filter_count = 4;

// Below this, most of a group's work-items would have no element of the one output that it reduces.
constexpr std::int64_t min_epilogue_term_count = 1024;

using root_list = std::vector<node_ptr>;

std::int16_t find_or_add(root_list& roots, const node_ptr& values) {
  const auto index = std::ranges::find(roots, values) - roots.begin();
  if (index == std::ssize(roots)) roots.push_back(values);
  return static_cast<std::int16_t>(index);
}

void add_stored_roots(root_list& roots, const fused_stage& stage) {
  for (const fused_store& store : stage.stores) roots.push_back(store.values);
}

accumulator_set add_reduced_roots(root_list& roots, const fused_stage& stage, std::int32_t pass = 0) {
  accumulator_set accumulators;
  for (const fused_reduction& each : stage.reductions)
    if (each.pass == pass)
      accumulators.members.push_back({each.accumulator, find_or_add(roots, each.values), each.first_field});
  return accumulators;
}

// A single root is not a struct.
void unwrap_single_root(accumulator_set& accumulators, const root_list& roots) {
  for (accumulator_set::member& member : accumulators.members)
    member.root = roots.size() > 1 ? member.root : std::int16_t{-1};
}

node_ptr join_roots(const root_list& roots) { return roots.size() > 1 ? make_wide_bundle(roots) : roots[0]; }

class fused_planner {
 public:
  fused_planner(operation_plan& plan, const stage_list& stages) : plan_(plan), stages_(stages) {}

  void plan() {
    for (const fused_stage& stage : stages_)
      if (stage.stores.size() > max_store_count || stage.reductions.size() > max_reduction_count ||
          stage.filters.size() > max_filter_count)
        throw not_fusable("one kernel would have too many results");

    const fused_stage& first = stages_[0];
    if (first.transform != nullptr) return plan_transform_stages();
    if (!first.filters.empty()) return plan_filter_stages();
    if (first.reductions.empty()) return plan_map_stages();
    if (first.stores.empty() && !first.reads_next_stage) return plan_reduction_stages();

    // A CPU would compute the elements once for each pass, where a map computes them once.
    const bool prefers_map = !first.reads_next_stage && is_cpu() && count_terms(first) >= min_epilogue_term_count;
    const char* obstacle = prefers_map ? "" : try_plan_row_stages();
    if (obstacle == nullptr) return;
    if (first.reads_next_stage) throw not_fusable(obstacle);
    plan_map_stages();
  }

 private:
  /// What an epilogue reduces.
  struct stage_total {
    accumulator_set accumulators{};
    std::int32_t position_root = -1;
  };

  bool is_cpu() const { return plan_.device.tuned.load_vectors == 0; }
  static std::int64_t count_terms(const fused_stage& stage) {
    return count_elements(select_entries(stage.shape, stage.axes));
  }

  program flatten_within_limit(const node_ptr& root, const dims& shape) const {
    std::optional<program> result = flatten(root, shape, program_size::get_limit(plan_.device));
    if (!result) throw not_fusable("the expression is too long for one kernel");
    return std::move(*result);
  }

  program flatten_root(const node_ptr& root, const dims& shape) const {
    return plan_hoisting(plan_, flatten_within_limit(root, shape));
  }

  // Only a map with one result has a tile that transposes. `strides` are those that the kernel follows.
  void check_operand_order(const program& input, const dims& strides) const {
    const std::int64_t count = count_elements(input.shape);
    if (count < plan_.device.tuned.transpose_min_elements) return;
    const layout space(input);
    for (std::size_t i = 0; i < input.operands.size(); ++i)
      if (const node& source = *input.operands[i].source;
          source.reads_memory() && space.count_distinct(i) >= count / 4 &&
          is_transposed(input.shape, input.operands[i].strides, strides, get_size(source.type)))
        throw not_fusable("an array is transposed relative to the others");
  }

  epilogue make_stores(const fused_stage& stage) const {
    epilogue outputs{};
    outputs.is_fused = true;
    outputs.is_stored = !stage.stores.empty();
    for (const fused_store& store : stage.stores) {
      if (store.array.strides != stage.stores[0].array.strides) throw not_fusable("the results have different strides");
      outputs.arrays.push_back(store.array);
    }
    if (!outputs.is_stored) outputs.arrays.push_back(declare_array(nullptr, dtype::u8, stage.shape));
    return outputs;
  }

  // Adds the roots that the stage's reductions read, and tells `outputs` about them.
  stage_total add_total(root_list& roots, const fused_stage& stage, epilogue& outputs) const {
    if (stage.reductions.empty()) return {};
    const auto kept_axes = list_other_axes(stage.shape.size(), stage.axes);
    if (std::ranges::any_of(kept_axes,
                            [&](std::int64_t axis) { return axis > stage.axes[0] && stage.shape[axis] > 1; }))
      throw not_fusable("the reduction keeps an inner axis");
    const bool has_one_output = count_terms(stage) == count_elements(stage.shape);
    if (!has_one_output && count_terms(stage) < min_epilogue_term_count)
      throw not_fusable("the reduced axes are too short");
    outputs.kept_axis_count = has_one_output ? 0 : stage.axes[0];

    stage_total total{add_reduced_roots(roots, stage)};
    if (total.accumulators.is_indexed()) {
      dims shape = stage.shape;
      std::fill_n(shape.begin(), stage.axes[0], 1);
      total.position_root =
          find_or_add(roots, make_offset_node(plan_.owner, {nullptr, dtype::i64, shape, get_row_major_strides(shape)}));
    }
    unwrap_single_root(total.accumulators, roots);
    return total;
  }

  // Of a stage that follows filters or reductions.
  epilogue make_epilogue(std::size_t index, stage_total& total) const {
    const fused_stage& stage = stages_[index];
    epilogue outputs = make_stores(stage);
    root_list roots;
    add_stored_roots(roots, stage);
    total = add_total(roots, stage, outputs);
    // Nothing is hoisted: a total's epilogue is made after the kernel that it continues, which must stay the last.
    outputs.expression = flatten_within_limit(join_roots(roots), stage.shape);
    check_operand_order(*outputs.expression, outputs.arrays[0].strides);
    return outputs;
  }

  void plan_total(std::size_t index, const stage_total& total) const {
    if (total.accumulators.members.empty()) return;
    if (!stages_[index + 1].reductions.empty()) throw not_fusable("a kernel has at most two steps of reduction");
    stage_total none;
    plan_epilogue_total(plan_, total.accumulators, count_terms(stages_[index]), total.position_root,
                        make_epilogue(index + 1, none));
  }

  void plan_map_stages() const {
    const fused_stage& stage = stages_[0];
    epilogue outputs = make_stores(stage);
    root_list roots;
    add_stored_roots(roots, stage);
    const stage_total total = add_total(roots, stage, outputs);
    const program input = flatten_root(join_roots(roots), stage.shape);
    if (roots.size() > 1 || outputs.kept_axis_count) check_operand_order(input, outputs.arrays[0].strides);
    plan_store(plan_, input, outputs);
    plan_total(0, total);
  }

  void plan_reduction_stages() const {
    const fused_stage& stage = stages_[0];
    root_list roots;
    accumulator_set accumulators = add_reduced_roots(roots, stage);
    unwrap_single_root(accumulators, roots);
    const program input = flatten_root(join_roots(roots), stage.shape);
    if (const auto leading = find_leading_operand(input, layout(input)))
      check_operand_order(input, input.operands[*leading].strides);

    stage_total total;
    const epilogue outputs = make_epilogue(1, total);
    if (outputs.kept_axis_count.value_or(0) > 0) throw not_fusable("a reduction of a reduction keeps an axis");
    plan_reduction(plan_, input, stage.axes, accumulators, outputs);
    plan_total(1, total);
  }

  const char* try_plan_row_stages() const {
    const fused_stage& stage = stages_[0];
    if (stages_.size() > 2) return "a kernel that keeps rows on chip cannot reduce their results";
    if (is_cpu() && stage.shares_function_value) return "a CPU would evaluate a function once for each pass over a row";
    const epilogue outputs = make_stores(stage);
    const epilogue row_outputs = make_stores(stages_[1]);
    root_list roots;
    add_stored_roots(roots, stage);
    add_stored_roots(roots, stages_[1]);
    small_vector<accumulator_set, 2> passes;
    for (std::int32_t pass = 0; pass <= std::ranges::max(stage.reductions, {}, &fused_reduction::pass).pass; ++pass)
      passes.push_back(add_reduced_roots(roots, stage, pass));
    if (passes.size() > max_row_pass_count) return "one kernel would have too many passes over a row";
    const program input = flatten_root(make_wide_bundle(roots), stage.shape);
    check_operand_order(input, outputs.arrays[0].strides);
    return try_plan_resident_rows(plan_, {input, stage.axes, std::move(passes), outputs, row_outputs});
  }

  void plan_filter_stages() const {
    const fused_stage& stage = stages_[0];
    if (!stage.stores.empty()) throw not_fusable("the filter's input is needed in memory too");
    std::vector<filter_descriptor> filters = stage.filters;
    root_list roots;
    for (filter_descriptor& filter : filters) {
      if (filter.formulas.empty()) roots.push_back(filter.values);
      for (std::size_t i = 0; i < filter.field_indices.size(); ++i)
        filter.field_indices[i] = find_or_add(roots, filter.values->inputs[i]);
    }
    if (filters[0].weights && std::ranges::count(roots, roots[0]) == std::ssize(roots)) roots.resize(1);
    const node_ptr input = make_broadcast_node(
        !filters[0].formulas.empty() || roots.size() > 1 ? make_bundle_node(roots) : roots[0], stage.shape);
    flatten_within_limit(input, stage.shape);

    stage_total total;
    plan_filters(plan_, filters, input, make_epilogue(1, total));
    plan_total(1, total);
  }

  void plan_transform_stages() const {
    const fused_stage& second = stages_[1];
    const std::size_t count = second.transform != nullptr ? 2 : 1;
    if (!stages_[0].stores.empty() || !stages_[count - 1].stores.empty())
      throw not_fusable("a transform's input is needed in memory too");
    stage_total total;
    const epilogue outputs = make_epilogue(count, total);
    plan_fused_transforms(plan_, *stages_[0].transform, stages_[0].transformed_values, second.transformed_values,
                          second.transform, outputs);
    plan_total(count, total);
  }

  operation_plan& plan_;
  const stage_list& stages_;
};

}  // namespace

void plan_fused(operation_plan& plan, std::span<const deferred_operation> operations, const operation_group& group) {
  fused_planner(plan, build_stages(operations, group, 2 * std::int64_t{plan.device.tuned.limit_steps})).plan();
  for (const auto& command : plan.commands)
    if (const auto* kernel = std::get_if<kernel_launch>(&command);
        kernel != nullptr && count_argument_bytes(*kernel) > plan.device.limits.argument_bytes)
      throw not_fusable("one kernel would have too many arguments");
}

}  // namespace quartet::detail

#include "filter/formula_plan.hpp"

#include "filter/formula_source.hpp"
#include "filter/kernel_planner.hpp"
#include "graph/formula/function.hpp"
#include "map/plan.hpp"

namespace quartet::detail {
namespace {

// Widens `usage` by the calls of one parameter. Offsets outside the window are errors, and read nothing.
void add_reads(field_usage& usage, const offset_analysis& analysis, std::size_t parameter, const window& box,
               const zyx_axes& axes) {
  const auto add_read = [&](const std::vector<offset_range>& offsets) {
    zyx radius{};
    for (std::size_t i = 0; i < 3; ++i) {
      if (!axes[i]) continue;
      const std::size_t axis = *axes[i];
      const offset_range range = axis < offsets.size() ? offsets[axis] : offset_range();
      radius[i] = std::max(std::min(-range.low, box.centre[axis]),
                           std::min(range.high, box.extents[axis] - 1 - box.centre[axis]));
      usage.radius[i] = std::max(usage.radius[i], radius[i]);
      usage.has_constant_offsets &= range.is_known() && analysis.is_constant;
    }
    if (radius[1] > 0 || radius[2] > 0) usage.shared_radius_z = std::max(usage.shared_radius_z, radius[0]);
  };
  if (!analysis.is_complete) add_read({});
  for (const offset_analysis::call& call : analysis.calls)
    if (call.parameter == parameter) add_read(call.offsets);
}

// One launch, of at most `step_count` steps.
class formula_launch {
 public:
  formula_launch(operation_plan& plan, std::span<const filter_descriptor> descriptors, const program& fields,
                 const epilogue& outputs, std::int64_t step_count)
      : pass_{filter_form::formula, window_operation::sum, descriptors[0].box, descriptors},
        kernels_(plan, fields, pass_, outputs),
        types_(get_member_types(*fields.root)) {
    const filter_size problem = kernels_.get_problem_size(kernels_.get_window());
    formula_size size{problem.outputs, problem.batch, {}, 0, step_count};
    for (const dtype type : types_) size.fields.push_back({get_size(type)});
    for (const filter_descriptor& descriptor : descriptors)
      for (const function_ptr& formula : descriptor.formulas) add_formula(size, descriptor, *formula);
    size_ = size;
    tile_ = plan_formula_tile(plan.device, size);
  }

  std::int64_t get_step_count() const { return tile_.step_count; }

  /// A tile of one plane can do fewer steps than it was planned for.
  void add_kernel(std::int64_t step_count, error_slot_list& slots) const {
    kernel_launch& kernel = kernels_.add_kernel("filter/formula.cl", "stencil", tile_.tiles, tile_.run, results_);
    bool remaps = false;
    for (std::size_t i = 0; i < 3; ++i) {
      const std::optional<std::size_t> axis = kernels_.get_axes()[i];
      kernel.define(std::array{"CENTRE_Z", "CENTRE_Y", "CENTRE_X"}[i], axis ? pass_.box.centre[*axis] : 0);
      kernel.define(std::array{"STEP_RADIUS_Z", "STEP_RADIUS_Y", "STEP_RADIUS_X"}[i], tile_.step_radius[i]);
      kernel.define(std::array{"RADIUS_Z", "HALO_Y", "HALO_X"}[i], tile_.halo[i]);
      remaps |= tile_.step_radius[i] > 0 && pass_.box.boundaries[*axis] < boundary::wrap;
    }
    kernel.define("REMAPS", remaps);
    kernel.define("STEPS", tile_.step_count);
    kernel.define("ITERATES_OVER_Z", tile_.iterates_over_z());
    kernel.define("TILED", tile_.is_tiled);
    kernel.define("IS_TOTAL", is_total_);
    kernel.define("GROUP_SIZE_X", tile_.group_size_x);
    kernel.define("GROUP_SIZE_Y", tile_.group_size_y);
    kernel.define("ROWS", tile_.rows);
    kernel.define("COLUMNS", tile_.columns);
    kernel.add_scalar("step_count", scalar(static_cast<std::int32_t>(step_count)));
    add_formulas(kernel, pass_.descriptors, kernels_.get_axes(), types_, size_, tile_, slots);
    kernel.set_grid(size_.batch * count_elements(tile_.tiles), tile_.group_size_x * tile_.group_size_y);
  }

  bool can_do_fewer_steps() const { return !tile_.iterates_over_z(); }

 private:
  void add_formula(formula_size& size, const filter_descriptor& descriptor, const function& formula) {
    if (descriptor.step_count > 1) size.fields[results_.size()].is_stepped = true;
    // Mesa miscompiles a struct with a byte beside a wider member.
    results_.push_back(descriptor.formulas.size() > 1 ? promote(formula.result) : formula.result);
    const offset_analysis& analysis = formula.offsets;
    size.call_count += analysis.is_constant ? analysis.call_count : 64;
    is_total_ &=
        analysis.is_total && (formula.division == division_use::none || std::ranges::none_of(types_, is_integer));
    const std::int32_t* next_field = descriptor.field_indices.data();
    for (std::size_t i = 0; i < descriptor.arguments.size(); ++i) {
      is_total_ &= descriptor.arguments[i]->kind != node_kind::table;
      if (is_field(descriptor.arguments[i]))
        add_reads(size.fields[*next_field++], analysis, i, pass_.box, kernels_.get_axes());
    }
    for (const offset_analysis::call& call : analysis.calls)
      is_total_ &= std::ranges::all_of(call.offsets, &offset_range::is_known);
  }

  const filter pass_;
  const filter_kernel_planner kernels_;
  const type_list types_;
  type_list results_;
  bool is_total_ = true;
  formula_size size_{};
  formula_tile tile_;
};

bool reads_any(const node_ptr& values, const small_vector<tensor, 2>& arrays) {
  bool is_read = false;
  for_each_operand(values, [&](const node& operand) {
    is_read |= std::ranges::any_of(arrays, [&](const tensor& array) { return overlap(operand.array, array); });
  });
  return is_read;
}

bool reads_table(const filter_descriptor& descriptor, const small_vector<tensor, 2>& arrays) {
  return std::ranges::any_of(descriptor.arguments,
                             [&](const node_ptr& each) { return !is_field(each) && reads_any(each, arrays); });
}

epilogue make_stores(const small_vector<tensor, 2>& arrays) {
  epilogue stores{arrays[0]};
  stores.arrays = arrays;
  return stores;
}

}  // namespace

// Launches take turns on two sets of arrays, of which the outputs are one unless every launch reads them.
void plan_formula_steps(operation_plan& plan, const filter_descriptor& descriptor,
                        const small_vector<tensor, 2>& outputs) {
  std::vector<node_ptr> fields = descriptor.values->inputs;
  const dims order = sort_outermost_first(list_axes(outputs[0].shape.size()), outputs[0].strides);
  const auto add_temporaries = [&] {
    small_vector<tensor, 2> arrays;
    for (const tensor& output : outputs) arrays.push_back(plan.add_temporary(output.type, output.shape, order));
    return arrays;
  };
  const auto is_read = [&](const node_ptr& field) { return reads_any(field, outputs); };
  const std::size_t stepped_count = descriptor.step_count > 1 ? outputs.size() : 0;
  const bool are_always_read =
      reads_table(descriptor, outputs) ||
      std::any_of(fields.begin() + static_cast<std::ptrdiff_t>(stepped_count), fields.end(), is_read);
  std::array sets{are_always_read ? add_temporaries() : outputs, small_vector<tensor, 2>()};

  error_slot_list slots;
  std::size_t target = 0;
  std::int64_t planned_count = descriptor.step_count;
  for (std::int64_t done_count = 0; done_count < descriptor.step_count; target = 1 - target) {
    const std::int64_t remaining_count = descriptor.step_count - done_count;
    const program input =
        plan_filter_input(plan, make_broadcast_node(make_bundle_node(fields), descriptor.values->shape), outputs[0]);
    if (done_count == 0 && descriptor.step_count > 1) {
      const epilogue stores = make_stores(outputs);
      const formula_launch trial(plan, {&descriptor, 1}, input, stores, planned_count);
      target =
          ceil_div(remaining_count, trial.get_step_count()) % 2 == 0 || std::ranges::any_of(fields, is_read) ? 1 : 0;
      planned_count = trial.can_do_fewer_steps() ? planned_count : 0;
    }
    if (sets[target].empty()) sets[target] = add_temporaries();
    const epilogue stores = make_stores(sets[target]);
    const formula_launch launch(plan, {&descriptor, 1}, input, stores, std::max(planned_count, remaining_count));
    launch.add_kernel(std::min(launch.get_step_count(), remaining_count), slots);
    done_count += launch.get_step_count();
    fields.resize(std::max(fields.size(), outputs.size()));
    std::ranges::transform(sets[target], fields.begin(), make_array_node);
  }
  if (descriptor.step_count > 0 && target == 1 && !are_always_read) return;
  // Without any step, these are the fields as they were given.
  for (std::size_t i = 0; i < outputs.size(); ++i) plan_assign(plan, outputs[i], fields[i]);
}

void plan_fused_formulas(operation_plan& plan, std::span<const filter_descriptor> descriptors, const node_ptr& fields,
                         const epilogue& outputs) {
  const program input = plan_filter_input(plan, fields, outputs.arrays[0]);
  if (outputs.overwrites(input) || std::ranges::any_of(descriptors, [&](const filter_descriptor& each) {
        return reads_table(each, outputs.arrays);
      }))
    throw not_fusable("the filter's input would be overwritten");
  error_slot_list slots;
  formula_launch(plan, descriptors, input, outputs, 1).add_kernel(1, slots);
}

}  // namespace quartet::detail

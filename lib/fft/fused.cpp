#include "fft/fused.hpp"

#include "fft/on_chip.hpp"

namespace quartet::detail {
namespace {

bool is_own_kernel(const fft_pass& pass) { return pass.transform && pass.engine == fft_engine::on_chip; }

// The last one gives all results in their own shape. Its output is only a temporary for the passes before.
std::vector<fft_pass> list_fusable_passes(operation_plan& plan, const fft_resources& transform, const node_ptr& input) {
  const fft_problem& problem = transform.get_problem();
  if (transform.get_engine() != fft_engine::on_chip) throw not_fusable("the transform runs on a library");
  const tensor output = plan.add_temporary(problem.get_output_type(), problem.get_output_shape());
  std::vector<fft_pass> passes = transform.plan_passes(plan.owner, plan.device, input, output).passes;
  const fft_pass& last = passes.back();
  if (!is_own_kernel(last) || last.output.factors || !is_same_mapping(last.output.array, output) ||
      last.transform->get_output_shape() != output.shape)
    throw not_fusable("the transform's length takes several steps");
  return passes;
}

bool are_opposite(const fft_problem& a, const fft_problem& b) {
  return a.is_real() == b.is_real() && a.is_inverse() != b.is_inverse() && a.precision == b.precision &&
         a.shape == b.shape && a.axes == b.axes;
}

}  // namespace

void plan_fused_transforms(operation_plan& plan, const fft_resources& first, const node_ptr& input,
                           const node_ptr& between, const fft_resources* second, const epilogue& outputs) {
  std::vector<fft_pass> passes = list_fusable_passes(plan, first, input);
  const fft_pass last = passes.back();
  passes.pop_back();
  for (const fft_pass& pass : passes) first.add_pass(plan, pass);
  if (second == nullptr) return plan_on_chip(plan, last, {&outputs});

  const fft_problem& problem = second->get_problem();
  const node_ptr placeholder = make_array_node(plan.add_temporary(problem.get_input_type(), problem.get_input_shape()));
  passes = list_fusable_passes(plan, *second, placeholder);
  if (!is_own_kernel(passes[0]) || passes[0].input != placeholder || passes[0].response ||
      !are_opposite(*last.transform, *passes[0].transform))
    throw not_fusable("the transforms are not opposite ones of the same axes");
  plan_on_chip(plan, last, {passes.size() == 1 ? &outputs : nullptr, passes.data(), between});
  for (std::size_t i = 1; i + 1 < passes.size(); ++i) second->add_pass(plan, passes[i]);
  if (passes.size() > 1) plan_on_chip(plan, passes.back(), {&outputs});
}

}  // namespace quartet::detail

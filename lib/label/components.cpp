// Connected components, by union-find on the runs of a packed mask. See runs.cl.
#include <quartet/detail/operators.hpp>

#include "codegen/expression.hpp"
#include "filter/pass.hpp"
#include "quartet/morphology.hpp"
#include "runtime/errors.hpp"
#include "scan/plan.hpp"

namespace quartet::detail {
namespace {

constexpr std::int64_t label_word_bits = 32;

struct label_descriptor : operation_descriptor {
  void summarize(descriptor_summary& /*summary*/) const {}

  std::int64_t get_nodes_per_word() const { return ceil_div(std::min(extents[2], label_word_bits), 2); }

  std::int64_t connectivity;
  dims axes{};     ///< those of more than one element
  dims extents{};  ///< along those, as z, y and x
};

// Its outputs are the labels, and the count of components up to the end of each word.
label_descriptor validate_components(const node_ptr& mask, std::int64_t connectivity) {
  const dims& shape = get_shape(mask);
  if (shape.empty() || shape.size() > 3) fail("the mask has the shape {}, and needs one to three axes", shape);
  if (connectivity < 1 || connectivity > std::ssize(shape))
    fail("connectivity = {} is not from 1 to the mask's rank, {}", connectivity, shape.size());
  label_descriptor descriptor{operation_descriptor(mask->owner), connectivity};
  for (const std::int64_t axis : list_axes(shape.size()))
    if (shape[axis] != 1) descriptor.axes.push_back(axis);
  dims& extents = descriptor.extents = dims::filled(3 - descriptor.axes.size(), 1);
  for (const std::int64_t axis : descriptor.axes) extents.push_back(shape[axis]);
  const std::int64_t word_count = extents[0] * extents[1] * ceil_div(extents[2], label_word_bits);
  if (word_count * descriptor.get_nodes_per_word() > INT32_MAX)
    fail("a mask of shape {} may have more runs than 32-bit labels can count", shape);
  descriptor.add_input(to_mask(mask), make_global_access(list_axes(shape.size()), false));
  descriptor.outputs = {declare_array(mask->owner, dtype::i32, shape),
                        declare_array(mask->owner, dtype::i32, {word_count})};
  return descriptor;
}

void plan_components(operation_plan& plan, const label_descriptor& descriptor) {
  const tensor &labels = descriptor.outputs[0], &root_ends = descriptor.outputs[1];
  const std::int64_t word_count = root_ends.shape[0];
  if (word_count == 0) return;
  const program input = plan_filter_input(plan, descriptor.inputs[0].values, labels);
  const epilogue outputs{labels};
  const layout given(input, outputs);
  layout space = given.copy_without_axes();
  while (space.get_rank() + descriptor.axes.size() < 3) space.append_unit_axis();
  for (const std::int64_t axis : descriptor.axes) space.append_axis(given, axis);
  layout word_space = space;
  word_space.extents[2] = ceil_div(space.extents[2], label_word_bits);

  const tensor words = plan.add_temporary(dtype::u32, {word_count}),
               roots = plan.add_temporary(dtype::i32, {word_count});
  const tensor parents = plan.add_temporary(dtype::i32, {word_count * descriptor.get_nodes_per_word()});
  const std::int64_t group_size = plan.device.clamp_group_size(plan.device.tuned.scan_group_size);
  const auto add_pass = [&](const char* file, const char* name, const auto& add_parameters) {
    kernel_launch& kernel = plan.add_kernel(file, name);
    add_parameters(kernel);
    add_space(kernel, word_space, word_space.extents);
    kernel.add_index("word_count", word_count);
    kernel.add_index("nodes_per_word", descriptor.get_nodes_per_word());
    kernel.add_index("width", space.extents[2]);
    kernel.add_output("words", words);
    kernel.add_output("parents", parents);
    kernel.set_grid(ceil_div(word_count, group_size), group_size);
  };
  add_pass("label/pack.cl", "label_pack", [&](kernel_launch& kernel) { add_input(kernel, input, space, {2}); });
  add_pass("label/merge.cl", "label_merge",
           [&](kernel_launch& kernel) { kernel.define("CONNECTIVITY", descriptor.connectivity); });
  add_pass("label/roots.cl", "label_roots", [&](kernel_launch& kernel) { kernel.add_output("roots", roots); });
  scan_options options;
  options.out.array = root_ends;
  plan_scan(plan, validate_scan(make_builtin_node("popcount", dtype::i32, {make_array_node(roots)}),
                                {reduce_kind::sum, dtype::i32}, options));
  add_pass("label/number.cl", "label_number", [&](kernel_launch& kernel) {
    const bool is_aligned = plan.device.tuned.load_vectors != 0 && outputs.is_aligned(space, {2, 4});
    add_epilogue(kernel, outputs, space, {{dtype::i32}, 2, is_aligned});
    kernel.add_input("roots", roots);
    kernel.add_input("root_ends", root_ends);
    kernel.add_divisor("node_divisor", descriptor.get_nodes_per_word());
  });
}

}  // namespace

std::pair<tensor, std::int64_t> find_components(const node_ptr& mask, std::int64_t connectivity) {
  const operation scope("label_components");
  const label_descriptor descriptor = validate_components(mask, connectivity);
  run_operation(descriptor, plan_components);
  std::int32_t count = 0;
  if (count_elements(mask->shape) > 0) download_item(slice(descriptor.outputs[1], 0, -1, {}, 1), &count);
  return {descriptor.outputs[0], count};
}

}  // namespace quartet::detail

#include "reduce/epilogue_total.hpp"

#include "reduce/combine_partials.hpp"

namespace quartet::detail {
namespace {

std::string write_total(generator_context& /*context*/, std::int32_t position_root) {
  return fmt::format("#define TOTAL_POSITION(value) {}\n#include \"reduce/epilogue_total.cl\"",
                     position_root < 0 ? "0" : fmt::format("(value).f{}", position_root));
}

}  // namespace

void plan_epilogue_total(operation_plan& plan, const accumulator_set& accumulators, std::int64_t term_count,
                         std::int32_t position_root, const epilogue& outputs) {
  auto& kernel = std::get<kernel_launch>(plan.commands.back());
  const dims& shape = outputs.arrays[0].shape;
  const std::int64_t output_count = count_elements(shape);
  const std::int64_t split_count = kernel.get_group_count() / output_count;
  const epilogue partials = add_partials(plan, accumulators, term_count, {split_count, output_count});
  kernel.define("OUTPUT_IS_REDUCED", 1);
  kernel.generate<write_total>("epilogue_total", position_root);
  add_accumulator(kernel, "total", accumulators,
                  {.term_count = term_count,
                   .is_ordered = false,
                   .is_compensated = true,
                   .input_type = "output_t",
                   .result_type = nullptr});
  add_array_list(kernel, "total_partial", {partials.arrays.data(), partials.arrays.size()}, parameter_kind::output,
                 partials.arrays.size() > 1 ? 0 : -1);
  kernel.add_index("total_count", output_count);
  kernel.add_index("total_split_count", split_count);

  const layout given(program{nullptr, shape, {}, {}, {}}, outputs);
  layout space = given.copy_without_axes();
  space.append_merged(given, list_axes(shape.size()));
  if (space.get_rank() == 0) space.append_unit_axis();
  plan_combine_splits(plan, accumulators, partials, outputs, space, term_count);
}

}  // namespace quartet::detail

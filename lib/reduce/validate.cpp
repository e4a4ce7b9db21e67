#include "reduce/validate.hpp"

#include "runtime/errors.hpp"

namespace quartet::detail {
namespace {

reduce_descriptor describe_reduction(const node_ptr& input, const reduce_op& op, const dims& given_axes, bool keep_dims,
                                     bool skip_nan, bool indexed) {
  auto [values, accumulator] = prepare_accumulation(input, op, skip_nan, indexed);
  const dims& shape = input->shape;
  const dims axes = given_axes.empty() ? list_axes(shape.size()) : normalize_axes(given_axes, shape);
  if (op.kind >= reduce_kind::minimum && !op.identity && count_elements(select_entries(shape, axes)) == 0)
    fail("the axes {} of the shape {} are empty, so there is nothing to choose from", axes, shape);
  reduce_descriptor descriptor{operation_descriptor(input->owner), std::move(values), std::move(accumulator), axes};
  descriptor.add_input(input, make_global_access(axes, !keep_dims));
  return descriptor;
}

}  // namespace

line_set choose_lines(const node_ptr& input, std::optional<std::int64_t> axis) {
  const dims& shape = get_shape(input);
  if (!axis) return {reshape(input, {count_elements(shape)}), 0, make_global_access(list_axes(shape.size()), false)};
  const std::size_t own_axis = normalize_axis(*axis, shape);
  return {input, own_axis, make_global_access({own_axis}, false)};
}

dims get_reduced_shape(const dims& shape, const dims& axes, bool keep_dims) {
  if (!keep_dims) return select_entries(shape, list_other_axes(shape.size(), axes));
  dims result = shape;
  for (const std::int64_t axis : axes) result[axis] = 1;
  return result;
}

void check_no_ddof(const reduce_options& options) {
  if (options.ddof != 0) fail("ddof = {}, but only var and stddev take it", options.ddof);
}

void reduce_descriptor::summarize(descriptor_summary& summary) const {
  summary.nodes.push_back(&values);
  results.summarize(summary);
  if (indices) summary.arrays.push_back(&*indices);
  summary.add_settings(accumulator.op.kind, accumulator.skip_nan, accumulator.is_tagged());
  summary.settings.insert(summary.settings.end(), axes.begin(), axes.end());
  summary.has_function = accumulator.op.combine != nullptr;
}

reduce_op choose_working_reduction(const reduce_op& reduction, dtype input_type, const value_bounds& bounds,
                                   const output& out) {
  reduce_op result = reduction;
  // Such a sum is exact in 64 bits.
  const bool is_exact = reduction.kind == reduce_kind::sum && is_integer(reduction.type) && get_size(input_type) < 8;
  if (reduction.kind == reduce_kind::minimum || reduction.kind == reduce_kind::maximum)
    result.type = choose_selection_type(reduction.type, bounds, out);
  else if (reduction.kind != reduce_kind::custom && !is_exact)
    result.type = get_working_type(reduction.type, out.get_type());
  return result;
}

reduce_descriptor validate_reduce(const node_ptr& input, const reduce_op& op, const reduce_options& options) {
  const node& source = get_node(input);
  if (op.kind != reduce_kind::variance) check_no_ddof(options);
  const reduce_op working = choose_working_reduction(op, source.type, source.bounds, options.out);
  reduce_descriptor descriptor =
      describe_reduction(input, working, options.axes, options.keep_dims, options.skip_nan, false);
  descriptor.ddof = options.ddof;
  descriptor.results =
      add_destination(descriptor, working.type, op.type,
                      get_reduced_shape(source.shape, descriptor.axes, options.keep_dims), options.out);
  return descriptor;
}

reduce_descriptor validate_arg_reduce(const node_ptr& input, reduce_kind which, const arg_options& options) {
  const dtype type = get_node(input).type;
  reduce_descriptor descriptor = describe_reduction(input, {which, type}, options.axis ? dims{*options.axis} : dims{},
                                                    options.keep_dims, options.skip_nan, true);
  const dims shape = get_reduced_shape(input->shape, descriptor.axes, options.keep_dims);
  descriptor.results = add_destination(descriptor, type, type, shape, {});
  descriptor.indices = descriptor.outputs.emplace_back(declare_array(input->owner, dtype::i64, shape));
  return descriptor;
}

}  // namespace quartet::detail

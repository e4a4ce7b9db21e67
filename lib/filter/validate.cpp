#include "filter/validate.hpp"

#include <cmath>

#include "graph/formula/function.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {
namespace {

// SciPy's default: a Gaussian is cut off at this many sigmas.
constexpr double default_truncation = 4;

// The polynomials of higher derivatives cancel to noise.
constexpr std::int64_t max_derivative_order = 32;

filter_descriptor describe_filter(filter_kind kind, const node_ptr& input, const window& box, dtype working_type,
                                  dtype result_type, const output& out, std::int64_t step_count = 1) {
  const bool is_formula = kind == filter_kind::formula;
  filter_descriptor descriptor{operation_descriptor(input->owner), kind,
                               is_formula ? input : make_cast_node(input, working_type), box};
  descriptor.add_input(input, box.get_access(step_count));
  if (!is_formula) box.get_outside_value(working_type);
  descriptor.results = add_destination(descriptor, working_type, result_type, box.get_output_shape(input->shape), out);
  return descriptor;
}

// Means and Gaussians have the precision of `.out`.
filter_descriptor describe_smoothing(filter_kind kind, const node_ptr& input, const dims& extents,
                                     const filter_options& options) {
  const dtype type = get_floating_type(input->type);
  return describe_filter(kind, input, make_unweighted_window(input->shape, extents, options),
                         get_working_type(type, options.out.get_type()), type, options.out);
}

dtype choose_working_type(const node& input, const node& weights, std::int64_t tap_count, const output& out) {
  const dtype type = get_working_type(get_correlation_type(input.type, weights.type), out.get_type());
  if (type != dtype::i32 || get_size(input.type) > 1 || get_size(weights.type) > 1) return type;
  // Tens of thousands of products of bytes can overflow the result, which `plan_conversions` then detects.
  const auto get_magnitude = [](const node& source) {
    const value_bounds bounds = value_bounds::from_type(source.type);
    return std::max(-bounds.low.rounded, bounds.high.rounded);
  };
  return get_magnitude(input) * get_magnitude(weights) * static_cast<double>(tap_count) < 0x1p31 ? type : dtype::i64;
}

}  // namespace

void filter_descriptor::summarize(descriptor_summary& summary) const {
  summary.nodes.push_back(&values);
  if (weights) summary.nodes.push_back(&weights);
  for (const node_ptr& argument : arguments) summary.nodes.push_back(&argument);
  results.summarize(summary);
  for (const tensor& array : further_results) summary.arrays.push_back(&array);
  summary.add_settings(kind, step_count, std::bit_cast<std::int64_t>(static_cast<double>(box.outside)), is_flipped,
                       footprint.empty(), channel_axis.value_or(dims::capacity));
  for (std::size_t axis = 0; axis < box.extents.size(); ++axis)
    summary.add_settings(box.extents[axis], box.left[axis], box.boundaries[axis]);
  for (const std::int64_t order : orders) summary.add_settings(order);
  for (const double sigma : sigmas) summary.add_settings(std::bit_cast<std::int64_t>(sigma));
  summary.has_function = !formulas.empty();
}

std::int64_t footprint::count_taps() const {
  make_unweighted_window(extents, extents, {});  // refuses extents that cannot be counted
  return count_elements(extents) - std::ranges::count(marks, 0);
}

filter_descriptor validate_rank_filter(const node_ptr& input, std::optional<std::int64_t> rank, footprint taps,
                                       const filter_options& options) {
  window box = make_unweighted_window(get_node(input).shape, taps.extents, options);
  const std::int64_t tap_count = taps.count_taps();
  if (tap_count == 0) fail("the footprint of shape {} holds nothing but holes", taps.extents);
  std::int64_t index = rank.value_or(tap_count / 2);
  if (index < -tap_count || index >= tap_count) fail("rank = {}, but the window has {} values", index, tap_count);
  if (index < 0) index += tap_count;
  const filter_kind kind = index == 0               ? filter_kind::minimum
                           : index == tap_count - 1 ? filter_kind::maximum
                                                    : filter_kind::rank;
  const bool has_holes = tap_count < count_elements(box.extents);
  if (has_holes || kind == filter_kind::rank) box.check_three_axes();

  // A constant beyond the input's type is clamped to it.
  box.clamp_outside(input->type);
  value_bounds bounds = input->bounds;
  if (box.has_constant()) bounds = get_union(bounds, value_bounds::from_scalar(box.get_outside_value(input->type)));
  filter_descriptor descriptor = describe_filter(
      kind, input, box, choose_selection_type(input->type, bounds, options.out), input->type, options.out);
  if (has_holes) descriptor.footprint = std::move(taps.marks);
  descriptor.rank = index;
  descriptor.tap_count = tap_count;
  return descriptor;
}

filter_descriptor validate_mean_filter(const node_ptr& input, const dims& extents, const filter_options& options) {
  get_node(input);
  return describe_smoothing(filter_kind::mean, input, extents, options);
}

filter_descriptor validate_gaussian_filter(const node_ptr& input, const std::vector<double>& sigmas,
                                           const filter_options& options) {
  const dims& shape = get_node(input).shape;
  check_per_axis("sigma", sigmas.size(), shape);
  const double truncation = options.truncate.value_or(default_truncation);
  if (!(truncation >= 0 && truncation <= 100)) fail("truncate = {} is not a number from 0 to 100", truncation);
  dims extents;
  for (const double sigma : sigmas) {
    if (!(sigma >= 0 && sigma <= 1e7)) fail("the sigma {} is not a number from 0 to 1e7", sigma);
    extents.push_back(2 * std::llround(truncation * sigma) + 1);
  }
  filter_options others = options;
  others.order = {};
  others.truncate.reset();
  filter_descriptor descriptor = describe_smoothing(filter_kind::gaussian, input, extents, others);
  descriptor.orders = expand_per_axis("order", options.order.empty() ? dims{0} : options.order, shape);
  if (std::ranges::any_of(options.order, [](std::int64_t order) { return order < 0 || order > max_derivative_order; }))
    fail("order = {} has an entry that is not from 0 to {}", options.order, max_derivative_order);
  descriptor.sigmas = sigmas.size() == 1 ? std::vector(shape.size(), sigmas[0]) : sigmas;
  // SciPy skips these axes, whatever their order.
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (descriptor.sigmas[axis] <= 1e-15) descriptor.orders[axis] = 0;
  return descriptor;
}

filter_descriptor validate_correlation(const node_ptr& input, const node_ptr& weights, bool is_flipped,
                                       const filter_options& options) {
  const auto [box, channel_axis, weight_access] = make_weighted_window(input, weights, is_flipped, options);
  box.check_three_axes();

  filter_descriptor descriptor =
      describe_filter(filter_kind::correlation, input, box,
                      choose_working_type(*input, *weights, count_elements(box.extents), options.out),
                      get_correlation_type(input->type, weights->type), options.out);
  descriptor.add_input(weights, weight_access);
  descriptor.weights = make_cast_node(weights, descriptor.values->type);
  descriptor.is_flipped = is_flipped;
  descriptor.channel_axis = channel_axis;
  return descriptor;
}

filter_descriptor validate_stencil(std::vector<node_ptr> arguments, const dims& extents,
                                   const std::vector<function_ptr>& formulas, filter_options options,
                                   const std::vector<output>& outs) {
  for (const function_ptr& formula : formulas) check_arity(formula, arguments.size());
  // Scalars get the precision of the most precise result.
  convert_arguments(std::ranges::max(formulas, {}, [](const function_ptr& each) { return is_double(each->result); }),
                    arguments);
  const std::optional<std::int64_t> steps = std::exchange(options.steps, std::nullopt);
  std::vector<node_ptr> fields;
  for (node_ptr& argument : arguments) {
    if (!is_field(argument)) continue;
    if (steps && fields.size() < formulas.size()) {
      const dtype type = formulas[fields.size()]->result;
      if (!widens(argument->type, type))
        fail("with .steps, the {} result of formula {} replaces a field of {}, which it would narrow", type,
             fields.size(), argument->type);
      argument = make_cast_node(argument, type);
    }
    fields.push_back(argument);
  }
  if (steps && fields.size() < formulas.size())
    fail("with .steps, {} formulas need as many fields, and there are {}", formulas.size(), fields.size());
  const node_ptr bundle = make_bundle_node(std::move(fields));
  const window box = make_unweighted_window(bundle->shape, extents, options);
  if (bundle->shape.empty()) fail("the fields need at least one axis");
  if (steps && std::ranges::count(box.boundaries, boundary::valid) > 0)
    fail("with .steps, the results must have the fields' shape, so the boundary cannot be valid");
  box.check_three_axes();
  for (const node_ptr& field : bundle->inputs) box.get_outside_value(field->type);

  const dtype type = formulas[0]->result;
  filter_descriptor descriptor =
      describe_filter(filter_kind::formula, bundle, box, type, type, outs[0], steps.value_or(1));
  for (std::size_t i = 1; i < formulas.size(); ++i)
    descriptor.further_results.push_back(add_destination(descriptor, formulas[i]->result, formulas[i]->result,
                                                         descriptor.results.computed.shape, outs[i])
                                             .computed);
  for (const node_ptr& argument : arguments)
    if (argument->kind == node_kind::table) descriptor.add_input(argument);
  descriptor.formulas.assign(formulas.begin(), formulas.end());
  descriptor.step_count = steps.value_or(1);
  for (std::int32_t i = 0; i < std::ssize(bundle->inputs); ++i) descriptor.field_indices.push_back(i);
  descriptor.arguments.assign(arguments.begin(), arguments.end());
  return descriptor;
}

}  // namespace quartet::detail

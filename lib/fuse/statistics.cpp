// Reductions that are a few others under `fuse`.
#include "quartet/statistics.hpp"
#include "graph/destination.hpp"
#include "map/enqueue.hpp"
#include "reduce/validate.hpp"

namespace quartet::detail {
namespace {

node_ptr make_number(dtype type, double value) { return make_scalar_node(make_scalar(type, value)); }

node_ptr apply_unary(const char* name, const node_ptr& values) {
  return make_builtin_node(name, values->type, {values});
}

node_ptr apply_binary(const char* name, const node_ptr& a, const node_ptr& b) {
  return make_operator_node(name, a->type, {a, b});
}

// `shape` is the result's.
tensor run_statistic(const node_ptr& input, const dims& shape, const output& out,
                     const std::function<node_ptr(dtype)>& compute) {
  check_output(input->owner, get_real_type(input->type), shape, out);
  return run_composite(input->owner, get_real_type(input->type), out, compute);
}

dims get_result_shape(const node_ptr& input, const reduce_options& options) {
  const dims& shape = get_node(input).shape;
  return get_reduced_shape(shape, options.axes.empty() ? list_axes(shape.size()) : normalize_axes(options.axes, shape),
                           options.keep_dims);
}

struct exponentials {
  tensor shift;     ///< these have the input's rank
  node_ptr values;  ///< `exp(input - shift)`
  tensor sum;
};

node_ptr replace_non_finite(const node_ptr& values) {
  return make_operator_node(
      "where", values->type,
      {make_operator_node("isfinite", dtype::boolean, {values}), values, make_number(values->type, 0)});
}

// `shifts_finitely` keeps an infinite maximum from turning every term into NaN.
exponentials sum_exponentials(const node_ptr& input, dtype type, const reduce_options& options, bool shifts_finitely) {
  const reduce_options kept{.axes = options.axes, .keep_dims = true, .skip_nan = options.skip_nan};
  const node_ptr values = make_cast_node(input, type);
  exponentials result;
  result.shift = reduce(operation::get_current(), values, {reduce_kind::maximum, type, {}, get_lowest(type)}, kept);
  const node_ptr shift = make_array_node(result.shift);
  result.values =
      apply_unary("exp", apply_binary("subtract", values, shifts_finitely ? replace_non_finite(shift) : shift));
  result.sum = reduce(operation::get_current(), result.values, {reduce_kind::sum, type}, kept);
  return result;
}

}  // namespace

tensor compute_variance(const char* name, const node_ptr& input, bool takes_root, const reduce_options& options) {
  const operation scope(name);
  const bool has_parts = is_complex(get_node(input).type);
  if (!has_parts && !takes_root)
    return reduce(name, input, {reduce_kind::variance, get_real_type(input->type)}, options);

  return run_statistic(input, get_result_shape(input, options), options.out, [&](dtype type) {
    const auto reduce_part = [&](const node_ptr& part) {
      return make_array_node(reduce(name, part, {reduce_kind::variance, type},
                                    {options.axes, options.keep_dims, options.skip_nan, {}, options.ddof}));
    };
    const dtype real = get_real_type(input->type);
    // A value with one NaN part is skipped as a whole.
    const auto get_part = [&](const node_ptr& part) {
      return select_where(real, make_operator_node("isnan", dtype::boolean, {input}),
                          make_number(real, std::numeric_limits<double>::quiet_NaN()), part);
    };
    node_ptr variance = reduce_part(has_parts ? get_part(make_cast_node(input, real)) : input);
    if (has_parts)
      variance = apply_binary("add", variance, reduce_part(get_part(make_operator_node("imag", real, {input}))));
    return takes_root ? apply_unary("sqrt", variance) : variance;
  });
}

tensor compute_logsumexp(const node_ptr& input, const reduce_options& options) {
  const operation scope("logsumexp");
  check_no_ddof(options);
  const dims shape = get_result_shape(input, options);
  return run_statistic(input, shape, options.out, [&](dtype type) {
    const exponentials terms = sum_exponentials(input, type, options, true);
    return apply_binary("add", apply_unary("log", make_array_node(reshape(terms.sum, shape))),
                        replace_non_finite(make_array_node(reshape(terms.shift, shape))));
  });
}

tensor compute_softmax(const node_ptr& input, const reduce_options& options) {
  const operation scope("softmax");
  check_no_ddof(options);
  if (options.keep_dims) fail("keep_dims = true, but the result has the input's shape");
  return run_statistic(input, get_node(input).shape, options.out, [&](dtype type) {
    const exponentials terms = sum_exponentials(input, type, options, false);
    return apply_binary("divide", terms.values, make_array_node(terms.sum));
  });
}

tensor reduce_logically(const node_ptr& input, bool requires_all, const reduce_options& options) {
  const char* name = requires_all ? "all" : "any";
  const operation scope(name);
  node_ptr mask = to_mask(input);
  if (options.skip_nan && !requires_all && !is_integer(input->type))
    mask = apply_binary("bit_and", mask, make_operator_node("equal", dtype::boolean, {input, input}));
  return reduce(name, mask,
                {requires_all ? reduce_kind::minimum : reduce_kind::maximum, dtype::boolean, {}, scalar(requires_all)},
                options);
}

}  // namespace quartet::detail

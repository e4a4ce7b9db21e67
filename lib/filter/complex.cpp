#include "filter/complex.hpp"

#include <quartet/detail/type_rules.hpp>

#include "graph/node.hpp"
#include "map/enqueue.hpp"

namespace quartet::detail {
namespace {

struct complex_parts {
  node_ptr real, imaginary;  ///< the second is null for a real value
};

complex_parts split_parts(const node_ptr& values, dtype complex_type) {
  const dtype type = get_real_type(complex_type);
  if (!is_complex(values->type)) return {make_cast_node(values, type), nullptr};
  return {make_cast_node(values, type),
          make_cast_node(make_operator_node("imag", get_real_type(values->type), {values}), type)};
}

// The value beyond a constant boundary is real.
filter_options get_part_options(filter_options options, bool is_imaginary) {
  options.out = {};
  if (is_imaginary) options.value = 0;
  return options;
}

}  // namespace

tensor smooth_parts(const node_ptr& input, const filter_options& options, const real_smoothing& smooth) {
  if (!is_complex(get_node(input).type)) return smooth(input, options);
  return run_composite(input->owner, input->type, options.out, [&](dtype type) {
    const auto [real, imaginary] = split_parts(input, type);
    return make_operator_node("complex", type,
                              {make_array_node(smooth(real, get_part_options(options, false))),
                               make_array_node(smooth(imaginary, get_part_options(options, true)))});
  });
}

tensor correlate_parts(const node_ptr& input, const node_ptr& weights, bool conjugates_weights,
                       const filter_options& options, const real_correlation& correlate) {
  if (!is_complex(get_node(input).type) && !is_complex(get_node(weights).type))
    return correlate(input, weights, options);
  return run_composite(input->owner, get_correlation_type(input->type, weights->type), options.out, [&](dtype type) {
    const complex_parts x = split_parts(input, type);
    const complex_parts w = split_parts(conjugates_weights && is_complex(weights->type)
                                            ? make_operator_node("conj", weights->type, {weights})
                                            : weights,
                                        type);
    const auto multiply = [&](bool is_imaginary, const node_ptr& factors) -> node_ptr {
      const node_ptr& part = is_imaginary ? x.imaginary : x.real;
      return part && factors ? make_array_node(correlate(part, factors, get_part_options(options, is_imaginary)))
                             : nullptr;
    };
    const auto combine = [](const char* name, const node_ptr& a, const node_ptr& b) {
      return a && b ? make_operator_node(name, a->type, {a, b}) : a ? a : b;
    };
    const std::array products{multiply(false, w.real), multiply(true, w.imaginary), multiply(false, w.imaginary),
                              multiply(true, w.real)};
    return make_operator_node(
        "complex", type, {combine("subtract", products[0], products[1]), combine("add", products[2], products[3])});
  });
}

}  // namespace quartet::detail

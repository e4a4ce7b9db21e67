// One pass of a filter over an array. Pure.
#pragma once

#include "codegen/epilogue.hpp"
#include "filter/geometry.hpp"
#include "filter/validate.hpp"

namespace quartet::detail {

/// In the order of tile_value.cl.
enum class window_operation : std::uint8_t { minimum, maximum, sum, mean };

/// Several descriptors are filters of one kind and window, which a tile runs in turn.
struct filter {
  std::size_t count_filters() const { return std::max<std::size_t>(descriptors.size(), 1); }

  filter_form form;
  window_operation operation;
  window box;                                        ///< with at most three filtered axes
  std::span<const filter_descriptor> descriptors{};  ///< for a Gaussian's sigmas, a footprint, or formulas
  small_vector<tensor, 1> weights{};  ///< for the dense form, in the elements' type and with the same strides
  std::optional<std::size_t> channel_axis{};
  bool is_normalized = false;  ///< its weights sum to 1, so a flat region must keep its value
};

/// The input, copied first if its axes lie in another order than those of `output`.
program plan_filter_input(operation_plan& plan, const node_ptr& input, const tensor& output);

/// Any window works in all forms but the separable one, and along one axis without weights. Otherwise one that is too
/// large gives false, and nothing is planned. Unless they are fused, `outputs` may overlap the input.
bool try_plan_pass(operation_plan& plan, const node_ptr& input, const filter& pass, const epilogue& outputs);

/// For a filter that takes any window.
void plan_pass(operation_plan& plan, const node_ptr& input, const filter& pass, const epilogue& outputs);

/// For a correlation that gives the derivative of this order.
std::vector<double> make_gaussian_weights(double sigma, std::int64_t order, std::int64_t extent);
std::vector<std::byte> to_bytes(dtype type, const std::vector<double>& values);

}  // namespace quartet::detail

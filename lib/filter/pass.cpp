#include "filter/pass.hpp"

#include <cmath>
#include <numeric>

#include "filter/kernel_planner.hpp"
#include "map/plan.hpp"
#include "map/reorder.hpp"
#include "map/split.hpp"
#include "runtime/errors.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

// For its error bound, a floating sum has parts of up to `max_part_tap_count`, and every `max_plain_part_count` of
// those are added to a second array.
constexpr std::int64_t max_part_tap_count = 4096;
constexpr std::int64_t max_plain_part_count = 128;

// Halves a window of weights or chords until each part fits a tile.
class window_splitter {
 public:
  window_splitter(operation_plan& plan, const filter_kernel_planner& kernels, const tensor& output)
      : plan_(plan), kernels_(kernels), output_(output) {}

  void plan() {
    plan_part(kernels_.get_window());
    if (earlier_sum_) plan_assign(plan_, output_, get_total());
  }

 private:
  node_ptr get_total() const {
    return earlier_sum_
               ? make_operator_node("add", output_.type, {make_array_node(*earlier_sum_), make_array_node(output_)})
               : make_array_node(output_);
  }

  void plan_part(const window_part& part) {
    if (kernels_.is_floating_sum() && part_count_ == max_plain_part_count) {
      const node_ptr total = get_total();
      if (!earlier_sum_) earlier_sum_ = plan_.add_temporary(output_.type, output_.shape);
      plan_assign(plan_, *earlier_sum_, total);
      part_count_ = 0;
    }
    const bool is_accurate = !kernels_.is_floating_sum() || count_elements(part.extents) <= max_part_tap_count;
    if (is_accurate && kernels_.try_plan_tiled(part, part_count_ > 0)) {
      ++part_count_;
      return;
    }

    // Parts of a row cannot be read as vectors, so x is split last.
    const zyx cost{8 * (part.extents[0] - 1), 4 * (part.extents[1] - 1), part.extents[2] - 1};
    const auto axis = static_cast<std::size_t>(std::ranges::max_element(cost) - cost.begin());
    if (cost[axis] == 0) fail<device_error>("the device has too little local memory for any tile");
    window_part first = part;
    window_part second = part;
    first.extents[axis] /= 2;
    second.extents[axis] -= first.extents[axis];
    second.left[axis] -= first.extents[axis];
    second.weights_offset += first.extents[axis] * kernels_.get_weight_stride(axis);
    plan_part(first);
    plan_part(second);
  }

  operation_plan& plan_;
  const filter_kernel_planner& kernels_;
  const tensor& output_;
  std::int64_t part_count_ = 0;  ///< that `output_` holds so far
  std::optional<tensor> earlier_sum_;
};

bool try_plan_kernels(operation_plan& plan, const program& input, const filter& pass, const epilogue& outputs) {
  const filter_kernel_planner kernels(plan, input, pass, outputs);
  const window_part& whole = kernels.get_window();
  if (pass.form == filter_form::histogram) {
    if (kernels.try_plan_tiled(whole, false)) return true;
    filter bisection = pass;
    bisection.form = filter_form::gather;
    return try_plan_kernels(plan, input, bisection, outputs);
  }
  if (outputs.is_fused && (pass.form != filter_form::separable || pass.count_filters() > 1)) {
    const bool is_accurate = !kernels.is_floating_sum() || count_elements(whole.extents) <= max_part_tap_count;
    if (!is_accurate || !kernels.try_plan_tiled(whole, false))
      throw not_fusable("the window is too large for one tile");
  } else if (pass.form == filter_form::dense || pass.form == filter_form::chords) {
    window_splitter(plan, kernels, outputs.arrays[0]).plan();
  } else if (pass.form == filter_form::gather) {
    if (!kernels.try_plan_tiled(whole, false)) kernels.plan_direct();
  } else if (pass.box.list_filtered_axes().size() != 1 || pass.operation == window_operation::sum) {
    return kernels.try_plan_tiled(whole, false);
  } else if (whole.extents[1] > max_fused_window || whole.extents[2] > max_tiled_row_window ||
             !kernels.try_plan_tiled(whole, false)) {
    kernels.plan_wide_box();
  }
  return true;
}

}  // namespace

program plan_filter_input(operation_plan& plan, const node_ptr& input, const tensor& output) {
  return plan_input(plan,
                    plan_reorder(plan, input, sort_outermost_first(list_axes(output.shape.size()), output.strides)));
}

bool try_plan_pass(operation_plan& plan, const node_ptr& input, const filter& pass, const epilogue& outputs) {
  const tensor& output = outputs.arrays[0];
  const std::size_t command_count = plan.commands.size();
  const program values = plan_filter_input(plan, input, output);
  const bool is_read = values.reads_from(output) || (!pass.weights.empty() && overlap(pass.weights[0], output));
  if (is_read && outputs.is_fused) throw not_fusable("the filter's input would be overwritten");
  const tensor result = is_read ? plan.add_temporary(output.type, output.shape) : output;
  if (!try_plan_kernels(plan, values, pass, is_read ? epilogue{result} : outputs)) {
    while (plan.commands.size() > command_count) plan.commands.pop_back();
    return false;
  }
  if (is_read) plan_assign(plan, output, make_array_node(result));
  return true;
}

void plan_pass(operation_plan& plan, const node_ptr& input, const filter& pass, const epilogue& outputs) {
  if (!try_plan_pass(plan, input, pass, outputs))
    fail<device_error>("the device has too little local memory for any tile");
}

std::vector<double> make_gaussian_weights(double sigma, std::int64_t order, std::int64_t extent) {
  std::vector<double> weights(extent, 1);
  for (std::int64_t i = 0, radius = extent / 2; radius > 0 && i < extent; ++i)
    weights[i] = std::exp(-0.5 * std::pow(static_cast<double>(i - radius) / sigma, 2));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  // A derivative is the Gaussian times a Hermite polynomial.
  for (std::int64_t i = 0, radius = extent / 2; order > 0 && i < extent; ++i) {
    const double x = static_cast<double>(i - radius) / sigma;
    double earlier = 0, polynomial = 1;
    for (std::int64_t n = 0; n < order; ++n)
      earlier = std::exchange(polynomial, x * polynomial - static_cast<double>(n) * earlier);
    weights[i] *= polynomial / std::pow(sigma, order);
  }
  return weights;
}

std::vector<std::byte> to_bytes(dtype type, const std::vector<double>& values) {
  std::vector<std::byte> bytes;
  for (const double value : values) {
    const scalar converted = make_scalar(type, value);
    bytes.insert(bytes.end(), converted.bytes.begin(), converted.bytes.begin() + get_size(type));
  }
  return bytes;
}

}  // namespace quartet::detail

#include "fft/validate.hpp"

#include <cmath>
#include <quartet/detail/shapes.hpp>

#include "runtime/errors.hpp"

namespace quartet::detail {
namespace {

// The chirp-z transform's tables and temporaries then take 10 GB in `float`.
constexpr std::int64_t max_chirp_z_length = 1 << 27;

// Planning fills tables and runs the transform once, which takes seconds and gigabytes at these sizes.
void check_fits_device(const fft_problem& problem, const device_limits& limits) {
  if (count_elements(problem.shape) == 0) return;
  const std::int64_t output_bytes = count_elements(problem.get_output_shape()) * get_size(problem.get_output_type());
  if (output_bytes > limits.buffer_bytes)
    fail<out_of_memory>("the result of shape {} takes {} bytes, and the device's largest buffer has {}",
                        problem.get_output_shape(), output_bytes, limits.buffer_bytes);
  for (const std::int64_t length : problem.get_lengths())
    if (length > max_chirp_z_length && !has_small_factors(length))
      fail("the length {} has a prime factor above 13, and such lengths end at {}", length, max_chirp_z_length);
}

// Crops each axis, or pads it with zeros.
node_ptr fit_to_shape(node_ptr values, const dims& shape) {
  dims widths = shape;
  for (const std::int64_t axis : list_axes(shape.size())) {
    if (values->shape[axis] > shape[axis]) values = slice(values, axis, 0, shape[axis], 1);
    widths[axis] -= values->shape[axis];
  }
  return values->shape == shape ? values : pad(values, {0}, widths, {});
}

}  // namespace

fft_problem validate_fft_problem(fft_kind kind, dtype precision, const dims& shape, std::int64_t length,
                                 const fft_options& options, const device_limits& limits) {
  if (!has_engine(options.engine))
    fail("this build of quartet has no VkFFT; install it (libvkfft-dev) and build again, or choose another engine");
  check_shape(shape);
  dims axes = options.axes;
  for (auto axis = -std::max<std::int64_t>(std::ssize(options.shape), 1); options.axes.empty() && axis < 0; ++axis)
    axes.push_back(axis);
  fft_problem problem{kind, precision, shape, normalize_axes(axes, shape)};
  if (!options.shape.empty() && options.shape.size() != axes.size())
    fail("shape = {} needs one entry for each of the axes {}", options.shape, axes);
  for (std::size_t i = 0; i < options.shape.size(); ++i) {
    if (options.shape[i] < 1 && options.shape[i] != -1)
      fail("shape = {} has an entry that is neither positive nor -1", options.shape);
    if (options.shape[i] > 0) problem.shape[problem.axes[i]] = options.shape[i];
  }
  if (problem.get_lengths().contains(0)) fail("the axes {} of the shape {} have a length of 0", problem.axes, shape);
  if (kind == fft_kind::real_inverse) {
    if (length < 1) fail("the length {} is below 1", length);
    if (!options.shape.empty() && options.shape.back() != -1 && options.shape.back() != length)
      fail("the length {} and the last entry of shape = {} must agree", length, options.shape);
    problem.shape[problem.axes.back()] = length;
  }
  check_shape(problem.shape);

  const auto points = static_cast<double>(count_elements(problem.get_lengths()));
  if (options.norm == norm::ortho)
    problem.scale = 1 / std::sqrt(points);
  else if (problem.is_inverse() == (options.norm == norm::backward))
    problem.scale = 1 / points;
  check_fits_device(problem, limits);
  return problem;
}

fft_descriptor validate_fft(const runtime_ptr& owner, const fft_problem& problem, const node_ptr& input,
                            dtype result_type, const output& out) {
  if (!is_integer(input->type) && !widens(input->type, problem.get_input_type()))
    fail("the plan takes {}, which would narrow the {} input; use cast", problem.get_input_type(), input->type);
  fft_descriptor descriptor{operation_descriptor(owner), problem,
                            fit_to_shape(make_cast_node(input, problem.get_input_type()), problem.get_input_shape())};
  descriptor.add_input(input, make_global_access(problem.axes, false));
  descriptor.results =
      add_destination(descriptor, problem.get_output_type(), result_type, problem.get_output_shape(), out);
  return descriptor;
}

}  // namespace quartet::detail

// Derivative filters with scipy.ndimage's answers. They are function objects, so that argument-dependent lookup cannot
// confuse them with a client's own.
#pragma once

#include <quartet/stencil.hpp>

namespace quartet {
namespace detail {

QUARTET_API tensor filter_sobel(const node_ptr& input, std::int64_t axis, const filter_options& options);
QUARTET_API tensor filter_laplace(const node_ptr& input, const filter_options& options);
QUARTET_API tensor filter_gaussian_derivatives(const node_ptr& input, const std::vector<double>& sigmas,
                                               bool is_gradient, const filter_options& options);

template <array_like A>
using difference_array = array<element_of<get_correlation_type(value_dtype<A>, dtype::i8)>>;

struct sobel_function {
  template <array_like A>
  auto operator()(const A& input, std::int64_t axis = -1, const filter_options& options = {}) const {
    return difference_array<A>(filter_sobel(to_node(input), axis, options));
  }
};

struct laplace_function {
  template <array_like A>
  auto operator()(const A& input, const filter_options& options = {}) const {
    return difference_array<A>(filter_laplace(to_node(input), options));
  }
};

template <bool IsGradient>
struct gaussian_derivative_function {
  template <array_like A>
  requires(!IsGradient || real_operands<A>) auto operator()(const A& input, const numbers& sigma,
                                                            const filter_options& options = {}) const {
    return array<element_of<get_floating_type(value_dtype<A>)>>(
        filter_gaussian_derivatives(to_node(input), sigma.values, IsGradient, options));
  }
};

}  // namespace detail

/// `sobel(input, axis, options)` is the central difference along `axis`, smoothed along each other axis. `laplace` is
/// the sum of the second differences along all axes. Both have the type of a correlation with signed bytes.
inline constexpr detail::sobel_function sobel;
inline constexpr detail::laplace_function laplace;

/// Of `(input, sigma, options)`: the sum of a Gaussian's second derivatives along all axes, and the norm of its first.
inline constexpr detail::gaussian_derivative_function<false> gaussian_laplace;
inline constexpr detail::gaussian_derivative_function<true> gaussian_gradient_magnitude;

}  // namespace quartet

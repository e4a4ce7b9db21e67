// Frequencies, and filters by way of Fourier transforms. All but the first two are function objects, so that
// argument-dependent lookup cannot confuse them with a client's own.
#pragma once

#include <quartet/detail/filter.hpp>
#include <quartet/fft.hpp>

namespace quartet {
namespace detail {

QUARTET_API node_ptr make_frequencies(const runtime_ptr& owner, dtype type, std::int64_t length, double spacing,
                                      bool is_real);
QUARTET_API node_ptr shift_frequencies(const node_ptr& input, const dims& axes, bool is_inverse);
QUARTET_API tensor filter_by_fft(const node_ptr& input, const node_ptr& weights, bool is_flipped,
                                 const filter_options& options);

template <bool IsInverse>
struct shift_function {
  template <array_like A>
  auto operator()(const A& input, const dims& axes = {}) const {
    return expression<typename A::value_type>(shift_frequencies(to_node(input), axes, IsInverse));
  }
};

template <bool IsFlipped>
struct fft_filter_function {
  template <array_like A, array_like W>
  auto operator()(const A& input, const W& weights, const filter_options& options = {}) const {
    return array<element_of<get_floating_type(get_common_type(value_dtype<A>, value_dtype<W>))>>(
        filter_by_fft(to_node(input), to_node(weights), IsFlipped, options));
  }
};

}  // namespace detail

/// The frequency of each result of `fft` or `rfft`, for `length` points that lie `spacing` apart.
template <std::floating_point T>
expression<T> fftfreq(const context& ctx, std::int64_t length, double spacing = 1) {
  return expression<T>(detail::make_frequencies(ctx.untyped(), detail::dtype_of<T>, length, spacing, false));
}

template <std::floating_point T>
expression<T> rfftfreq(const context& ctx, std::int64_t length, double spacing = 1) {
  return expression<T>(detail::make_frequencies(ctx.untyped(), detail::dtype_of<T>, length, spacing, true));
}

/// `fftshift(input, axes)` moves frequency 0 to the middle of those axes, or of all, as an expression. `ifftshift`
/// moves it back.
inline constexpr detail::shift_function<false> fftshift;
inline constexpr detail::shift_function<true> ifftshift;

/// `convolve` and `correlate`, with their geometry and options, for weights of any size and for complex values too. The
/// result is floating, and has an FFT's rounding: a NaN or a huge value affects a whole block of results.
inline constexpr detail::fft_filter_function<true> fftconvolve;
inline constexpr detail::fft_filter_function<false> fftcorrelate;

}  // namespace quartet

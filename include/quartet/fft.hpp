// Batched Fourier transforms with numpy.fft's answers. The axes that aren't transformed are the batch, and its items
// never affect one another. Integers are taken as `float`.
#pragma once

#include <quartet/detail/fft.hpp>
#include <quartet/expression.hpp>

namespace quartet {

/// A transform of one shape, compiled. Copies share it, and any number of threads may call it.
template <element In, element Out>
class fft_plan {
 public:
  explicit fft_plan(detail::fourier_plan untyped) : plan_(std::move(untyped)) {}

  template <array_like A>
  array<Out> operator()(const A& input, const detail::output& out = {}) const {
    return array<Out>(plan_(detail::to_node(input), out));
  }

  /// Never `automatic`.
  fft_engine engine() const { return plan_.engine(); }
  const dims& input_shape() const { return plan_.input_shape(); }
  const dims& output_shape() const { return plan_.output_shape(); }

 private:
  detail::fourier_plan plan_;
};

namespace detail {

template <element T>
using real_of = element_of<get_real_type(dtype_of<T>)>;

template <element T>
using complex_of = element_of<get_complex_type(dtype_of<T>)>;

template <class In, class Out>
fft_plan<In, Out> plan(fft_kind kind, const context& ctx, const dims& shape, std::int64_t length,
                       const fft_options& options) {
  return fft_plan<In, Out>({ctx.untyped(), kind, get_real_type(dtype_of<In>), shape, length, options});
}

}  // namespace detail

/// `T` gives the precision, and `shape` is the input's.
template <element T>
auto plan_fft(const context& ctx, const dims& shape, const fft_options& options = {}) {
  return detail::plan<detail::complex_of<T>, detail::complex_of<T>>(detail::fft_kind::forward, ctx, shape, 0, options);
}

template <element T>
auto plan_ifft(const context& ctx, const dims& shape, const fft_options& options = {}) {
  return detail::plan<detail::complex_of<T>, detail::complex_of<T>>(detail::fft_kind::inverse, ctx, shape, 0, options);
}

template <element T>
auto plan_rfft(const context& ctx, const dims& shape, const fft_options& options = {}) {
  return detail::plan<detail::real_of<T>, detail::complex_of<T>>(detail::fft_kind::real_forward, ctx, shape, 0,
                                                                 options);
}

template <element T>
auto plan_irfft(const context& ctx, const dims& shape, std::int64_t length, const fft_options& options = {}) {
  return detail::plan<detail::complex_of<T>, detail::real_of<T>>(detail::fft_kind::real_inverse, ctx, shape, length,
                                                                 options);
}

/// These four plan on first use, and keep their most recent plans.
template <array_like A>
auto fft(const A& input, const fft_options& options = {}) {
  return array<detail::complex_of<typename A::value_type>>(
      detail::fourier(detail::fft_kind::forward, detail::to_node(input), 0, options));
}

template <array_like A>
auto ifft(const A& input, const fft_options& options = {}) {
  return array<detail::complex_of<typename A::value_type>>(
      detail::fourier(detail::fft_kind::inverse, detail::to_node(input), 0, options));
}

/// The last transformed axis goes from n points to n / 2 + 1 frequencies.
template <detail::real_operands A>
auto rfft(const A& input, const fft_options& options = {}) {
  return array<detail::complex_of<typename A::value_type>>(
      detail::fourier(detail::fft_kind::real_forward, detail::to_node(input), 0, options));
}

/// The last transformed axis gets `length` points, from its first length / 2 + 1 frequencies, padded with zeros.
template <array_like A>
auto irfft(const A& input, std::int64_t length, const fft_options& options = {}) {
  return array<detail::real_of<typename A::value_type>>(
      detail::fourier(detail::fft_kind::real_inverse, detail::to_node(input), length, options));
}

/// In place of the options, a plain list is the axes.
// clang-format off
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(fft, quartet::fft, (const A& input), input)
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(ifft, quartet::ifft, (const A& input), input)
template <detail::real_operands A>
QUARTET_AXIS_LIST_OVERLOAD(rfft, quartet::rfft, (const A& input), input)
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(irfft, quartet::irfft, (const A& input, std::int64_t length), input, length)
template <element T>
QUARTET_AXIS_LIST_OVERLOAD(plan_fft, quartet::plan_fft<T>, (const context& ctx, const dims& shape), ctx, shape)
template <element T>
QUARTET_AXIS_LIST_OVERLOAD(plan_ifft, quartet::plan_ifft<T>, (const context& ctx, const dims& shape), ctx, shape)
template <element T>
QUARTET_AXIS_LIST_OVERLOAD(plan_rfft, quartet::plan_rfft<T>, (const context& ctx, const dims& shape), ctx, shape)
template <element T>
QUARTET_AXIS_LIST_OVERLOAD(plan_irfft, quartet::plan_irfft<T>, (const context& ctx, const dims& shape, std::int64_t length),
                           ctx, shape, length)
// clang-format on

}  // namespace quartet

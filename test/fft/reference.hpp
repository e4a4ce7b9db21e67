// numpy.fft's four transforms on the host, from FFTW in double precision.
#pragma once

#include <fftw3.h>

#include "support.hpp"

namespace test {

using complex = std::complex<double>;

inline std::vector<q::fft_engine> list_engines() {
  std::vector<q::fft_engine> all{q::fft_engine::clfft, q::fft_engine::vkfft, q::fft_engine::on_chip};
  std::erase_if(all, [](q::fft_engine engine) { return !q::has_engine(engine); });
  return all;
}

/// Crops an axis, or pads it with zeros.
inline host_array<complex> resize_axis(const host_array<complex>& x, i64 axis, i64 extent) {
  host_array<complex> result{x.shape, {}};
  result.shape[axis] = extent;
  for_each_index(result.shape, [&](const q::dims& i) { result.values.push_back(i[axis] < x.shape[axis] ? x[i] : 0); });
  return result;
}

inline void transform_axis(host_array<complex>& x, i64 axis, bool inverse, q::norm norm) {
  const auto n = static_cast<int>(x.shape[axis]);
  int inner = 1;
  for (std::size_t after = axis + 1; after < x.shape.size(); ++after) inner *= static_cast<int>(x.shape[after]);
  const fftw_iodim along{n, inner, inner};
  const std::array batch{fftw_iodim{static_cast<int>(x.values.size()) / n / inner, n * inner, n * inner},
                         fftw_iodim{inner, 1, 1}};
  auto* data = reinterpret_cast<fftw_complex*>(x.values.data());
  fftw_plan plan =
      fftw_plan_guru_dft(1, &along, 2, batch.data(), data, data, inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  const double divisor = norm == q::norm::ortho ? std::sqrt(n) : inverse == (norm == q::norm::backward) ? n : 1;
  for (complex& value : x.values) value /= divisor;
}

inline host_array<complex> fft(host_array<complex> x, const q::fft_options& options, bool inverse) {
  for (const i64 axis : options.axes) transform_axis(x, axis, inverse, options.norm);
  return x;
}

inline host_array<complex> rfft(const host_array<complex>& x, const q::fft_options& options) {
  const i64 last = options.axes.back();
  return resize_axis(fft(x, options, false), last, x.shape[last] / 2 + 1);
}

inline host_array<complex> irfft(host_array<complex> x, i64 length, const q::fft_options& options) {
  const i64 last = options.axes.back();
  for (const i64 axis : options.axes)
    if (axis != last) transform_axis(x, axis, true, options.norm);
  const auto half = resize_axis(x, last, length / 2 + 1);
  x = resize_axis(half, last, length);
  for_each_index(x.shape, [&](q::dims i) {
    complex& value = x.values[get_position(x.shape, i)];
    if (i[last] <= length / 2) return;
    i[last] = length - i[last];
    value = std::conj(half[i]);
  });
  transform_axis(x, last, true, options.norm);
  for (complex& value : x.values) value = value.real();
  return x;
}

template <class T>
double get_relative_error(const std::vector<T>& actual, const std::vector<complex>& expected) {
  if (actual.size() != expected.size()) return inf;
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    error += std::norm(complex(actual[i]) - expected[i]);
    size += std::norm(expected[i]);
  }
  return std::sqrt(error / size);
}

template <class Real>
double get_fft_tolerance(i64 points) {
  const double digits = std::log10(static_cast<double>(points));
  return sizeof(Real) == 4 ? 2e-6 + 1e-6 * digits : 5e-15 + 1e-15 * digits;
}

enum class fft_kind { fft, ifft, rfft, irfft };

/// Runs one transform of random values in a random view, and checks the result and that the input survives.
/// `shape` is the signal's.
template <class Real>
void check_transform(const q::context& ctx, fft_kind kind, q::dims shape, const q::fft_options& options,
                     random_generator& random) {
  i64 points = 1;
  for (const i64 axis : options.axes) points *= shape[axis];
  const i64 length = shape[options.axes.back()];
  if (kind == fft_kind::irfft) shape[options.axes.back()] = std::max<i64>(1, length / 2 + random.pick({1, 1, 1, 0, 3}));
  CAPTURE(sizeof(Real), kind, shape, length, options.axes, options.norm, options.engine);

  const auto check = [&]<class T>(T, const auto& on_device, const auto& on_host) {
    const host_array<T> host{shape, random.values<T>(count_elements(shape), -1, 1)};
    const auto x = random.is_drawn(0.5) ? q::upload(ctx, host.values, shape) : make_scattered(ctx, host, random);
    CAPTURE(x.strides(), x.offset());
    const auto actual = on_device(x);
    const auto expected = on_host(host_array<complex>{shape, {host.values.begin(), host.values.end()}});
    CHECK(actual.shape() == expected.shape);
    CHECK(get_relative_error(actual.to_vector(), expected.values) <= get_fft_tolerance<Real>(points));
    CHECK_THAT(x, test::has_values(host.values));
  };
  const bool inverse = kind == fft_kind::ifft;
  if (kind == fft_kind::rfft)
    check(
        Real(), [&](const auto& x) { return q::rfft(x, options); }, [&](const auto& x) { return rfft(x, options); });
  else if (kind == fft_kind::irfft)
    check(
        std::complex<Real>(), [&](const auto& x) { return q::irfft(x, length, options); },
        [&](const auto& x) { return irfft(x, length, options); });
  else
    check(
        std::complex<Real>(), [&](const auto& x) { return inverse ? q::ifft(x, options) : q::fft(x, options); },
        [&](const auto& x) { return fft(x, options, inverse); });
}

}  // namespace test

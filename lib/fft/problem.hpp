// What a Fourier transform computes, whatever its data.
#pragma once

#include <complex>
#include <quartet/detail/fft.hpp>
#include <quartet/detail/type_rules.hpp>

namespace quartet::detail {

struct fft_problem {
  fft_kind kind;
  dtype precision;
  dims shape;  ///< of the signal, so with a real transform's full length
  dims axes;   ///< a real transform halves the last
  double scale = 1;

  bool is_real() const { return kind == fft_kind::real_forward || kind == fft_kind::real_inverse; }
  bool is_inverse() const { return kind == fft_kind::inverse || kind == fft_kind::real_inverse; }
  dtype get_input_type() const { return kind == fft_kind::real_forward ? precision : get_complex_type(precision); }
  dtype get_output_type() const { return kind == fft_kind::real_inverse ? precision : get_complex_type(precision); }

  dims get_spectrum_shape() const;
  dims get_input_shape() const { return is_inverse() ? get_spectrum_shape() : shape; }
  dims get_output_shape() const { return is_inverse() ? shape : get_spectrum_shape(); }

  dims get_lengths() const;
  std::int64_t get_batch_size() const;
  /// The complex points along the last axis, where two real values make one.
  std::int64_t get_complex_width() const { return shape[axes.back()] / (is_real() ? 2 : 1); }

  /// The batch axes, and then the transformed ones.
  dims get_batch_first_order() const;
  fft_kind get_complex_kind() const { return is_inverse() ? fft_kind::inverse : fft_kind::forward; }

  friend bool operator==(const fft_problem&, const fft_problem&) = default;
};

/// Whether no prime factor is above 13.
bool has_small_factors(std::int64_t length);

/// exp(-2 pi i k / n), or its conjugate. Exact where it lies on an axis.
std::complex<double> get_root_of_unity(std::int64_t k, std::int64_t n, bool conjugate);

}  // namespace quartet::detail

#include "fft/problem.hpp"

#include <numbers>

#include "runtime/shapes.hpp"

namespace quartet::detail {

dims fft_problem::get_spectrum_shape() const {
  dims result = shape;
  if (is_real()) result[axes.back()] = shape[axes.back()] / 2 + 1;
  return result;
}

dims fft_problem::get_lengths() const { return select_entries(shape, axes); }

std::int64_t fft_problem::get_batch_size() const { return count_elements(shape) / count_elements(get_lengths()); }

dims fft_problem::get_batch_first_order() const {
  dims order = list_other_axes(shape.size(), axes);
  for (const std::int64_t axis : axes) order.push_back(axis);
  return order;
}

bool has_small_factors(std::int64_t length) {
  for (const std::int64_t prime : {2, 3, 5, 7, 11, 13})
    while (length % prime == 0) length /= prime;
  return length == 1;
}

std::complex<double> get_root_of_unity(std::int64_t k, std::int64_t n, bool conjugate) {
  const std::int64_t quarters = 4 * (k % n);
  auto root = std::polar(1.0, std::numbers::pi / 2 * static_cast<double>(quarters % n) / static_cast<double>(n));
  for (std::int64_t turn = 0; turn < quarters / n; ++turn) root = {-root.imag(), root.real()};
  return conjugate ? root : std::conj(root);
}

}  // namespace quartet::detail

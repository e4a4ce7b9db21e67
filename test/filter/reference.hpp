// A plain host filter, written from scipy.ndimage's definitions.
#pragma once

#include <numeric>

#include "support.hpp"

namespace test {

/// The index that stands in for `i`, found by walking to it; -1 beyond a constant boundary.
inline i64 get_boundary_index(q::boundary mode, i64 i, i64 extent) {
  while (i < 0 || i >= extent) {
    const bool low = i < 0;
    switch (mode) {
      case q::boundary::reflect: i = low ? -i - 1 : 2 * extent - 1 - i; break;
      case q::boundary::mirror: i = extent == 1 ? 0 : low ? -i : 2 * extent - 2 - i; break;
      case q::boundary::nearest: i = low ? 0 : extent - 1; break;
      case q::boundary::wrap: i += low ? extent : -extent; break;
      default: return -1;
    }
  }
  return i;
}

inline q::boundary get_boundary(const q::filter_options& options, std::size_t axis) {
  return options.boundaries.empty() ? options.boundary : options.boundaries[axis];
}

/// `reduce(index, values)` gets each output's window in row-major order.
template <class T, class Reduce>
std::vector<long double> filter_on_host(const host_array<T>& host, const q::dims& window,
                                        const q::filter_options& options, const Reduce& reduce_values) {
  const auto is_valid = [&](std::size_t axis) { return get_boundary(options, axis) == q::boundary::valid; };
  q::dims shape = host.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] -= is_valid(axis) ? window[axis] - 1 : 0;

  std::vector<long double> result;
  for_each_index(shape, [&](const q::dims& index) {
    std::vector<i64> positions{0};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const i64 left = is_valid(axis) ? 0 : window[axis] / 2 + (options.origin.empty() ? 0 : options.origin[axis]);
      std::vector<i64> wider;
      for (const i64 outer : positions) {
        for (i64 k = 0; k < window[axis]; ++k) {
          const i64 source = get_boundary_index(get_boundary(options, axis), index[axis] + k - left, host.shape[axis]);
          wider.push_back(outer < 0 || source < 0 ? -1 : outer * host.shape[axis] + source);
        }
      }
      positions = std::move(wider);
    }
    std::vector<long double> values;
    for (const i64 position : positions) values.push_back(position < 0 ? options.value.value : host.values[position]);
    result.push_back(reduce_values(index, values));
  });
  return result;
}

template <class T>
std::vector<long double> compute_means(const host_array<T>& host, const q::dims& window,
                                       const q::filter_options& options) {
  return filter_on_host(host, window, options, [](const auto&, const auto& values) {
    return std::accumulate(values.begin(), values.end(), 0.0L) / values.size();
  });
}

template <class T>
std::vector<long double> compute_gaussian(const host_array<T>& host, const std::vector<double>& sigmas,
                                          const q::filter_options& options) {
  q::dims window;
  for (const double sigma : sigmas) window.push_back(2 * static_cast<i64>(std::floor(4 * sigma + 0.5)) + 1);
  std::vector<long double> weights;
  for_each_index(window, [&](const q::dims& tap) {
    long double exponent = 0;
    for (std::size_t axis = 0; axis < tap.size(); ++axis)
      if (const i64 offset = tap[axis] - window[axis] / 2; offset != 0) exponent += std::pow(offset / sigmas[axis], 2);
    weights.push_back(std::exp(-exponent / 2));
  });
  const long double total = std::accumulate(weights.begin(), weights.end(), 0.0L);
  return filter_on_host(host, window, options, [&](const auto&, const auto& values) {
    return std::inner_product(values.begin(), values.end(), weights.begin(), 0.0L) / total;
  });
}

inline bool has_nan(const std::vector<long double>& values) {
  return std::ranges::any_of(values, [](long double value) { return std::isnan(value); });
}

}  // namespace test

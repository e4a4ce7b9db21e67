// The loops that someone without quartet would write, in memory order, on one thread.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

namespace bench::plain {

using floats = std::vector<float>;
using indices = std::vector<std::int64_t>;
using triple = std::array<std::int64_t, 3>;

template <class T, class Sum>
void sum_roots(const std::vector<T>& x, Sum& sum) {
  sum =
      std::accumulate(x.begin(), x.end(), Sum(), [](Sum total, T v) { return total + std::sqrt(static_cast<Sum>(v)); });
}

inline void sum_broadcast(const floats& image, const floats& c1, const floats& c2, floats& sums) {
  std::ranges::fill(sums, 0);
  for (std::size_t k = 0; k < c1.size(); ++k)
    for (std::size_t i = 0; i < image.size(); ++i) sums[i] += (image[i] + c1[k]) / c2[k];
}

/// `x` is a row-major matrix whose `axis` is reduced.
template <class T, class Sum>
void sum_along(const std::vector<T>& x, int axis, std::vector<Sum>& out) {
  const std::size_t length = x.size() / out.size();
  if (axis == 1) {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = std::accumulate(&x[i * length], &x[i * length] + length, Sum());
    return;
  }
  std::ranges::fill(out, 0);
  for (std::size_t k = 0; k < length; ++k)
    for (std::size_t i = 0; i < out.size(); ++i) out[i] += x[k * out.size() + i];
}

template <class T>
void make_argmin(const T* first, const T* last, T& value, std::int64_t& position) {
  const T* minimum = first;
  T best = first < last ? *first : T();
  for (const T* x = first; x < last; ++x) {
    if (*x < best) {
      best = *x;
      minimum = x;
    }
  }
  value = best;
  position = first < last ? minimum - first : -1;
}

template <class T>
void find_minima(const std::vector<T>& x, int axis, std::vector<T>& values, indices& positions) {
  const std::size_t outputs = values.size();
  const std::size_t length = x.size() / outputs;
  if (axis == 1) {
    for (std::size_t i = 0; i < outputs; ++i)
      make_argmin(&x[i * length], &x[i * length] + length, values[i], positions[i]);
    return;
  }
  std::copy_n(x.begin(), outputs, values.begin());
  std::ranges::fill(positions, 0);
  for (std::size_t k = 1; k < length; ++k) {
    for (std::size_t i = 0; i < outputs; ++i) {
      if (x[k * outputs + i] < values[i]) {
        values[i] = x[k * outputs + i];
        positions[i] = static_cast<std::int64_t>(k);
      }
    }
  }
}

inline void find_segment_minima(const floats& x, const std::vector<int>& offsets, floats& values, indices& positions) {
  for (std::size_t s = 0; s < values.size(); ++s)
    make_argmin(x.data() + offsets[s], x.data() + offsets[s + 1], values[s], positions[s]);
}

/// `out = combine(out, value, tap, x)` for each offset in each window that lies inside the volume, a row at a time.
template <class T, class Combine>
void filter(const std::vector<T>& in, const triple& shape, const triple& window, T start, std::vector<T>& out,
            const Combine& combine) {
  const std::int64_t width = shape[2] - window[2] + 1;
  T* row = out.data();
  for (std::int64_t z = 0; z + window[0] <= shape[0]; ++z) {
    for (std::int64_t y = 0; y + window[1] <= shape[1]; ++y, row += width) {
      std::fill_n(row, width, start);
      for (std::int64_t tap = 0; tap < window[0] * window[1] * window[2]; ++tap) {
        const T* from =
            &in[((z + tap / window[2] / window[1]) * shape[1] + y + tap / window[2] % window[1]) * shape[2] +
                tap % window[2]];
        for (std::int64_t x = 0; x < width; ++x) row[x] = combine(row[x], from[x], z, tap, x);
      }
    }
  }
}

/// The textbook radix-2 transform, of the rows and then the columns of real images with power-of-two sides.
template <class T>
class image_spectra {
 public:
  image_spectra(std::int64_t height, std::int64_t width)
      : height_(height), width_(width), roots_(std::max(height, width)) {
    for (std::size_t k = 0; k < roots_.size(); ++k)
      roots_[k] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(roots_.size()));
  }

  void operator()(const std::vector<T>& images, std::vector<std::complex<T>>& spectra) const {
    const std::int64_t half = width_ / 2 + 1;
    std::vector<std::complex<T>> line(width_);
    for (std::int64_t row = 0; row < std::ssize(images) / width_; ++row) {
      std::copy_n(&images[row * width_], width_, line.begin());
      transform(line.data(), width_, 1);
      std::copy_n(line.begin(), half, &spectra[row * half]);
      for (std::int64_t x = 0; (row + 1) % height_ == 0 && x < half; ++x)
        transform(&spectra[(row + 1 - height_) * half + x], height_, half);
    }
  }

 private:
  void transform(std::complex<T>* v, std::int64_t n, std::int64_t step) const {
    for (std::int64_t i = 1, j = 0; i < n; ++i) {
      for (std::int64_t bit = n / 2; ((j ^= bit) & bit) == 0;) bit /= 2;
      if (i < j) std::swap(v[i * step], v[j * step]);
    }
    for (std::int64_t gap = 1; gap < n; gap *= 2) {
      const std::int64_t root_stride = std::ssize(roots_) / (2 * gap);
      for (std::int64_t first = 0; first < n; first += 2 * gap) {
        for (std::int64_t k = 0; k < gap; ++k) {
          const std::complex<T> odd = v[(first + k + gap) * step] * roots_[k * root_stride];
          v[(first + k + gap) * step] = v[(first + k) * step] - odd;
          v[(first + k) * step] += odd;
        }
      }
    }
  }

  std::int64_t height_, width_;
  std::vector<std::complex<T>> roots_;
};

}  // namespace bench::plain

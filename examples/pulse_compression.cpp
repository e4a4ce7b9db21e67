// Finds a radar echo that lies below the noise by its matched filter, and draws range against time in ranges.pgm.
#include <iostream>

#include "picture.hpp"

namespace q = quartet;

int main() try {
  const q::context ctx;
  const q::dims shape{128, 1024};  // pulses by samples
  const q::formula<std::complex<float>> chirp(
      "t", "t >= 0 && t < 256 ? (float2)(cospi(t * t / 512.f), sinpi(t * t / 512.f)) : (float2)0");

  // The target moves away by two samples with each pulse.
  const auto delays = 200 + 2 * q::iota<int>(ctx, shape, 0);
  const auto noise =
      q::complex(q::sample_uniform<float>(ctx, shape, 1) - 0.5, q::sample_uniform<float>(ctx, shape, 2) - 0.5);
  const auto echoes = q::evaluate(q::map(chirp, q::iota<int>(ctx, shape, 1) - delays) + 5 * noise);

  const auto reference = q::fft(q::map(chirp, q::iota<int>(ctx, 1024)));
  const auto ranges = ctx.fuse([&] { return q::evaluate(q::abs(q::ifft(q::fft(echoes) * q::conj(reference)))); });
  const auto peaks = q::argmax(ranges, {.axis = 1}).indices;

  std::cout << "the target's range in samples: " << peaks << '\n';
  save_picture("ranges.pgm", ranges);
  const auto found = peaks.to_vector();
  return std::abs(found.front() - 200) <= 1 && std::abs(found.back() - 454) <= 1 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

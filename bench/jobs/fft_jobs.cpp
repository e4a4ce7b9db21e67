// Whole jobs of Fourier transforms.
#include <numbers>

#include "jobs/job.hpp"

namespace bench {
namespace {

using floats = q::array<float>;
using complex_list = std::vector<std::complex<double>>;

// The length is a power of two.
complex_list transform_on_host(const complex_list& values, double sign) {
  const std::size_t half = values.size() / 2;
  if (half == 0) return values;
  complex_list evens, odds, result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) (i % 2 == 0 ? evens : odds).push_back(values[i]);
  evens = transform_on_host(evens, sign);
  odds = transform_on_host(odds, sign);
  for (std::size_t k = 0; k < half; ++k) {
    const auto odd =
        odds[k] * std::polar(1.0, sign * std::numbers::pi * static_cast<double>(k) / static_cast<double>(half));
    result[k] = evens[k] + odd;
    result[k + half] = evens[k] - odd;
  }
  return result;
}

std::vector<job> prepare_pulse_compression(const q::context& ctx, const q::dims& shape) {
  const i64 length = shape[1];
  const auto x = q::evaluate(q::complex(make_uniform(ctx, shape, 1) - 0.5, make_uniform(ctx, shape, 2) - 0.5));
  const floats turns = make_uniform(ctx, {length}, 3);
  const auto response = q::evaluate(q::complex(q::cospi(2 * turns), q::sinpi(2 * turns)));
  const expectation expected(shape[0], 200 * length, 0, [=](i64 line) {
    complex_list values;
    for (i64 i = line * length; i < (line + 1) * length; ++i)
      values.emplace_back(get_uniform(i, 1) - 0.5, get_uniform(i, 2) - 0.5);
    values = transform_on_host(values, -1);
    for (i64 k = 0; k < length; ++k) values[k] *= std::polar(1.0, 2 * std::numbers::pi * get_uniform(k, 3));
    values = transform_on_host(values, 1);
    return static_cast<double>(std::ranges::max_element(values, {}, [](auto value) { return std::abs(value); }) -
                               values.begin());
  });
  return make_fused_job(
      ctx, [=] { return q::argmax(q::abs(q::ifft(q::fft(x) * response)), {.axis = 1}).indices; }, expected,
      get_bytes(x));
}

std::vector<job> prepare_welch(const q::context& ctx, const q::dims& shape) {
  const floats x = q::evaluate(make_uniform(ctx, shape, 1) - 0.5);
  const expectation expected(513, shape[0] / 20, 1e-5, [frame_count = shape[0] / 512 - 1](i64 k) {
    complex_list weights;
    for (int i = 0; i < 1024; ++i)
      weights.push_back(std::polar(0.5 - 0.5 * std::cos(std::numbers::pi * i / 512),
                                   -std::numbers::pi * static_cast<double>(i * k) / 512));
    double power = 0;
    for (i64 frame = 0; frame < frame_count; ++frame) {
      std::complex<double> sum;
      for (i64 i = 0; i < 1024; ++i) sum += weights[i] * (get_uniform(frame * 512 + i, 1) - 0.5);
      power += std::norm(sum);
    }
    return power / static_cast<double>(frame_count) * (k % 512 == 0 ? 1 : 2) / 384;
  });
  const auto calls = [=] {
    const floats hann = q::evaluate(0.5 - 0.5 * q::cospi(q::iota<float>(ctx, 1024) / 512));
    const floats powers = q::evaluate(q::abs2(q::rfft(x.sliding_window_view(1024, 512) * hann)));
    return q::evaluate(q::mean(powers, {0}) * q::where(q::iota<int>(ctx, 513) % 512 == 0, 1.F, 2.F) / 384);
  };
  return make_fused_job(ctx, calls, expected, get_bytes(x));
}

// Tile i is shifted by (i % 7, i % 5).
std::vector<job> prepare_phase_correlation(const q::context& ctx, const q::dims& shape) {
  const floats b = make_uniform(ctx, shape, 1);
  const floats a = q::evaluate(
      q::map(q::formula<float>("i, y, x, tiles", "tiles(i, (y - i % 7) & 63, (x - i % 5) & 63)"),
             q::iota<int>(ctx, shape, 0), q::iota<int>(ctx, shape, 1), q::iota<int>(ctx, shape, 2), q::whole(b)));
  const auto calls = [=] {
    const auto spectra = q::conj(q::rfft(b, {1, 2}));
    const auto cross = q::rfft(a, {1, 2}) * spectra;
    const floats surface = q::irfft(cross / (q::abs(cross) + 1e-12F), 64, {1, 2});
    return q::argmax(surface.reshape({shape[0], -1}), {.axis = 1}).indices;
  };
  return make_fused_job(ctx, calls, {shape[0], 1, 0, [](i64 i) { return static_cast<double>(i % 7 * 64 + i % 5); }},
                        get_bytes(a, b));
}

// The sum of each weight times `get_value` of the voxel that is `sign` times the weight's offset away, wrapping around.
template <class GetValue>
double sum_window(const q::dims& shape, const q::dims& window, i64 voxel, int sign, const std::vector<float>& weights,
                  const GetValue& get_value) {
  double sum = 0;
  for (i64 tap = 0; tap < std::ssize(weights); ++tap) {
    i64 source = 0;
    for (i64 axis = 3, stride = 1, tap_stride = 1; axis-- > 0; stride *= shape[axis], tap_stride *= window[axis]) {
      const i64 offset = tap / tap_stride % window[axis] - window[axis] / 2;
      source += (voxel / stride + sign * offset + shape[axis]) % shape[axis] * stride;
    }
    sum += weights[tap] * get_value(source);
  }
  return sum;
}

// The host checks the last step, from the estimate before it.
std::vector<job> prepare_deconvolution(const q::context& ctx, const q::dims& shape) {
  const q::fft_options axes{.axes = {0, 1, 2}};
  const q::dims window = {5, 9, 9};
  const floats image = q::evaluate(make_uniform(ctx, shape, 1) + 0.1F), noise = make_uniform(ctx, window, 2);
  const floats blur = q::evaluate(noise / q::sum(noise));
  const auto response =
      q::rfft(q::roll(q::pad(blur, 0, {shape[0] - 5, shape[1] - 9, shape[2] - 9}), {-2, -4, -4}, {0, 1, 2}), axes);
  const auto iterate = [=](int step_count) {
    floats estimate = q::full(ctx, shape, 0.5F);
    for (int step = 0; step < step_count; ++step) {
      const floats ratio = q::evaluate(image / (q::irfft(q::rfft(estimate, axes) * response, shape[2], axes) + 1e-12F));
      estimate.assign(estimate * q::irfft(q::rfft(ratio, axes) * q::conj(response), shape[2], axes));
    }
    return estimate;
  };
  const auto calls = [=] { return iterate(20); };
  const auto check = [=] {
    const std::vector<float> before = ctx.fuse([&] { return iterate(19); }).to_vector(), weights = blur.to_vector();
    const auto get_ratio = [&](i64 voxel) {
      return (get_uniform(voxel, 1) + 0.1) /
             sum_window(shape, window, voxel, -1, weights, [&](i64 i) { return before[i]; });
    };
    const floats estimate = ctx.fuse(calls);
    expectation(count_elements(shape), 1'000'000, 1e-4, [&](i64 voxel) {
      return before[voxel] * sum_window(shape, window, voxel, 1, weights, get_ratio);
    }).check(estimate);
    return get_bytes(estimate);
  };
  return make_timed_job(ctx, calls, check, get_bytes(image));
}

std::vector<job> prepare_long_filter(const q::context& ctx, const q::dims& shape) {
  const floats x = q::evaluate(make_uniform(ctx, shape, 1) - 0.5),
               taps = q::evaluate(make_uniform(ctx, {1, 255}, 2) - 0.5);
  const expectation expected(count_elements(shape), 255, 1e-5, [length = shape[1]](i64 i) {
    double sum = 0;
    for (i64 k = 0; k < 255 && k <= i % length; ++k) sum += (get_uniform(k, 2) - 0.5) * (get_uniform(i - k, 1) - 0.5);
    return sum;
  });
  return make_fused_job(
      ctx,
      [=] {
        return q::fftconvolve(x, taps, {.boundary = q::boundary::constant, .origin = {0, -127}});
      },
      expected, get_bytes(x));
}

std::vector<job> prepare_volume_correlation(const q::context& ctx, const q::dims& shape) {
  const floats x = make_uniform(ctx, shape, 1), weights = q::evaluate(make_uniform(ctx, {15, 15, 15}, 2) - 0.5);
  const expectation expected(count_elements(shape), 30'000, 1e-5, [&, values = weights.to_vector()](i64 voxel) {
    return sum_window(shape, weights.shape(), voxel, 1, values, [](i64 i) { return get_uniform(i, 1); });
  });
  return make_fused_job(
      ctx, [=] { return q::fftcorrelate(x, weights, {.boundary = q::boundary::wrap}); }, expected, get_bytes(x));
}

}  // namespace

void add_fft_job_workloads(workloads& all) {
  add_job(all, "job/pulse", "pulse compression and peak of each line of", {32768, 4096}, {2048, 4096},
          prepare_pulse_compression);
  add_job(all, "job/welch", "Welch spectrum of this many samples:", {1 << 27}, {1 << 23}, prepare_welch);
  add_job(all, "job/phase", "phase correlation and peak of each pair of tiles in", {16384, 64, 64}, {1024, 64, 64},
          prepare_phase_correlation);
  add_job(all, "job/rl", "20 Richardson-Lucy steps on", {128, 512, 512}, {32, 128, 128}, prepare_deconvolution);
  add_job(all, "job/fir", "255 taps along each line of", {64, 1 << 21}, {8, 1 << 20}, prepare_long_filter);
  add_job(all, "job/corr15", "15 x 15 x 15 weights on", {512, 512, 512}, {192, 192, 192}, prepare_volume_correlation);
}

}  // namespace bench

// Pipelines without peers, on odd shapes. They show what `fuse` gains on work that it was not tuned to.
#include "jobs/job.hpp"

namespace bench {
namespace {

using floats = q::array<float>;

std::vector<job> prepare_layer_norm(const q::context& ctx, const q::dims& shape) {
  const i64 length = shape[1];
  const floats x = make_uniform(ctx, shape, 1), residual = make_uniform(ctx, shape, 2),
               gain = make_uniform(ctx, {length}, 3);
  const auto calls = [=] {
    const q::reduce_options rows{.axes = {1}, .keep_dims = true};
    const floats sum = q::evaluate(x + residual);
    return q::evaluate((sum - q::mean(sum, rows)) * q::rsqrt(q::var(sum, rows) + 1e-5) * gain);
  };
  const expectation expected(count_elements(shape), length, 1e-5, [=](i64 i) {
    const auto get_sum = [](i64 k) { return get_uniform(k, 1) + get_uniform(k, 2); };
    double mean = 0, mean_square = 0;
    for (i64 k = i - i % length; k < i - i % length + length; ++k) {
      mean += get_sum(k) / static_cast<double>(length);
      mean_square += get_sum(k) * get_sum(k) / static_cast<double>(length);
    }
    return (get_sum(i) - mean) / std::sqrt(mean_square - mean * mean + 1e-5) * get_uniform(i % length, 3);
  });
  return make_fused_job(ctx, calls, expected, get_bytes(x, residual));
}

std::vector<job> prepare_adam(const q::context& ctx, const q::dims& shape) {
  const floats weights = make_uniform(ctx, shape, 1), gradient = make_uniform(ctx, shape, 2);
  const floats mean = make_uniform(ctx, shape, 3), square = make_uniform(ctx, shape, 4);
  const auto calls = [=] {
    const floats next_mean = q::evaluate(0.9 * mean + 0.1 * gradient);
    const floats next_square = q::evaluate(0.99 * square + 0.01 * gradient * gradient);
    const floats step = q::evaluate(0.5 * next_mean / (q::sqrt(next_square) + 1));
    return std::array{q::evaluate(weights - step), next_mean, next_square, q::max(q::abs(step))};
  };
  const expectation expected(count_elements(shape), 1, 1e-5, [](i64 i) {
    const double g = get_uniform(i, 2);
    return get_uniform(i, 1) -
           0.5 * (0.9 * get_uniform(i, 3) + 0.1 * g) / (std::sqrt(0.99 * get_uniform(i, 4) + 0.01 * g * g) + 1);
  });
  return make_fused_job(ctx, calls, expected, get_bytes(weights, gradient, mean, square),
                        [](const auto& r) { return r[0]; });
}

// The sum of `weights` times the 3 x 3 window of an image's pixel `i`, whose edges repeat.
double correlate_on_host(const q::dims& shape, i64 i, const std::array<float, 9>& weights) {
  double sum = 0;
  for (i64 tap = 0; tap < 9; ++tap) {
    const i64 row = std::clamp<i64>(i / shape[1] + tap / 3 - 1, 0, shape[0] - 1);
    sum += weights[tap] * get_uniform(row * shape[1] + std::clamp<i64>(i % shape[1] + tap % 3 - 1, 0, shape[1] - 1), 1);
  }
  return sum;
}

std::vector<job> prepare_edges(const q::context& ctx, const q::dims& shape) {
  static constexpr std::array<float, 9> along_x{-3, 0, 3, -10, 0, 10, -3, 0, 3},
      along_y{-3, -10, -3, 0, 0, 0, 3, 10, 3};
  const floats image = make_uniform(ctx, shape, 1);
  const auto calls = [=, weights_x = q::upload(ctx, along_x, {3, 3}), weights_y = q::upload(ctx, along_y, {3, 3})] {
    const floats gx = q::correlate(image, weights_x), gy = q::correlate(image, weights_y);
    const floats magnitude = q::evaluate(q::sqrt(gx * gx + gy * gy));
    return std::pair(magnitude, q::sum(magnitude > 8));
  };
  const expectation expected(count_elements(shape), 18, 1e-5, [=](i64 i) {
    return std::hypot(correlate_on_host(shape, i, along_x), correlate_on_host(shape, i, along_y));
  });
  return make_fused_job(ctx, calls, expected, get_bytes(image), [](const auto& r) { return r.first; });
}

std::vector<job> prepare_correlation(const q::context& ctx, const q::dims& shape) {
  const floats x = make_uniform(ctx, shape, 1), y = q::evaluate(x + make_uniform(ctx, shape, 2));
  const auto calls = [=] {
    return q::evaluate((q::mean(x * y, {0}) - q::mean(x, {0}) * q::mean(y, {0})) /
                       q::sqrt(q::var(x, {0}) * q::var(y, {0})));
  };
  const expectation expected(shape[1], shape[0], 1e-4, [=](i64 column) {
    double a = 0, b = 0, aa = 0, bb = 0, ab = 0;
    for (i64 i = column; i < count_elements(shape); i += shape[1]) {
      const double u = get_uniform(i, 1), v = u + get_uniform(i, 2);
      a += u, b += v, aa += u * u, bb += v * v, ab += u * v;
    }
    const auto n = static_cast<double>(shape[0]);
    return (n * ab - a * b) / std::sqrt((n * aa - a * a) * (n * bb - b * b));
  });
  return make_fused_job(ctx, calls, expected, get_bytes(x, y));
}

}  // namespace

void add_pipeline_workloads(workloads& all) {
  add_job(all, "pipeline/layer-norm", "a residual sum, normalised by rows of", {100'000, 1000}, {8000, 1000},
          prepare_layer_norm);
  add_job(all, "pipeline/adam", "an Adam step and its largest change, on", {50'000'001}, {5'000'001}, prepare_adam);
  add_job(all, "pipeline/edges", "gradient magnitude and count of edge pixels of", {9000, 12'000}, {2500, 3000},
          prepare_edges);
  add_job(all, "pipeline/pearson", "correlation of each pair of columns of", {30'000, 3000}, {3000, 3000},
          prepare_correlation);
}

}  // namespace bench

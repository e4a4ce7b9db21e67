// Whole jobs that have peers in other tools.
#include "jobs/job.hpp"

namespace bench {
namespace {

using floats = q::array<float>;

std::vector<job> prepare_statistics(const q::context& ctx, const q::dims& shape) {
  const floats x = make_uniform(ctx, shape, 1);
  const auto calls = [=] { return std::array{q::mean(x, {0}), q::var(x, {0}), q::min(x, {0}), q::max(x, {0})}; };
  // One weighted sum checks all four.
  const expectation expected(shape[1], shape[0], 1e-6, [=](i64 column) {
    double sum = 0, squares = 0, minimum = 1, maximum = 0;
    for (i64 row = 0; row < shape[0]; ++row) {
      const double value = get_uniform(row * shape[1] + column, 1);
      sum += value;
      squares += value * value;
      minimum = std::min(minimum, value);
      maximum = std::max(maximum, value);
    }
    const double mean = sum / static_cast<double>(shape[0]);
    return mean + 7 * (squares / static_cast<double>(shape[0]) - mean * mean) + 3 * minimum - maximum / 2;
  });
  return make_fused_job(ctx, calls, expected, get_bytes(x),
                        [](const auto& r) { return q::evaluate(r[0] + 7 * r[1] + 3 * r[2] - r[3] / 2); });
}

std::vector<job> prepare_softmax(const q::context& ctx, const q::dims& shape) {
  const floats x = q::evaluate(20 * make_uniform(ctx, shape, 1));
  const expectation expected(count_elements(shape), shape[1], 1e-5, [length = shape[1]](i64 i) {
    double sum = 0;
    for (i64 k = 0; k < length; ++k) sum += std::exp(20 * get_uniform(i / length * length + k, 1));
    return std::exp(20 * get_uniform(i, 1)) / sum;
  });
  // Written out, so that the eager calls are separate.
  const auto calls = [=] {
    const auto e = q::exp(x - q::max(x, {.axes = {1}, .keep_dims = true}));
    return q::evaluate(e / q::sum(e, {.axes = {1}, .keep_dims = true}));
  };
  return make_fused_job(ctx, calls, expected, get_bytes(x));
}

constexpr int conjugate_gradient_step_count = 50;

// On a cube of side `n`, which has a layer of zeros around it here.
std::vector<float> solve_poisson_on_host(i64 n) {
  const i64 pitch = n + 2;
  const auto for_each_point = [&](const auto& visit) {
    for (i64 row = 0; row < n * n; ++row)
      for (i64 k = 0, first = ((row / n + 1) * pitch + row % n + 1) * pitch + 1; k < n; ++k)
        visit(row * n + k, first + k);
  };
  std::vector<float> x(n * n * n), r(x), ap(x), p(pitch * pitch * pitch);
  double rr = 0;
  for_each_point([&](i64 i, i64 j) {
    p[j] = r[i] = static_cast<float>(get_uniform(i, 1) - 0.5);
    rr += r[i] * r[i];
  });
  for (int step = 0; step < conjugate_gradient_step_count; ++step) {
    double pap = 0;
    for_each_point([&](i64 i, i64 j) {
      ap[i] =
          6 * p[j] - p[j - 1] - p[j + 1] - p[j - pitch] - p[j + pitch] - p[j - pitch * pitch] - p[j + pitch * pitch];
      pap += p[j] * ap[i];
    });
    const auto alpha = static_cast<float>(rr / pap);
    const double before = std::exchange(rr, 0);
    for_each_point([&](i64 i, i64 j) {
      x[i] += alpha * p[j];
      r[i] -= alpha * ap[i];
      rr += r[i] * r[i];
    });
    for_each_point([&, beta = static_cast<float>(rr / before)](i64 i, i64 j) { p[j] = r[i] + beta * p[j]; });
  }
  return x;
}

std::vector<job> prepare_conjugate_gradient(const q::context& ctx, const q::dims& shape) {
  const floats rhs = q::evaluate(make_uniform(ctx, shape, 1) - 0.5);
  const q::formula<float> poisson(
      "u", "6 * u(0, 0, 0) - u(-1, 0, 0) - u(1, 0, 0) - u(0, -1, 0) - u(0, 1, 0) - u(0, 0, -1) - u(0, 0, 1)");
  const auto calls = [=] {
    floats x = q::full(ctx, shape, 0.F);
    const floats r = q::evaluate(rhs), p = q::evaluate(rhs);
    floats rr = q::sum(r * r);
    for (int step = 0; step < conjugate_gradient_step_count; ++step) {
      const floats ap = q::stencil(p, 3, poisson, {.boundary = q::boundary::constant});
      const auto alpha = rr / q::sum(p * ap);
      x.assign(x + alpha * p);
      r.assign(r - alpha * ap);
      const floats before = std::exchange(rr, q::sum(r * r));
      p.assign(r + rr / before * p);
    }
    return x;
  };
  const std::vector<float> solution = solve_poisson_on_host(shape[0]);
  return make_fused_job(ctx, calls, {std::ssize(solution), 1, 1e-4, [&](i64 i) { return solution[i]; }},
                        get_bytes(rhs));
}

double compute_similarity_on_host(const q::dims& shape, i64 frame) {
  const i64 height = shape[1], width = shape[2];
  std::vector<double> x(height * width), y(x);
  for (i64 i = 0; i < height * width; ++i) {
    x[i] = get_uniform(frame * height * width + i, 1);
    y[i] = 0.8 * x[i] + 0.2 * get_uniform(frame * height * width + i, 2);
  }
  double total = 0;
  for (i64 row = 0; row + 7 <= height; ++row)
    for (i64 column = 0; column + 7 <= width; ++column) {
      double a = 0, b = 0, squares = 0, product = 0;
      for (i64 tap = 0; tap < 49; ++tap) {
        const i64 i = (row + tap / 7) * width + column + tap % 7;
        a += x[i];
        b += y[i];
        squares += x[i] * x[i] + y[i] * y[i];
        product += x[i] * y[i];
      }
      a /= 49;
      b /= 49;
      total += (2 * a * b + 1e-4) * (2 * (product - 49 * a * b) / 48 + 9e-4) /
               ((a * a + b * b + 1e-4) * ((squares - 49 * (a * a + b * b)) / 48 + 9e-4));
    }
  return total / static_cast<double>((height - 6) * (width - 6));
}

std::vector<job> prepare_similarity(const q::context& ctx, const q::dims& shape) {
  const floats x = make_uniform(ctx, shape, 1), y = q::evaluate(0.8 * x + 0.2 * make_uniform(ctx, shape, 2));
  const auto calls = [=] {
    const auto box = [](const auto& e) { return q::uniform_filter(e, {1, 7, 7}, {.boundary = q::boundary::valid}); };
    const floats a = box(x), b = box(y);
    const auto variances = (box(x * x + y * y) - a * a - b * b) * (49 / 48.);
    const auto covariance = (box(x * y) - a * b) * (49 / 48.);
    return q::mean((2 * a * b + 1e-4) * (2 * covariance + 9e-4) / ((a * a + b * b + 1e-4) * (variances + 9e-4)),
                   {1, 2});
  };
  const expectation expected(shape[0], 49 * shape[1] * shape[2], 1e-5,
                             [=](i64 frame) { return compute_similarity_on_host(shape, frame); });
  return make_fused_job(ctx, calls, expected, get_bytes(x, y));
}

}  // namespace

void add_job_workloads(workloads& all) {
  add_job(all, "job/stats", "mean, variance, minimum and maximum of each column of", {1 << 22, 64}, {1 << 18, 64},
          prepare_statistics);
  add_job(all, "job/softmax", "softmax of each row of", {65536, 4096}, {4096, 4096}, prepare_softmax);
  add_job(all, "job/cg", "50 conjugate-gradient steps on", {256, 256, 256}, {128, 128, 128},
          prepare_conjugate_gradient);
  add_job(all, "job/ssim", "structural similarity of each pair of frames in", {16, 2048, 2048}, {4, 1024, 1024},
          prepare_similarity);
}

}  // namespace bench

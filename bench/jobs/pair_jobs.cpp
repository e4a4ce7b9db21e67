// Whole jobs of reductions by label and over pairs.
#include <numbers>

#include "jobs/job.hpp"

namespace bench {
namespace {

using floats = q::array<float>;

constexpr int iteration_count = 10;

std::vector<job> prepare_histogram(const q::context& ctx, const q::dims& shape) {
  const auto x = q::evaluate(q::cast<std::uint8_t>(256 * make_uniform(ctx, shape, 1)));
  std::vector<double> counts(256);
  for (i64 i = 0; i < shape[0]; ++i) ++counts[static_cast<int>(256 * get_uniform(i, 1))];
  return make_fused_job(
      ctx, [=] { return q::bincount(x, 256); }, {256, 1, 0, [&](i64 bin) { return counts[bin]; }}, get_bytes(x));
}

// The rows of both are points of three coordinates.
auto compute_squared_distances(const floats& rows, const floats& columns) {
  const auto d = rows.reshape({-1, 1, 3}) - columns;
  return q::lazy_sum(d * d, 2);
}

std::vector<double> move_centres_on_host(const std::vector<float>& points, const std::vector<float>& centres) {
  const std::size_t centre_count = centres.size() / 3;
  std::vector<double> sums(centres.size()), counts(centre_count);
  for (std::size_t i = 0; i < points.size(); i += 3) {
    std::size_t nearest = 0;
    float min_distance = INFINITY;
    for (std::size_t j = 0; j < centres.size(); j += 3) {
      const float x = points[i] - centres[j], y = points[i + 1] - centres[j + 1], z = points[i + 2] - centres[j + 2];
      if (const float distance = x * x + y * y + z * z; distance < min_distance)
        std::tie(min_distance, nearest) = std::pair(distance, j);
    }
    for (std::size_t k = 0; k < 3; ++k) sums[nearest + k] += points[i + k];
    ++counts[nearest / 3];
  }
  for (std::size_t j = 0; j < sums.size(); ++j) sums[j] = counts[j / 3] > 0 ? sums[j] / counts[j / 3] : centres[j];
  return sums;
}

// The host checks the last step, from the centres before it.
std::vector<job> prepare_kmeans(const q::context& ctx, const q::dims& shape) {
  const i64 centre_count = shape[1];
  const floats x = make_uniform(ctx, {shape[0], 3}, 1);
  const auto iterate = [=](int step_count) {
    floats centres = x.slice(0, 0, centre_count);
    for (int step = 0; step < step_count; ++step) {
      const auto labels = q::argmin(compute_squared_distances(x, centres), {.axis = 1}).indices;
      const floats means = q::mean_by_label(x, labels, centre_count);
      centres = q::evaluate(q::where(q::isnan(means), centres, means));
    }
    return centres;
  };
  const auto calls = [=] { return iterate(iteration_count); };
  const auto check = [=] {
    const auto moved =
        move_centres_on_host(x.to_vector(), ctx.fuse([&] { return iterate(iteration_count - 1); }).to_vector());
    const floats centres = ctx.fuse(calls);
    expectation(std::ssize(moved), 1, 1e-4, [&](i64 i) { return moved[i]; }).check(centres);
    return get_bytes(centres);
  };
  return make_timed_job(ctx, calls, check, get_bytes(x));
}

// Near ties may go either way, so the check is of the distance to the chosen point.
std::vector<job> prepare_nearest_by_products(const q::context& ctx, const q::dims& shape) {
  const i64 centre_count = shape[1], length = shape[2];
  const floats x = make_uniform(ctx, {shape[0], 1, length}, 1), centres = make_uniform(ctx, {centre_count, length}, 2);
  const expectation expected(shape[0], centre_count * length, 1e-5, [=](i64 row) {
    double min_distance = INFINITY;
    for (i64 j = 0; j < centre_count; ++j) {
      double distance = 0;
      for (i64 k = 0; k < length; ++k)
        distance += std::pow(get_uniform(row * length + k, 1) - get_uniform(j * length + k, 2), 2);
      min_distance = std::min(min_distance, distance);
    }
    return min_distance;
  });
  const auto calls = [=] {
    const floats half_norms = q::sum(centres * centres / 2, {1});
    return q::argmin(half_norms - q::lazy_sum(x * centres, 2), {.axis = 1}).indices;
  };
  return make_fused_job(ctx, calls, expected, get_bytes(x, centres), [=](const auto& nearest) {
    const auto d = x - q::map(q::formula<float>("j, k, centres", "centres(j, k)"), nearest.reshape({-1, 1, 1}),
                              q::iota<int>(ctx, length), q::whole(centres));
    return q::sum(d * d, {1, 2});
  });
}

std::vector<job> prepare_bodies(const q::context& ctx, const q::dims& shape) {
  const i64 count = shape[0];
  const floats x = make_uniform(ctx, {3, count}, 1), masses = make_uniform(ctx, {count}, 2);
  const expectation expected(3 * count, 3 * count, 1e-4, [=](i64 output) {
    double sum = 0;
    for (i64 j = 0; j < count; ++j) {
      const auto get_difference = [&](i64 k) {
        return get_uniform(k * count + j, 1) - get_uniform(k * count + output % count, 1);
      };
      const double square =
          std::pow(get_difference(0), 2) + std::pow(get_difference(1), 2) + std::pow(get_difference(2), 2) + 1e-4;
      sum += get_difference(output / count) * get_uniform(j, 2) / (square * std::sqrt(square));
    }
    return sum;
  });
  const auto calls = [=] {
    const auto d = x.reshape({3, 1, count}) - x.reshape({3, count, 1});
    const auto r = q::rsqrt(q::lazy_sum(d * d, 0) + 1e-4);
    return q::sum(d * (masses * r * r * r), {2});
  };
  return make_fused_job(ctx, calls, expected, get_bytes(x, masses));
}

// The host checks the last half step, from the potential before it.
std::vector<job> prepare_sinkhorn(const q::context& ctx, const q::dims& shape) {
  const i64 count = shape[0];
  const floats x = make_uniform(ctx, {count, 3}, 1), y = make_uniform(ctx, {count, 3}, 2);
  const auto calls = [=] {
    const auto update = [&](const floats& rows, const floats& columns, const floats& potential) {
      return q::evaluate(std::log(count) -
                         q::logsumexp(potential - compute_squared_distances(rows, columns) * 100, {1}));
    };
    floats f, g = q::full(ctx, {count}, 0.F);
    for (int step = 0; step < iteration_count; ++step) {
      f = update(x, y, g);
      g = update(y, x, f);
    }
    return std::pair(f, g);
  };
  const auto check = [=] {
    const auto [f, g] = ctx.fuse(calls);
    const std::vector<float> potential = f.to_vector();
    expectation(count, 10 * count, 1e-5, [&](i64 row) {
      double sum = 0;
      for (i64 j = 0; j < count; ++j) {
        double distance = 0;
        for (i64 k = 0; k < 3; ++k) distance += std::pow(get_uniform(3 * row + k, 2) - get_uniform(3 * j + k, 1), 2);
        sum += std::exp(potential[j] - 100 * distance);
      }
      return std::log(count) - std::log(sum);
    }).check(g);
    return get_bytes(f, g);
  };
  return make_timed_job(ctx, calls, check, get_bytes(x, y));
}

double project_back_on_host(i64 view_count, i64 side, i64 voxel) {
  const auto n = static_cast<double>(side);
  const auto centre = [&](i64 index) { return static_cast<double>(index % side) - (n - 1) / 2; };
  const double z = centre(voxel / side / side), y = centre(voxel / side), x = centre(voxel);
  double sum = 0;
  for (i64 view = 0; view < view_count; ++view) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(view) / static_cast<double>(view_count);
    const double w = 4 * n / (4 * n + x * std::cos(angle) + y * std::sin(angle));
    const double u = w * (y * std::cos(angle) - x * std::sin(angle)) + n - 0.5, v = w * z + n - 0.5;
    const auto interpolate_row = [&](i64 row) {
      const i64 first = (view * 2 * side + row) * 2 * side + static_cast<i64>(u);
      return std::lerp(get_uniform(first, 1), get_uniform(first + 1, 1), u - std::floor(u));
    };
    sum += w * w *
           std::lerp(interpolate_row(static_cast<i64>(v)), interpolate_row(static_cast<i64>(v) + 1), v - std::floor(v));
  }
  return sum;
}

std::vector<job> prepare_backprojection(const q::context& ctx, const q::dims& shape) {
  const i64 view_count = shape[0], side = shape[1];
  const auto n = static_cast<float>(side);
  const floats projections = make_uniform(ctx, {view_count, 2 * side, 2 * side}, 1);
  const floats views = q::evaluate(q::iota<float>(ctx, view_count)).reshape({-1, 1, 1, 1});
  const floats cosines = q::evaluate(q::cospi(views * 2 / view_count)),
               sines = q::evaluate(q::sinpi(views * 2 / view_count));
  const floats x = q::evaluate(q::iota<float>(ctx, side) - (n - 1) / 2);
  const q::formula<float> ray("i, c, s, z, y, x, p, d, middle", R"(
    const float w = d / (d + x * c + y * s), u = w * (y * c - x * s) + middle, v = w * z + middle;
    const int a = floor(v), b = floor(u);
    const float across = u - floor(u);
    return w * w * mix(mix(p(i, a, b), p(i, a, b + 1), across), mix(p(i, a + 1, b), p(i, a + 1, b + 1), across), v - floor(v));)");
  const auto calls = [=] {
    return q::sum(q::map(ray, q::iota<int>(ctx, view_count).reshape({-1, 1, 1, 1}), cosines, sines,
                         x.reshape({-1, 1, 1}), x.reshape({-1, 1}), x, q::whole(projections), 4 * n, n - 0.5F),
                  {0});
  };
  const expectation expected(side * side * side, 50 * view_count, 1e-4,
                             [=](i64 voxel) { return project_back_on_host(view_count, side, voxel); });
  return make_fused_job(ctx, calls, expected, get_bytes(projections));
}

}  // namespace

void add_pair_job_workloads(workloads& all) {
  add_job(all, "job/hist", "256 bins of this many bytes:", {1 << 28}, {1 << 26}, prepare_histogram);
  add_job(all, "job/kmeans", "10 Lloyd steps, points by centres:", {10'000'000, 256}, {200'000, 256}, prepare_kmeans);
  add_job(all, "job/knn64", "nearest centre by dot products, points by centres by dimensions:", {1'000'000, 4096, 64},
          {20'000, 4096, 64}, prepare_nearest_by_products);
  add_job(all, "job/nbody", "accelerations of this many bodies:", {65536}, {8192}, prepare_bodies);
  add_job(all, "job/sinkhorn", "10 log-domain steps between two sets of this many points:", {20'000}, {2000},
          prepare_sinkhorn);
  add_job(all, "job/fdk", "cone-beam backprojection, views by the cube's side:", {360, 256}, {90, 64},
          prepare_backprojection);
}

}  // namespace bench

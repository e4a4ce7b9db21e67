// Whole jobs of microscopy.
#include "jobs/job.hpp"
#include "workloads/windows.hpp"

namespace bench {
namespace {

using image = q::array<float>;

void require(bool condition, const char* problem) {
  if (!condition) throw std::runtime_error(std::string("wrong result: ") + problem);
}

std::vector<job> prepare_sobel(const q::context& ctx, const q::dims& shape) {
  const image x = make_uniform(ctx, shape, 1);
  const q::formula<float> magnitude("u", R"(float a = 0, b = 0, c = 0;
    for (int i = -1; i <= 1; ++i) for (int j = -1; j <= 1; ++j) {
      const float w = (i ? 1 : 2) * (j ? 1 : 2);
      a += w * (u(1, i, j) - u(-1, i, j)); b += w * (u(i, 1, j) - u(i, -1, j)); c += w * (u(i, j, 1) - u(i, j, -1));
    }
    return sqrt(a * a + b * b + c * c);)");
  const expectation expected(count_elements(shape), 300, 1e-5, [&](i64 voxel) {
    std::array<double, 3> sums{};
    for (const q::dims& offsets : list_offsets(3, 1))
      for (std::size_t axis = 0; axis < 3; ++axis)
        sums[axis] += static_cast<double>(offsets[axis] * 8 / (1 << get_squared_norm(offsets))) *
                      get_first_uniform(find_neighbour(shape, voxel, offsets));
    return std::hypot(sums[0], sums[1], sums[2]);
  });
  return make_fused_job(
      ctx, [=] { return q::stencil(x, 3, magnitude); }, expected, get_bytes(x));
}

std::vector<job> prepare_tophat(const q::context& ctx, const q::dims& shape) {
  const image x = make_uniform(ctx, shape, 1);
  const auto ball = make_ball(ctx, 3, 5);
  const auto erode = [&](i64 voxel) {
    return std::ranges::min(read_window(shape, voxel, ball.second, get_first_uniform));
  };
  const expectation expected(count_elements(shape), 1'000'000, 1e-6, [&](i64 voxel) {
    return get_first_uniform(voxel) - std::ranges::max(read_window(shape, voxel, ball.second, erode));
  });
  return make_fused_job(
      ctx, [x, footprint = ball.first] { return q::white_tophat(x, footprint); }, expected, get_bytes(x));
}

// Nearly every spike makes one peak. A sample of the peaks is computed on the host.
std::vector<job> prepare_spots(const q::context& ctx, const q::dims& shape) {
  const auto spikes = make_uniform(ctx, shape, 2) < 3e-4F;
  const auto x = q::evaluate(q::cast<std::uint16_t>(make_uniform(ctx, shape, 1) * 200 + q::where(spikes, 30000, 0)));
  const auto calls = [=] {
    const image difference = q::evaluate(q::gaussian_filter(x, 1.5) - q::gaussian_filter(x, 3));
    const auto peaks = q::evaluate(difference == q::maximum_filter(difference, 3) && difference > 100);
    return q::argwhere(peaks);
  };
  const auto check = [=, spike_count = q::sum(spikes).item()] {
    const std::vector<i64> peaks = ctx.fuse(calls).to_vector();
    const i64 count = std::ssize(peaks) / 3;
    require(count > spike_count * 9 / 10 && count <= spike_count * 21 / 20,
            "the count of peaks is far from that of the spikes");
    const auto get_value = [values = x.to_vector()](i64 i) { return values[i]; };
    const auto subtract = [&](i64 i) {
      return compute_gaussian(shape, i, 1.5, get_value) - compute_gaussian(shape, i, 3, get_value);
    };
    for (i64 k = 0; k < count; k += count / 8 + 1) {
      const i64 voxel = (peaks[3 * k] * shape[1] + peaks[3 * k + 1]) * shape[2] + peaks[3 * k + 2];
      const std::vector<double> around = read_window(shape, voxel, list_offsets(3, 1), subtract);
      require(around[13] > std::max(100.0, std::ranges::max(around)) - 0.01,
              "a peak is no local maximum above the threshold");
    }
    return static_cast<double>(peaks.size() * sizeof(i64));
  };
  return make_timed_job(ctx, calls, check, get_bytes(x));
}

float find_otsu_threshold(const image& values) {
  const auto minimum = q::min(values), maximum = q::max(values);
  const double low = minimum.item(), high = maximum.item();
  const std::vector<i64> counts = q::histogram(values, 256, low, high).to_vector();
  std::vector<double> weights{0}, moments{0};
  for (int bin = 0; bin < 256; ++bin) {
    weights.push_back(weights.back() + static_cast<double>(counts[bin]));
    moments.push_back(moments.back() + static_cast<double>(bin * counts[bin]));
  }
  std::pair<double, int> best;
  for (int bin = 1; bin < 256; ++bin) {
    const double rest = weights.back() - weights[bin],
                 gap = moments[bin] / weights[bin] - (moments.back() - moments[bin]) / rest;
    best = std::max(best, {weights[bin] * rest * gap * gap, -bin});
  }
  return static_cast<float>(low + (high - low) * (-best.second - 0.5) / 256);
}

std::vector<job> prepare_cells(const q::context& ctx, const q::dims& shape) {
  const auto seeds = q::maximum_filter(make_uniform(ctx, shape, 2) < 6e-4F, 15);
  const image x = q::evaluate(q::cast<float>(seeds) + 0.5F * make_uniform(ctx, shape, 1));
  const auto calls = [=] {
    const image smooth = q::gaussian_filter(x, 2);
    const auto mask = q::grey_opening(smooth > find_otsu_threshold(smooth), 3);
    const auto [labels, count] = q::label_components(mask);
    return std::tuple{mask, q::bincount(labels, count + 1), q::mean_by_label(x, labels, count + 1)};
  };
  const auto check = [=] {
    const auto [mask, areas, means] = ctx.fuse(calls);
    require(q::mean(mask != seeds).item() < 0.02, "the mask is far from the cells");
    const std::vector<int> labels = label_on_host(q::cast<std::uint8_t>(mask).to_vector(), shape);
    std::vector<i64> counts(std::ranges::max(labels) + 1);
    std::vector<double> sums(counts.size());
    for (std::size_t i = 0; const float value : x.to_vector()) {
      ++counts[labels[i]];
      sums[labels[i++]] += value;
    }
    require(areas.to_vector() == counts, "the areas differ");
    expectation(std::ssize(sums), 1, 1e-5, [&](i64 label) {
      return sums[label] / static_cast<double>(counts[label]);
    }).check(means);
    return get_bytes(areas, means);
  };
  return make_timed_job(ctx, calls, check, get_bytes(x));
}

}  // namespace

void add_imaging_job_workloads(workloads& all) {
  add_job(all, "job/sobel", "gradient magnitude of", {512, 512, 512}, {256, 256, 256}, prepare_sobel);
  add_job(all, "job/tophat", "white top-hat with a ball of radius 5 of", {256, 256, 256}, {128, 128, 128},
          prepare_tophat);
  add_job(all, "job/spots", "peaks of a difference of Gaussians of", {256, 512, 512}, {96, 256, 256}, prepare_spots);
  add_job(all, "job/cells", "smooth, threshold, open, label and measure", {4096, 4096}, {2048, 2048}, prepare_cells);
}

}  // namespace bench

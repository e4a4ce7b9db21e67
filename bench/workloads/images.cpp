// Single calls on images.
#include "workloads/windows.hpp"

namespace bench {
namespace {

using image_job = std::function<std::vector<job>(const q::context&, const q::dims&)>;

// `filter(x)` makes `reduce(values)` of the values at `offsets`.
template <class T, class Filter, class Reduce>
std::vector<job> make_window_job(const q::context& ctx, const q::dims& shape, const std::vector<q::dims>& offsets,
                                 Filter filter, const Reduce& reduce_values) {
  const auto x = make_noise<T>(ctx, shape);
  const expectation expected(
      count_elements(shape), 10 * std::ssize(offsets), std::integral<T> ? 0 : 1e-5, [&](i64 voxel) {
        return reduce_values(read_window(shape, voxel, offsets, [](i64 i) { return get_noise<T>(i); }));
      });
  return {make_checked_job([=] { return filter(x); }, expected, get_bytes(x))};
}

image_job make_erosion(i64 radius) {
  return [=](const q::context& ctx, const q::dims& shape) {
    return make_window_job<std::uint8_t>(
        ctx, shape, list_offsets(2, radius), [=](const auto& x) { return q::minimum_filter(x, 2 * radius + 1); },
        std::ranges::min);
  };
}

std::vector<job> prepare_disk(const q::context& ctx, const q::dims& shape) {
  const auto disk = make_ball(ctx, 2, 15);
  return make_window_job<std::uint8_t>(
      ctx, shape, disk.second, [footprint = disk.first](const auto& x) { return q::minimum_filter(x, footprint); },
      std::ranges::min);
}

template <class T>
image_job make_median(i64 radius) {
  return [=](const q::context& ctx, const q::dims& shape) {
    return make_window_job<T>(
        ctx, shape, list_offsets(shape.size(), radius),
        [=](const auto& x) { return q::median_filter(x, 2 * radius + 1); },
        [](std::vector<double> values) {
          std::ranges::sort(values);
          return values[values.size() / 2];
        });
  };
}

std::vector<job> prepare_mean(const q::context& ctx, const q::dims& shape) {
  return make_window_job<float>(
      ctx, shape, list_offsets(2, 7), [](const auto& x) { return q::uniform_filter(x, 15); },
      [](const std::vector<double>& values) { return std::reduce(values.begin(), values.end()) / 225; });
}

image_job make_gaussian(double sigma) {
  return [=](const q::context& ctx, const q::dims& shape) -> std::vector<job> {
    const auto x = make_uniform(ctx, shape, 1);
    const expectation expected(count_elements(shape), 100'000, 1e-5,
                               [&](i64 voxel) { return compute_gaussian(shape, voxel, sigma, get_first_uniform); });
    return {make_checked_job([=] { return q::gaussian_filter(x, sigma); }, expected, get_bytes(x))};
  };
}

image_job make_weights(i64 radius, bool uses_fft) {
  return [=](const q::context& ctx, const q::dims& shape) {
    const auto weights = make_uniform(ctx, {2 * radius + 1, 2 * radius + 1}, 1);
    return make_window_job<float>(
        ctx, shape, list_offsets(2, radius),
        [=](const auto& x) { return uses_fft ? q::fftcorrelate(x, weights) : q::correlate(x, weights); },
        [host = weights.to_vector()](const std::vector<double>& values) {
          return std::inner_product(values.begin(), values.end(), host.begin(), 0.0);
        });
  };
}

// `pattern` is a formula of the last two indices, or null for blobs.
image_job make_labelling(const char* pattern) {
  return [=](const q::context& ctx, const q::dims& shape) -> std::vector<job> {
    const auto mask = q::evaluate(
        pattern == nullptr ? q::cast<std::uint8_t>(q::maximum_filter(make_uniform(ctx, shape, 2) < 3e-4F, 7))
                           : q::map(q::formula<std::uint8_t>("y, x, last", pattern), q::iota<int>(ctx, shape, -2),
                                    q::iota<int>(ctx, shape, -1), static_cast<int>(shape.back() - 1)));
    const expectation expected(count_elements(shape), 1, 0,
                               [labels = label_on_host(mask.to_vector(), shape)](i64 i) { return labels[i]; });
    return {make_checked_job([=] { return q::label_components(mask).labels; }, expected, get_bytes(mask))};
  };
}

}  // namespace

void add_image_workloads(workloads& all) {
  const auto add = [&](const std::string& id, const std::string& work, const image_job& prepare,
                       const q::dims& shape = {8192, 8192}, const q::dims& small_shape = {4096, 4096}) {
    for (const auto& [prefix, size] : {std::pair("image/", shape), std::pair("small/image/", small_shape)})
      all.push_back({prefix + id, work + " " + format_shape(size),
                     [prepare, size = size](const q::context& ctx) { return prepare(ctx, size); }});
  };
  add("erode-3", "3 x 3 minimum of bytes,", make_erosion(1));
  add("erode-15", "15 x 15 minimum of bytes,", make_erosion(7));
  add("disk-15", "minimum of bytes over a disk of radius 15,", prepare_disk);
  add("gaussian-2", "Gaussian of sigma 2,", make_gaussian(2));
  add("gaussian-10", "Gaussian of sigma 10,", make_gaussian(10));
  add("mean-15", "15 x 15 mean,", prepare_mean);
  add("median-3", "3 x 3 median of bytes,", make_median<std::uint8_t>(1));
  add("median-15", "15 x 15 median of bytes,", make_median<std::uint8_t>(7));
  add("median-15-shorts", "15 x 15 median of 16 bits,", make_median<std::uint16_t>(7));
  add("median-5", "5 x 5 median,", make_median<float>(2));
  add("median-7x7x7", "7 x 7 x 7 median,", make_median<float>(3), {256, 256, 256}, {64, 64, 64});
  add("weights-5", "5 x 5 weights,", make_weights(2, false));
  add("weights-15", "15 x 15 weights,", make_weights(7, false));
  add("weights-63", "63 x 63 weights by fftcorrelate,", make_weights(31, true));
  add("label", "components of blobs in", make_labelling(nullptr), {256, 512, 512}, {64, 512, 512});
  add("label-giant", "one component that fills", make_labelling("1"));
  add("label-spiral", "components of a spiral in",
      make_labelling("min(min(y, last - y), min(x + (x < y ? 2 : 0), last - x)) % 2 == 0"));
  add("label-checkerboard", "components of a checkerboard of", make_labelling("(x + y) % 2"));
}

}  // namespace bench

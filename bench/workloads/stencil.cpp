#include "workloads/data.hpp"
#include "workloads/plain_loops.hpp"

namespace bench {

namespace {

using plain::triple;

// A filter of a volume of noise, whose boundary is `reflect` or `valid`.
struct volume_filter {
  triple shape;
  triple window;
  q::boundary boundary = q::boundary::reflect;

  bool is_valid() const { return boundary == q::boundary::valid; }
  i64 output_extent(int axis) const { return shape[axis] - (is_valid() ? window[axis] - 1 : 0); }
  i64 outputs() const { return output_extent(0) * output_extent(1) * output_extent(2); }

  triple get_position(i64 output) const {
    return {output / output_extent(2) / output_extent(1), output / output_extent(2) % output_extent(1),
            output % output_extent(2)};
  }

  /// The values in an output's window, in row-major order.
  template <class T>
  std::vector<double> values(i64 output) const {
    const triple coordinates = get_position(output);
    std::vector<double> result;
    for (i64 tap = 0; tap < count_elements(window); ++tap) {
      const triple offset{tap / window[2] / window[1], tap / window[2] % window[1], tap % window[2]};
      i64 position = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const i64 i = coordinates[axis] + offset[axis] - (is_valid() ? 0 : window[axis] / 2);
        position = position * shape[axis] + (i < 0 ? -i - 1 : i >= shape[axis] ? 2 * shape[axis] - 1 - i : i);
      }
      result.push_back(get_noise<T>(position));
    }
    return result;
  }

  std::string description() const {
    return format_shape(shape) + ", window " + format_shape(window) + (is_valid() ? ", valid" : "");
  }
};

volume_filter make_cube_filter(i64 window) { return {{512, 512, 512}, {window, window, window}}; }

// The loop has no boundary, so it stands only for a valid filter.
template <class T, class Combine>
std::vector<baseline> make_plain_loop(const q::array<T>& x, const volume_filter& filter, T start, Combine combine) {
  if (!filter.is_valid()) return {};
  return {{plain_loop, [=]() -> action {
             return [=, host = x.to_vector(), out = std::vector<T>(filter.outputs())]() mutable {
               plain::filter(host, filter.shape, filter.window, start, out, combine);
             };
           }}};
}

using window_values = std::vector<double>;

// `apply(x)` is a filter that makes `reduce(values)` of each window.
template <class T, class Apply, class Reduce>
workload make_reducing_job(const std::string& id, const std::string& work, const volume_filter& filter,
                           double tolerance, Apply apply, Reduce reduce_values) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto x = make_noise<T>(ctx, filter.shape);
    const auto run = [=] { return apply(x); };
    const expectation expected(filter.outputs(), 10 * count_elements(filter.window), tolerance,
                               [=](i64 i) { return reduce_values(filter.values<T>(i)); });
    job result = make_checked_job(run, expected, get_bytes(x));
    if (work == "minimum")
      result.baselines = make_plain_loop(x, filter, std::numeric_limits<T>::max(),
                                         [](T a, T b, i64, i64, i64) { return std::min(a, b); });
    return {result};
  };
  return {id, work + " of " + filter.description(), prepare};
}

template <class T = float>
workload make_minimum_workload(const std::string& id, const volume_filter& filter) {
  return make_reducing_job<T>(
      id, "minimum", filter, 0,
      [=](const auto& x) { return q::minimum_filter(x, filter.window, {.boundary = filter.boundary}); },
      std::ranges::min);
}

workload make_mean_workload(const std::string& id, const volume_filter& filter) {
  return make_reducing_job<float>(
      id, "mean", filter, 1e-5, [=](const auto& x) { return q::uniform_filter(x, filter.window); },
      [](const window_values& v) { return std::reduce(v.begin(), v.end()) / static_cast<double>(v.size()); });
}

template <class T = float>
workload make_median_workload(const std::string& id, const volume_filter& filter) {
  return make_reducing_job<T>(
      id, "median", filter, 0, [=](const auto& x) { return q::median_filter(x, filter.window); },
      [](window_values v) {
        std::ranges::sort(v);
        return v[v.size() / 2];
      });
}

workload make_gaussian_workload(const std::string& id, const triple& shape, i64 sigma) {
  const i64 width = 8 * sigma + 1;
  const auto weighted_mean = [=](const window_values& v) {
    double sum = 0;
    double total = 0;
    for (i64 tap = 0; tap < std::ssize(v); ++tap) {
      double distance = 0;
      for (const i64 i : {tap / width / width, tap / width % width, tap % width})
        distance += std::pow(i - 4 * sigma, 2);
      const double weight = std::exp(-distance / 2 / std::pow(sigma, 2));
      sum += weight * v[tap];
      total += weight;
    }
    return sum / total;
  };
  return make_reducing_job<float>(
      id, "Gaussian", {shape, {width, width, width}}, 1e-5, [=](const auto& x) { return q::gaussian_filter(x, sigma); },
      weighted_mean);
}

workload make_laplacian_workload(const std::string& id, const triple& shape) {
  const q::formula<float> f(
      "u", "u(-1, 0, 0) + u(0, -1, 0) + u(0, 0, -1) + u(0, 0, 1) + u(0, 1, 0) + u(1, 0, 0) - 6 * u(0, 0, 0)");
  return make_reducing_job<float>(
      id, "seven-point formula", {shape, {3, 3, 3}}, 1e-5, [=](const auto& x) { return q::stencil(x, 3, f); },
      [](const window_values& v) { return v[4] + v[10] + v[12] + v[14] + v[16] + v[22] - 6 * v[13]; });
}

// Input and output are ten times the memory that the stream may use.
std::vector<job> prepare_streamed_filter(const q::context& ctx) {
  const volume_filter filter{{2560, 256, 256}, {5, 5, 5}};
  const auto x = make_noise<float>(ctx, filter.shape);
  const std::size_t bytes = x.size() * sizeof(float);
  const auto in = q::pinned<float>(ctx, x.size());
  const auto out = q::pinned<float>(ctx, x.size());
  std::ranges::copy(x.to_vector(), in.begin());
  const auto run = [=] {
    q::stream(ctx, in, x.shape(), out, [](const auto& token) { return q::minimum_filter(token, 5); },
              {.halo = 2, .memory = static_cast<i64>(2 * bytes / 10)});
  };
  const auto check = [=] {
    run();
    expectation(filter.outputs(), 1250, 0, [=](i64 i) {
      return std::ranges::min(filter.values<float>(i));
    }).check(q::upload(ctx, out));
    return get_bytes(x);
  };
  const auto two_way = [=]() -> action {
    return [=, y = q::evaluate(x),
            back = boost::compute::command_queue(ctx.queue().get_context(), ctx.device())]() mutable {
      ctx.queue().enqueue_write_buffer_async(x.buffer(), 0, bytes, in.data());
      ctx.queue().flush();
      back.enqueue_read_buffer(y.buffer(), 0, bytes, out.data());
      ctx.finish();
    };
  };
  return {{run, check, get_bytes(x), "", {{"two-way transfer", two_way}}}};
}

job make_correlation_job(const q::context& ctx, const volume_filter& filter, std::optional<i64> channel_axis) {
  triple shape = filter.window;
  if (channel_axis) shape[*channel_axis] = filter.shape[*channel_axis];
  const auto x = make_noise<float>(ctx, filter.shape);
  const auto weights = make_noise<float>(ctx, shape, 1);
  const i64 taps = count_elements(filter.window);
  const expectation expected(filter.outputs(), taps, 1e-5, [=](i64 i) {
    const i64 channel = channel_axis ? filter.get_position(i)[*channel_axis] : 0;
    double total = 0;
    i64 tap = 0;
    for (const double value : filter.values<float>(i)) {
      total += value * get_noise<float>(channel_axis == 2 ? tap * shape[2] + channel : channel * taps + tap, 1);
      ++tap;
    }
    return total;
  });
  const auto run = [=] {
    return q::correlate(x, weights, {.boundary = filter.boundary, .channel_axis = channel_axis});
  };
  job result = make_checked_job(run, expected, get_bytes(x));
  const auto first = [=, w = weights.to_vector()](float sum, float v, i64 z, i64 tap, i64) {
    return sum + v * w[z * taps + tap];
  };
  const auto last = [=, w = weights.to_vector()](float sum, float v, i64, i64 tap, i64 c) {
    return sum + v * w[tap * shape[2] + c];
  };
  if (channel_axis)
    result.baselines =
        channel_axis == 0 ? make_plain_loop(x, filter, 0.F, first) : make_plain_loop(x, filter, 0.F, last);
  return result;
}

workload make_correlation_workload(const std::string& id, const volume_filter& filter) {
  return {id, "dense weights on " + filter.description(),
          [=](const q::context& ctx) { return std::vector{make_correlation_job(ctx, filter, std::nullopt)}; }};
}

workload make_channels_workload(const std::string& id, i64 side) {
  const auto prepare = [=](const q::context& ctx) {
    std::vector jobs{make_correlation_job(ctx, {{31, side + 5, side + 5}, {1, 6, 6}, q::boundary::valid}, 0),
                     make_correlation_job(ctx, {{side + 5, side + 5, 31}, {6, 6, 1}, q::boundary::valid}, 2)};
    jobs[0].variant = "channels first";
    jobs[1].variant = "channels last";
    return jobs;
  };
  return {id, "31 channels to " + format_shape({side, side}) + ", each with its own 6 x 6 weights", prepare};
}

}  // namespace

workload make_custom_minimum(const std::string& type, const q::dims& shape) {
  if (shape.size() > 3) throw std::invalid_argument("minimum takes a shape of at most three axes");
  volume_filter filter{{1, 1, 1}, {}, q::boundary::valid};
  std::ranges::copy_backward(shape, filter.shape.end());
  std::ranges::transform(filter.shape, filter.window.begin(), [](i64 extent) { return std::min<i64>(extent, 6); });
  return with_type(type, [&]<class T>(T) { return make_minimum_workload<T>("minimum", filter); });
}

void add_stencil_probes(workloads& all, i64 elements) {
  const i64 side = get_side(elements, 3);
  const triple shape{side, side + 1, side / 4 * 4};
  all.push_back(make_minimum_workload("stencil/minimum", {shape, {6, 6, 6}}));
  all.push_back(make_correlation_workload("stencil/correlate", {shape, {3, 3, 3}}));
  all.push_back(make_gaussian_workload("stencil/gaussian", shape, 1));
  all.push_back(make_median_workload<std::uint8_t>("stencil/median", {shape, {1, 3, 3}}));
  all.push_back(make_laplacian_workload("formula/laplacian", shape));
  all.push_back(make_channels_workload("channels/correlate", get_side(elements / 31, 2)));
  all.push_back(make_mean_workload("wide/mean", {shape, {1, 41, 1}}));
  all.push_back(make_minimum_workload("wide/minimum", {shape, {33, 1, 1}}));
}

void add_stencil_workloads(workloads& all) {
  all.push_back(make_minimum_workload<int>("stencil/min-small", {{25, 105, 105}, {6, 6, 6}, q::boundary::valid}));
  for (const i64 window : {3, 6, 15})
    all.push_back(make_minimum_workload("stencil/min-" + std::to_string(window), make_cube_filter(window)));
  for (const i64 window : {3, 5, 7})
    all.push_back(make_correlation_workload("stencil/correlate-" + std::to_string(window), make_cube_filter(window)));
  all.push_back(make_gaussian_workload("stencil/gaussian-2", {512, 512, 512}, 2));
  all.push_back(make_median_workload("stencil/median-3", make_cube_filter(3)));
  all.push_back(make_channels_workload("stencil/channels-128", 128));
  all.push_back(make_channels_workload("stencil/channels-1024", 1024));

  all.push_back(make_minimum_workload("filters/min-6-odd", {{511, 513, 509}, {6, 6, 6}}));
  all.push_back(make_minimum_workload<std::uint8_t>("filters/min-6-bytes", make_cube_filter(6)));
  all.push_back(make_minimum_workload<double>("filters/min-6-double", make_cube_filter(6)));
  all.push_back(make_minimum_workload("filters/min-6-image", {{1, 11000, 12000}, {1, 6, 6}}));
  all.push_back(make_minimum_workload<std::int16_t>("filters/min-6-shorts", make_cube_filter(6)));
  all.push_back(make_minimum_workload("filters/min-6-slab", {{8, 4096, 4096}, {6, 6, 6}}));
  all.push_back(make_minimum_workload("filters/min-6-pencil", {{4096, 2048, 16}, {6, 6, 6}}));
  all.push_back(make_minimum_workload("filters/min-101", make_cube_filter(101)));
  all.push_back(make_minimum_workload("filters/min-101-x", {{512, 512, 512}, {1, 1, 101}}));
  all.push_back(make_minimum_workload("filters/min-101-y", {{512, 512, 512}, {1, 101, 1}}));
  all.push_back(make_minimum_workload("filters/min-101-z", {{512, 512, 512}, {101, 1, 1}}));
  for (const i64 window : {3, 15, 101})
    all.push_back(make_mean_workload("filters/mean-" + std::to_string(window), make_cube_filter(window)));
  all.push_back(make_gaussian_workload("filters/gaussian-2-odd", {511, 513, 509}, 2));
  all.push_back(make_gaussian_workload("filters/gaussian-5", {512, 512, 512}, 5));
  all.push_back(make_median_workload<std::uint8_t>("filters/median-3-odd-bytes", {{511, 513, 509}, {3, 3, 3}}));
  all.push_back(make_median_workload("filters/median-5-image", {{1, 8000, 8000}, {1, 5, 5}}));
  all.push_back(make_laplacian_workload("filters/laplacian", {512, 512, 512}));
  all.push_back({"stream/filter", "minimum of 2560 x 256 x 256, window 5, pinned, in a tenth of the memory",
                 prepare_streamed_filter, timing::wall});
  all.push_back(make_correlation_workload("filters/correlate-3-odd", {{511, 513, 509}, {3, 3, 3}}));
}

}  // namespace bench

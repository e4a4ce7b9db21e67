#include <numbers>

#include "workloads/data.hpp"
#include "workloads/plain_loops.hpp"

namespace bench {

namespace {

// One frequency of one item, from the definition. `make_signal(i)` is the item's ith value.
template <class Signal>
std::complex<double> compute_frequency(i64 height, i64 width, i64 u, i64 v, const Signal& signal) {
  const auto root = [](i64 k, i64 n) {
    return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k % n) / static_cast<double>(n));
  };
  std::vector<std::complex<double>> roots;
  for (i64 x = 0; x < width; ++x) roots.push_back(root(x * v, width));
  std::complex<double> total;
  for (i64 y = 0; y < height; ++y) {
    std::complex<double> row;
    for (i64 x = 0; x < width; ++x) row += signal(y * width + x) * roots[x];
    total += row * root(y * u, height);
  }
  return total;
}

// Zero-mean, so that no one frequency dwarfs the others in the check.
template <class T>
q::array<T> make_signal(const q::context& ctx, const q::dims& shape) {
  return q::evaluate(make_noise<T>(ctx, shape) - 1.5);
}

double get_signal(i64 i) { return get_noise<double>(i) - 1.5; }

template <class T>
expectation compute_spectra(const q::dims& shape) {
  const i64 height = shape[1];
  const i64 width = shape[2];
  const i64 half = width / 2 + 1;
  return {shape[0] * height * half, 20 * height * width, sizeof(T) == 4 ? 2e-5 : 1e-12, [=](i64 i) {
            return compute_frequency(height, width, i / half % height, i % half,
                                     [&](i64 k) { return get_signal(i / half / height * height * width + k); });
          }};
}

// `transform(engine)` runs the job.
template <class Transform>
baseline make_stock_clfft(const q::context& ctx, const Transform& transform) {
  return {"clFFT", [=]() -> action {
            return [=] {
              transform(q::fft_engine::clfft);
              ctx.finish();
            };
          }};
}

template <class T>
workload make_images_workload(const std::string& id, const q::dims& shape, q::fft_engine engine = {}) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto x = make_signal<T>(ctx, shape);
    const auto transform = [=](q::fft_engine chosen) { return q::rfft(x, {.axes = {1, 2}, .engine = chosen}); };
    job result = make_checked_job([=] { return transform(engine); }, compute_spectra<T>(shape), get_bytes(x));
    const auto loop = [=]() -> action {
      return
          [host = x.to_vector(), run = plain::image_spectra<T>(shape[1], shape[2]),
           out = std::vector<std::complex<T>>(shape[0] * shape[1] * (shape[2] / 2 + 1))]() mutable { run(host, out); };
    };
    if (std::has_single_bit(static_cast<std::uint64_t>(shape[1] * shape[2])))
      result.baselines.push_back({plain_loop, loop});
    if (engine != q::fft_engine::clfft) result.baselines.push_back(make_stock_clfft(ctx, transform));
    return {result};
  };
  return {id,
          fmt::format("rfft of {} images of {} x {}{}", shape[0], shape[1], shape[2], sizeof(T) == 8 ? ", double" : ""),
          prepare};
}

// What the forward transform made must come back.
workload round_trip(const std::string& id, const q::dims& shape) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto spectra = q::rfft(make_signal<float>(ctx, shape), {.axes = {1, 2}});
    return {make_checked_job(
        [=] {
          return q::irfft(spectra, shape[2], {.axes = {1, 2}});
        },
        {count_elements(shape), 1, 2e-5, get_signal}, get_bytes(spectra))};
  };
  return {id, "irfft to " + format_shape(shape), prepare};
}

workload make_lines_workload(const std::string& name, i64 count, i64 length, q::fft_engine engine = {}) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto tokens = make_signal<float>(ctx, {2, count, length});
    const auto x = q::evaluate(q::complex(tokens.slice(0, 0, 1), tokens.slice(0, 1, 2))).reshape({count, length});
    const auto transform = [=](q::fft_engine chosen) { return q::fft(x, {.engine = chosen}); };
    const expectation expected(count * length, 10 * length, 2e-5, [=](i64 i) {
      const i64 first = i / length * length;
      return compute_frequency(1, length, 0, i % length, [&](i64 k) {
        return std::complex(get_signal(first + k), get_signal(count * length + first + k));
      });
    });
    job result = make_checked_job([=] { return transform(engine); }, expected, get_bytes(x));
    if (engine != q::fft_engine::clfft) result.baselines.push_back(make_stock_clfft(ctx, transform));
    return {result};
  };
  return {name, "fft of " + std::to_string(count) + " complex lines of " + std::to_string(length), prepare};
}

workload make_volumes_workload(const std::string& id, const q::dims& shape) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto x = make_signal<float>(ctx, shape);
    const i64 depth = shape[1], height = shape[2], width = shape[3], half = width / 2 + 1;
    const expectation expected(shape[0] * depth * height * half, 20 * depth * height * width, 2e-5, [=](i64 i) {
      const i64 plane = i / half / height;
      return compute_frequency(1, depth, 0, plane % depth, [&](i64 z) {
        const i64 first = (plane / depth * depth + z) * height * width;
        return compute_frequency(height, width, i / half % height, i % half,
                                 [&](i64 k) { return get_signal(first + k); });
      });
    });
    return {make_checked_job([=] { return q::rfft(x, {1, 2, 3}); }, expected, get_bytes(x))};
  };
  return {id, "rfft along the last three axes of " + format_shape(shape), prepare};
}

// `allocate(ctx, zero, size)` makes host memory.
template <class Allocate>
workload make_streamed_workload(const std::string& id, i64 count, const std::string& memory, Allocate allocate) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto x = make_signal<double>(ctx, {count, 128, 128});
    const auto in = std::make_shared<decltype(allocate(ctx, 0.0, 0))>(allocate(ctx, 0.0, x.size()));
    const auto out = std::make_shared<decltype(allocate(ctx, std::complex<double>(), 0))>(
        allocate(ctx, std::complex<double>(), count * 128 * 65));
    std::ranges::copy(x.to_vector(), in->begin());
    const auto transform = [](const auto& token) { return q::rfft(token, {.axes = {1, 2}}); };
    const auto run = [=] { q::stream(ctx, *in, x.shape(), *out, transform); };
    const auto check = [=] {
      run();
      compute_spectra<double>(x.shape()).check(q::upload(ctx, *out));
      return static_cast<double>(out->size() * sizeof(*out)[0]);
    };
    const auto in_sequence = [=]() -> action {
      return [=, spectra = transform(x)] {
        ctx.queue().enqueue_write_buffer(x.buffer(), 0, x.size() * sizeof(double), in->data());
        q::rfft(x, {.axes = {1, 2}, .out = spectra});
        ctx.queue().enqueue_read_buffer(spectra.buffer(), 0, spectra.size() * sizeof(*out)[0], out->data());
      };
    };
    return {{run, check, get_bytes(x), "", {{"in sequence", in_sequence}}}};
  };
  return {id, "rfft of " + std::to_string(count) + " double images of 128 x 128, from and to " + memory, prepare,
          timing::wall};
}

constexpr auto in_vector = []<class T>(const q::context&, T, std::size_t size) { return std::vector<T>(size); };
constexpr auto in_pinned = []<class T>(const q::context& ctx, T, std::size_t size) { return q::pinned<T>(ctx, size); };

constexpr std::array engines{std::pair("fft", q::fft_engine::automatic), std::pair("clfft", q::fft_engine::clfft),
                             std::pair("vkfft", q::fft_engine::vkfft), std::pair("on-chip", q::fft_engine::on_chip)};

}  // namespace

workload make_custom_fft(const std::string& type, const q::dims& shape) {
  if (shape.size() != 3 || !std::has_single_bit(static_cast<std::uint64_t>(shape[1] * shape[2])))
    throw std::invalid_argument(
        "fft takes a shape like 100x64x64, with sides that are powers of two for the plain loop");
  if (type != "float" && type != "double") throw std::invalid_argument("fft takes float or double");
  return type == "float" ? make_images_workload<float>("fft", shape) : make_images_workload<double>("fft", shape);
}

void add_fft_probes(workloads& all, i64 elements) {
  const auto batch = [&](i64 item) { return std::max<i64>(elements / item, 2); };
  all.push_back(make_images_workload<float>("fft/tiles", {batch(1024), 32, 32}));
  all.push_back(make_images_workload<double>("fft/images", {batch(32768), 128, 128}));
  all.push_back(round_trip("fft/inverse", {batch(65536), 256, 256}));
  all.push_back(make_lines_workload("fft/lines", batch(2000), 1000));
  for (const auto& [name, engine] : engines)
    if (engine != q::fft_engine::automatic && q::has_engine(engine))
      all.push_back(make_lines_workload(fmt::format("engine/{}", name), batch(256), 101, engine));
  all.push_back(make_streamed_workload("stream/images", batch(32768), "std::vector", in_vector));
}

void add_fft_workloads(workloads& all) {
  for (const auto& [name, engine] : engines) {
    if (!q::has_engine(engine)) continue;
    const std::string prefix = fmt::format("{}/", name);
    all.push_back(make_images_workload<double>(prefix + "images-128", {128, 128, 128}, engine));
    all.push_back(make_images_workload<double>(prefix + "images-4096", {4096, 128, 128}, engine));
    all.push_back(make_images_workload<float>(prefix + "images-4096-float", {4096, 128, 128}, engine));
    all.push_back(make_images_workload<float>(prefix + "tiles-64", {16384, 64, 64}, engine));
    all.push_back(make_images_workload<float>(prefix + "tiles-32", {65536, 32, 32}, engine));
    all.push_back(make_images_workload<float>(prefix + "frames-1024", {64, 1024, 1024}, engine));
    for (const i64 length : {1024, 1000, 1009})
      all.push_back(make_lines_workload(prefix + "lines-" + std::to_string(length), 65536, length, engine));
    all.push_back(make_lines_workload(prefix + "lines-1m", 64, 1 << 20, engine));
  }
  all.push_back(make_images_workload<float>("fft/frames-256", {1024, 256, 256}));
  all.push_back(make_images_workload<float>("fft/frames-hd", {32, 1080, 1920}));
  all.push_back(make_images_workload<float>("fft/frame-8192", {1, 8192, 8192}));
  all.push_back(make_images_workload<float>("fft/tiles-96", {8192, 96, 96}));
  all.push_back(make_volumes_workload("fft/cubes-32", {2048, 32, 32, 32}));
  all.push_back(make_volumes_workload("fft/volume-512", {1, 256, 512, 512}));
  // Their ids tell compare.py the shapes. Two thirds of the lengths have only small factors.
  std::mt19937 random(1);
  const auto draw_length = [&](i64 limit) {
    i64 length = random() % 3 == 0 ? static_cast<i64>(16 + random() % (limit - 16)) : 2;
    while (length < 16 || (length * 7 <= limit && random() % 6 != 0))
      length *= std::array{2, 2, 2, 3, 3, 5, 5, 7}[random() % 8];
    return length;
  };
  for (int i = 0; i < 12; ++i) {
    const i64 length = draw_length(20'000), height = draw_length(1500), width = draw_length(1500);
    const q::dims shape{(1 << 25) / height / width, height, width};
    all.push_back(
        make_lines_workload(fmt::format("shapes/lines-{}x{}", (1 << 25) / length, length), (1 << 25) / length, length));
    all.push_back(make_images_workload<float>(fmt::format("shapes/images-{}", fmt::join(shape, "x")), shape));
  }
  for (const i64 side : {8, 16, 360})
    all.push_back(
        make_images_workload<float>(fmt::format("sizes/images-{}", side), {(1 << 26) / side / side, side, side}));
  all.push_back(make_images_workload<double>("sizes/images-64-double", {8192, 64, 64}));
  for (const i64 side : {32, 128})
    all.push_back(round_trip(fmt::format("sizes/inverse-{}", side), {(1 << 26) / side / side, side, side}));
  for (const i64 length : {16, 4096, 65536})
    all.push_back(make_lines_workload(fmt::format("sizes/lines-{}", length), (1 << 26) / length, length));

  for (const i64 count : {128, 4096})
    all.push_back(make_streamed_workload(fmt::format("stream/images-{}", count), count, "std::vector", in_vector));
  all.push_back(make_streamed_workload("stream/pinned-4096", 4096, "pinned memory", in_pinned));
}

}  // namespace bench

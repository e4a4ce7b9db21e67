#include "fft/reference.hpp"
#include "filter/reference.hpp"
#include "runtime/shapes.hpp"

using test::has_message;
using test::has_values;
using test::i64;

namespace {

test::host_array<test::complex> to_complex(const test::host_array<float>& host) {
  return {host.shape, {host.values.begin(), host.values.end()}};
}

}  // namespace

TEST_CASE("shape crops and pads, over any number of axes") {
  const q::context& ctx = test::context();
  const test::host_array<float> host{{3, 5, 2, 6}, test::random_generator(1).values<float>(180, -1, 1)};
  const auto x = q::upload(ctx, host.values, host.shape);
  const q::fft_options options{.axes = {1, 0, 2, 3}, .shape = {4, 4, -1, 8}};
  const auto fitted = resize_axis(resize_axis(resize_axis(to_complex(host), 0, 4), 1, 4), 3, 8);
  const auto spectrum = q::rfft(x, options);
  CHECK(spectrum.shape() == q::dims{4, 4, 2, 5});
  CHECK(test::get_relative_error(spectrum.to_vector(), test::rfft(fitted, options).values) < 4e-6);
  CHECK(test::get_relative_error(q::irfft(spectrum, 8, options).to_vector(), fitted.values) < 4e-6);

  CHECK(q::plan_fft<float>(ctx, {3, 5, 6}, {.shape = {4, 8}}).output_shape() == q::dims{3, 4, 8});
  CHECK_THROWS_MATCHES(q::irfft(spectrum, 9, options), q::argument_error, has_message({"length 9", "must agree"}));
  CHECK_THROWS_MATCHES(q::fft(x, {.axes = {0}, .shape = {2, 2}}), q::argument_error,
                       has_message({"one entry for each"}));
  CHECK_THROWS_MATCHES(q::fft(x, {.shape = {0}}), q::argument_error, has_message({"neither positive"}));
}

TEST_CASE("frequencies and their shifts follow NumPy") {
  const q::context& ctx = test::context();
  CHECK_THAT(q::fftfreq<float>(ctx, 5, 0.1), has_values(std::vector{0, 2, 4, -4, -2}));
  CHECK_THAT(q::fftshift(q::fftfreq<float>(ctx, 4)), has_values(std::vector{-0.5, -0.25, 0.0, 0.25}));
  CHECK_THAT(q::rfftfreq<float>(ctx, 5, 0.1), has_values(std::vector{0, 2, 4}));
  const auto x = q::iota<int>(ctx, 6).reshape({2, 3});
  CHECK_THAT(q::fftshift(x), has_values(std::vector{5, 3, 4, 2, 0, 1}));
  CHECK_THAT(q::ifftshift(x, {-1}), has_values(std::vector{1, 2, 0, 4, 5, 3}));
  CHECK_THROWS_MATCHES(q::fftfreq<float>(ctx, 4, 0), q::argument_error, has_message({"spacing = 0"}));
}

TEST_CASE("fftcorrelate and fftconvolve give a direct filter's results") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 5, [&](int seed, test::random_generator& random) {
    const q::dims shape = random.shape(random.between(1, 3), 12'000);
    q::dims window = shape;
    q::filter_options options{.boundary = static_cast<q::boundary>(random.between(0, 5)), .origin = shape};
    if (options.boundary == q::boundary::constant) options.value = 0.5;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      window[axis] = std::min(random.pick<i64>({1, 4, 7}), options.boundary == q::boundary::valid ? shape[axis] : 7);
      options.origin[axis] = random.between(-(window[axis] / 2), (window[axis] - 1) / 2);
    }
    CAPTURE(shape, window, options.boundary, options.origin);
    const test::host_array<float> host{shape, random.values<float>(test::count_elements(shape), -1, 1)};
    std::vector<float> weights = random.values<float>(test::count_elements(window), -1, 1);
    const auto x = test::make_scattered(ctx, host, random);
    const auto w = q::upload(ctx, weights, window);
    const auto actual = seed % 2 == 0 ? q::fftcorrelate(x, w, options) : q::fftconvolve(x, w, options);
    if (seed % 2 != 0) {
      std::ranges::reverse(weights);
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        options.origin[axis] = window[axis] % 2 - 1 - options.origin[axis];
    }
    CHECK_THAT(actual, has_values(test::filter_on_host(host, window, options,
                                                       [&](const auto&, const auto& values) {
                                                         return std::inner_product(values.begin(), values.end(),
                                                                                   weights.begin(), 0.0L);
                                                       }),
                                  0, 5e-5));
  });
}

TEST_CASE("filters by FFT take channels, complex values and streams") {
  const q::context& ctx = test::context();
  using complex = std::complex<float>;
  const auto x = test::upload_list<complex>({{1, 0}, {0, 1}, {2, 0}, {test::nan, 0}, {1, 0}, {1, 0}}).reshape({2, 3});
  const auto w = test::upload_list<complex>({{0, 1}, {1, 0}, {1, 0}, {1, 0}}).reshape({2, 2});
  const auto y = q::fftcorrelate(x, w, {.boundary = q::boundary::valid, .channel_axis = 0});
  CHECK_THAT(y.slice(0, 0, 1), has_values(std::vector<complex>{{0, 0}, {3, 0}}, 0, 1e-6));

  const std::vector<float> signal(20'000, 1);
  std::vector<float> smoothed(signal.size());
  const auto taps = q::full(ctx, {5}, 0.2F);
  const auto smooth = [&](auto chunk) { return q::fftconvolve(chunk, taps); };
  CHECK_THROWS_MATCHES(q::stream(ctx, signal, {20'000}, smoothed, smooth, {.halo = 1, .memory = 1 << 18}),
                       q::argument_error, has_message({"halo >= 2"}));
  q::stream(ctx, signal, {20'000}, smoothed, smooth, {.halo = 2, .memory = 1 << 20});
  CHECK_THAT(smoothed, has_values(signal, 1e-5));
}

TEST_CASE("a transform, element-wise work and the opposite transform share a kernel", "[quick]") {
  ON_EVERY_PATH(ctx);
  const bool is_cpu = ctx.tuning().at("fft.vector_bytes") > 0;
  const auto [shape, axes] = GENERATE_COPY(std::pair(q::dims{19, is_cpu ? 120 : 256}, q::dims{1}),
                                           std::pair(q::dims{3, 8, 4, 16}, q::dims{1, 2, 3}));
  const q::fft_options options{.axes = axes};
  const char* name = is_cpu ? "fft_lines" : "fft_tile";
  CAPTURE(shape);
  test::random_generator random(2);
  const test::host_array<float> host{shape, random.values<float>(test::count_elements(shape), -1, 1)};
  const auto x = q::upload(ctx, host.values, shape);
  const std::vector<float> factors = random.values<float>(shape.back(), 1, 2);
  const auto multiply = [&](test::host_array<test::complex> values) {
    for (i64 i = 0; i < std::ssize(values.values); ++i) values.values[i] *= factors[i % values.shape.back()];
    return values;
  };
  const auto multiply_on_device = [h = q::upload(ctx, factors)](const auto& values) {
    return values * h.slice(0, 0, values.shape().back());
  };
  const auto check_joined = [&](const auto& calls, const test::host_array<test::complex>& expected) {
    const auto commands = test::list_commands(
        ctx, [&] { CHECK(test::get_relative_error(ctx.fuse(calls).to_vector(), expected.values) < 5e-6); });
    CHECK(std::ranges::count(commands, name) % 2 == 1);
  };
  const i64 length = shape.back();
  const auto spectrum = test::rfft(to_complex(host), options);
  check_joined([&] { return q::ifft(multiply_on_device(q::fft(x, options)), options); },
               test::fft(multiply(test::fft(to_complex(host), options, false)), options, true));
  check_joined(
      [&] {
        return q::evaluate(multiply_on_device(q::irfft(multiply_on_device(q::rfft(x, options)), length, options)));
      },
      multiply(test::irfft(multiply(spectrum), length, options)));
  const auto given = q::rfft(x, options);
  check_joined([&] { return q::rfft(multiply_on_device(q::irfft(given, length, options)), options); },
               test::rfft(multiply(to_complex(host)), options));
}

TEST_CASE("a transform's results are reduced in its kernel") {
  const q::context& ctx = test::context(GENERATE(test::path::cpu, test::path::gpu));
  const bool is_cpu = ctx.tuning().at("fft.vector_bytes") > 0;
  if (ctx.device().local_memory_size() < 48 << 10) return;
  const int length = is_cpu ? 1024 : 4096;
  // Line i is a tone of the frequency 5 i + 3.
  const auto phases = (5 * q::iota<int>(ctx, {3, length}, 0) + 3) * q::iota<int>(ctx, length) % length;
  const auto x = q::evaluate(q::cospi(q::cast<float>(phases) * 2 / length));
  const auto count_commands = [&](const auto& calls, const std::vector<float>& expected) {
    q::array<float> result;
    const auto commands = test::list_commands(ctx, [&] { result = ctx.fuse(calls); });
    CHECK_THAT(result, has_values(expected, 1e-5));
    return std::ranges::count_if(commands, [](const std::string& name) { return name.starts_with("reduce"); });
  };
  CHECK(count_commands([&] { return q::sum(q::abs2(q::rfft(x))); }, {0.75F * static_cast<float>(length * length)}) ==
        0);
  CHECK(count_commands([&] { return q::evaluate(q::cast<float>(q::argmax(q::abs(q::rfft(x)), {.axis = 1}).indices)); },
                       {3, 8, 13}) == (is_cpu ? 1 : 0));
}

TEST_CASE("random fused convolutions of views, in place too") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 5, [&](int, test::random_generator& random) {
    q::dims shape = q::dims::filled(random.between(1, 3), 0);
    for (i64& extent : shape) extent = random.pick({2, 4, 6, 8, 16, 32, 32});
    q::fft_options options{random.permutation(shape.size()), random.pick({q::norm::backward, q::norm::ortho}),
                           q::fft_engine::on_chip};
    options.axes = q::detail::select_entries(options.axes, q::detail::list_axes(random.between(1, std::ssize(shape))));
    const i64 length = shape[options.axes.back()];
    const bool is_real = random.is_drawn(0.5);
    CAPTURE(shape, options.axes, is_real);
    const test::host_array<float> host{shape, random.values<float>(test::count_elements(shape), -1, 1)};
    auto spectrum = is_real ? test::rfft(to_complex(host), options) : test::fft(to_complex(host), options, false);
    const test::host_array<std::complex<float>> factors{
        spectrum.shape, random.values<std::complex<float>>(std::ssize(spectrum.values), -1, 1)};
    for (std::size_t i = 0; i < factors.values.size(); ++i) spectrum.values[i] *= test::complex(factors.values[i]);
    auto expected = (is_real ? test::irfft(spectrum, length, options) : test::fft(spectrum, options, true)).values;
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = expected[i].real() + host.values[i];

    const auto x = test::make_scattered(ctx, host, random), other = test::make_scattered(ctx, host, random);
    const auto h = test::make_scattered(ctx, factors, random);
    const auto target = random.is_drawn(0.3) ? x : other;
    ctx.fuse([&] {
      if (is_real)
        target.assign(target + q::irfft(q::rfft(x, options) * h, length, options));
      else
        target.assign(target + q::real(q::ifft(q::fft(x, options) * h, options)));
    });
    CHECK(test::get_relative_error(target.to_vector(), expected) < 5e-6);
  });
}

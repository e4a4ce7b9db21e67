// Filters at the limits of their types and of their windows.
#include "filter/reference.hpp"

using q::boundary;
using test::i64;
using test::upload_list;

TEST_CASE("integer weights don't overflow") {
  const auto x = upload_list<std::uint16_t>({60000, 60000, 60000});
  CHECK_THAT(q::correlate(x, x), test::has_values(std::vector(3, 10800000000)));
  CHECK_THAT(q::convolve(upload_list<std::int16_t>({-32768}), upload_list<std::int16_t>({32767, 32767, 32767})),
             test::has_values(std::vector{i64{-32768} * 32767 * 3}));

  const auto bytes = q::full<std::uint8_t>(test::context(), {200, 200}, 255);
  const auto overflowed = q::correlate(bytes, bytes, {.boundary = boundary::valid});
  CHECK_THROWS_MATCHES(overflowed.item(), q::range_error, test::has_message({"correlate", "2601000000", ".out"}));
  CHECK(q::correlate(bytes, q::cast<std::uint8_t>(bytes > 0), {.boundary = boundary::valid}).item() == 255 * 40000);
  const auto wide = q::empty<i64>(test::context(), {1, 1});
  q::correlate(bytes, bytes, {.boundary = boundary::valid, .out = wide});
  CHECK(wide.item() == 2601000000);
}

TEST_CASE("a flat region keeps its value") {
  const auto& ctx = test::context(GENERATE(test::path::cpu, test::path::gpu));
  const auto levels = q::evaluate(q::iota<std::uint8_t>(ctx, 256)).reshape({256, 1, 1});
  const auto bytes = q::empty<std::uint8_t>(ctx, {256, 12, 16});
  bytes.assign(levels);
  const auto floats = q::evaluate(bytes * 0.1F);
  CHECK(q::sum(q::cast<std::uint8_t>(q::gaussian_filter(bytes, {0, 2, 2})) != bytes).item() == 0);
  for (const double sigma : {0.5, 5.0, 30.0})
    CHECK(q::sum(q::gaussian_filter(floats, {0, 0, sigma}) != floats).item() == 0);
  for (const int extent : {7, 150, 5000})
    CHECK(q::sum(q::uniform_filter(floats, {1, extent, 1}) != floats).item() == 0);
}

TEST_CASE("a zero weight spreads neither infinity nor NaN", "[quick]") {
  ON_EVERY_PATH(ctx);
  const float special = GENERATE(test::inf, test::nan);
  const auto x = q::upload(ctx, std::vector{1.F, 1.F, special, 1.F, 1.F});
  CHECK_THAT(q::correlate(x, q::upload(ctx, std::vector{1.F, 0.F, 1.F})),
             test::has_values(std::vector{2.F, special, 2.F, special, 2.F}));
  std::vector<float> weights(51);
  weights[25] = 3;
  CHECK_THAT(q::correlate(x, q::upload(ctx, weights)), test::has_values(std::vector{3.F, 3.F, special, 3.F, 3.F}));
}

TEST_CASE("a rank filter clamps its constant to the type") {
  const auto x = upload_list<std::uint8_t>({7, 255, 9});
  const auto constant = [](double value) { return q::filter_options{.boundary = boundary::constant, .value = value}; };
  CHECK_THAT(q::minimum_filter(x, 2, constant(test::inf)), test::has_values(std::vector{7, 7, 9}));
  CHECK_THAT(q::maximum_filter(x, upload_list({true, false, false}), constant(-test::inf)),
             test::has_values(std::vector{0, 7, 255}));
  CHECK_THAT(q::median_filter(x, 3, constant(1000)), test::has_values(std::vector{255, 9, 255}));
  CHECK_THROWS_MATCHES(q::uniform_filter(x, 3, constant(1e50)), q::argument_error,
                       test::has_message({"1e+50", "float"}));
}

TEST_CASE("a rank filter orders the largest unsigned values last") {
  CHECK(q::maximum_filter(upload_list({~0U, 1U}), 3).to_vector() == std::vector(2, ~0U));
  CHECK_THAT(q::minimum_filter(upload_list({~0ULL, 1ULL}), 3), test::has_values(std::vector{1, 1}));
}

TEST_CASE("a filter of rank 0 gives the value") {
  const auto x = q::full(test::context(), {}, 3.F);
  CHECK(q::gaussian_filter(x, 2).item() == 3);
  CHECK(q::uniform_filter(x, 3).item() == 3);
  CHECK(q::minimum_filter(x, 3).item() == 3);
  CHECK(q::median_filter(x, 3).item() == 3);
  CHECK(q::correlate(x, x).item() == 9);
}

TEST_CASE("long box windows agree with the host") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 2, [&](int seed, test::random_generator& random) {
    // Even seeds have windows of many tiles, and odd ones of many times the array.
    const i64 length = seed % 2 == 0 ? random.between(3500, 5000) : random.between(1, 40);
    const i64 extent = random.between(3100, 3500);
    const bool is_along_rows = (seed / 2 + static_cast<int>(path_)) % 2 == 0;
    const q::dims shape = is_along_rows ? q::dims{2, length} : q::dims{length, 5};
    const q::dims window = is_along_rows ? q::dims{1, extent} : q::dims{extent, 1};
    q::filter_options options{
        .boundary = static_cast<boundary>((seed + 2 * static_cast<int>(path_)) % (seed % 2 == 0 ? 6 : 5)),
        .value = 2,
        .origin = {0, 0}};
    const i64 axis = is_along_rows ? 1 : 0;
    options.origin[axis] = random.between(-1500, 1500);
    CAPTURE(shape, window, options.boundary, options.origin);
    const test::host_array<float> host{shape, random.values<float>(test::count_elements(shape), 1, 3)};
    const auto x = q::upload(ctx, host.values, shape);
    const auto means = q::uniform_filter(x, window, options);
    const test::host_array<float> actual_means{means.shape(), means.to_vector()};
    const test::host_array<float> actual_maxima{means.shape(), q::maximum_filter(x, window, options).to_vector()};
    const i64 left = options.boundary == boundary::valid ? 0 : extent / 2 + options.origin[axis];
    // The whole reference would take minutes.
    for (int sample = 0; sample < 60; ++sample) {
      const q::dims index{random.between(0, means.shape()[0] - 1), random.between(0, means.shape()[1] - 1)};
      std::vector<double> values;
      for (q::dims source = index; std::ssize(values) < extent;) {
        source[axis] = test::get_boundary_index(options.boundary, index[axis] - left + std::ssize(values), length);
        values.push_back(source[axis] < 0 ? 2 : host[source]);
      }
      CAPTURE(index);
      CHECK(std::abs(actual_means[index] -
                     std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(extent)) < 1e-5);
      CHECK(actual_maxima[index] == std::ranges::max(values));
    }
  });
}

TEST_CASE("a long window does not drift") {
  const auto& ctx = test::context(GENERATE(test::path::cpu, test::path::gpu));
  constexpr double bound = 150 * std::numeric_limits<float>::epsilon();
  constexpr i64 extent = 10'000'000;
  const auto x = q::evaluate(q::where(q::iota<int>(ctx, extent + 2) % 2 == 0, 0.1F, 0.3F));
  CHECK_THAT(q::uniform_filter(x, extent, {.boundary = boundary::valid}), test::has_values(std::vector(3, 0.2), bound));
  CHECK_THAT(q::uniform_filter(x.slice(0, 0, 4), 1 << 30), test::has_values(std::vector(4, 0.2), bound));
  const auto weights = q::full(ctx, {1 << 20}, 1.F);
  CHECK_THAT(q::correlate(x.slice(0, 0, (1 << 20) + 1), weights, {.boundary = boundary::valid}),
             test::has_values(std::vector(2, 0.2 * (1 << 20)), bound));
}

TEST_CASE("a loop that the device cannot finish is refused", "[quick]") {
  const auto& ctx = test::context();
  if (!ctx.device().name().starts_with("llvmpipe")) return;
  CHECK(q::lazy_sum(q::full(ctx, {1000}, 1), 0).item() == 1000);
  CHECK_THROWS_MATCHES(q::lazy_sum(q::full(ctx, {70'000}, 1), 0).item(), q::device_error,
                       test::has_message({"llvmpipe"}));
  CHECK_THROWS_MATCHES(q::median_filter(q::evaluate(q::iota<int>(ctx, 6400)).reshape({80, 80}), 71).to_vector(),
                       q::device_error, test::has_message({"llvmpipe"}));
  const q::formula<int> iterate("n", "uint s = 1; for (int i = 0; i < n; ++i) s = s * s + 3; return s;");
  CHECK_THROWS_MATCHES(q::map(iterate, upload_list({100'000})).item(), q::device_error,
                       test::has_message({"llvmpipe"}));
}

TEST_CASE("zero weights skip an isolated NaN or infinity, wherever it lies in a work-item's windows") {
  ON_EVERY_PATH(ctx);
  test::random_generator random(1);
  const test::host_array<float> weights{{2, 3, 3}, {0, 1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 0, 0, 9, 1, 0, 2, 3}};
  test::host_array<float> host{{40, 150, 131}, {}};
  host.values.resize(test::count_elements(host.shape), 1);
  for (int i = 0; i < 1000; ++i)
    host.values[random.between(0, std::ssize(host.values) - 1)] = i % 2 == 0 ? test::inf : test::nan;

  std::vector<float> expected(39 * 148 * 129);
  for (std::size_t tap = 0; tap < weights.values.size(); ++tap)
    for (std::size_t i = 0; weights.values[tap] != 0 && i < expected.size(); ++i)
      expected[i] +=
          weights.values[tap] *
          host.values[((i / 129 / 148 + tap / 9) * 150 + i / 129 % 148 + tap / 3 % 3) * 131 + i % 129 + tap % 3];
  CHECK_THAT(q::correlate(q::upload(ctx, host.values, host.shape), q::upload(ctx, weights.values, weights.shape),
                          {.boundary = boundary::valid}),
             test::has_values(expected));
}

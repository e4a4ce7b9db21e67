#include "filter/reference.hpp"

using q::boundary;

TEST_CASE("a window may be wider than the array", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto x = q::upload(ctx, std::vector{1, 2, 3});
  const auto ones = q::upload(ctx, std::vector(9, 1));
  CHECK_THAT(q::correlate(x, ones), test::has_values(std::vector{20, 18, 16}));
  CHECK_THAT(q::correlate(x, ones, {.boundary = boundary::mirror}), test::has_values(std::vector{17, 18, 19}));
  CHECK_THAT(q::correlate(x, ones, {.boundary = boundary::wrap}), test::has_values(std::vector{18, 18, 18}));
  CHECK_THAT(q::correlate(x, ones, {.boundary = boundary::nearest}), test::has_values(std::vector{16, 18, 20}));
  CHECK_THAT(q::correlate(x, ones, {.boundary = boundary::constant}), test::has_values(std::vector{6, 6, 6}));
}

// The expected values are SciPy's.
TEST_CASE("even windows and origins lie as in SciPy") {
  const auto& ctx = test::context();
  const test::host_array<int> host{{3, 4}, {7, 2, 9, 4, 1, 8, 3, 6, 5, 0, 11, 10}};
  const auto x = q::upload(ctx, host.values, host.shape);
  const auto w = q::upload(ctx, std::vector{1, 2, 3, 4, 5, 6}, {2, 3});
  const q::filter_options options{.boundary = boundary::mirror, .origin = {-1, 1}};
  CHECK_THAT(q::correlate(x, w, options),
             test::has_values(std::vector{92, 107, 100, 115, 96, 59, 112, 147, 84, 95, 100, 135}));
  CHECK_THAT(q::convolve(x, w, options),
             test::has_values(std::vector{92, 115, 104, 115, 110, 109, 134, 109, 84, 119, 124, 135}));
  const std::vector is_maximum{9, 8, 9, 9, 11, 8, 11, 11, 11, 8, 11, 11};
  CHECK_THAT(q::maximum_filter(x, {2, 3}, options), test::has_values(is_maximum));
  const auto by_reference =
      test::filter_on_host(host, {2, 3}, options, [](const auto&, const auto& v) { return std::ranges::max(v); });
  CHECK_THAT(by_reference, test::has_values(is_maximum));
}

// These are SciPy's values too, and check the host reference as well as the device.
TEST_CASE("means, Gaussians and footprints are SciPy's") {
  const auto& ctx = test::context();
  const test::host_array<int> host{{3, 4}, {7, 2, 9, 4, 1, 8, 3, 6, 5, 0, 11, 10}};
  const auto x = q::upload(ctx, host.values, host.shape);
  const std::vector<std::vector<double>> means{{5.4, 5.4, 5.8, 5.2, 4.8, 4.8, 4.8, 5.0, 4.2, 4.2, 5.0, 6.0},
                                               {5.0, 5.2, 5.0, 5.2, 5.0, 5.2, 5.0, 5.2, 5.2, 5.0, 5.2, 5.8},
                                               {6.0, 6.4, 5.8, 5.2, 4.2, 4.6, 4.8, 5.0, 3.2, 4.0, 5.0, 6.0},
                                               {5.0, 6.8, 6.2, 6.0, 5.0, 5.2, 5.0, 4.8, 5.2, 5.8, 6.0, 5.0},
                                               {2.5, 3.2, 3.4, 3.4, 3.0, 3.8, 4.4, 4.4, 2.6, 3.6, 4.8, 4.8}};
  for (std::size_t mode = 0; mode < means.size(); ++mode) {
    const q::filter_options options{.boundary = static_cast<boundary>(mode), .value = 2, .origin = {0, 1}};
    CHECK_THAT(q::uniform_filter(x, {2, 5}, options), test::has_values(means[mode], 1e-6));
    CHECK_THAT(test::compute_means(host, {2, 5}, options), test::has_values(means[mode], 1e-12));
  }

  const std::vector smooth{5.2336857, 5.3017939, 5.3877807, 5.4146413, 4.2193267, 4.7245708,
                           5.3457401, 5.7274524, 4.4098446, 5.3714688, 6.8686457, 7.9950492};
  CHECK_THAT(q::gaussian_filter(x, {0.6, 1.5}), test::has_values(smooth, 1e-6));
  CHECK_THAT(test::compute_gaussian(host, {0.6, 1.5}, {}), test::has_values(smooth, 1e-7));

  const auto footprint = q::upload(ctx, std::vector<std::uint8_t>{1, 0, 1, 0, 1, 1}, {2, 3});
  CHECK_THAT(q::median_filter(x, footprint), test::has_values(std::vector{7, 9, 4, 4, 7, 8, 4, 6, 5, 3, 10, 10}));
  CHECK_THAT(q::minimum_filter(x, footprint), test::has_values(std::vector{2, 2, 2, 4, 1, 3, 2, 4, 0, 0, 6, 3}));
  CHECK_THAT(q::maximum_filter(x, footprint), test::has_values(std::vector{7, 9, 9, 9, 8, 9, 6, 9, 8, 11, 11, 10}));
  CHECK_THAT(q::median_filter(x, 2), test::has_values(std::vector{7, 7, 9, 9, 7, 7, 8, 6, 5, 5, 8, 10}));
}

TEST_CASE("a huge value touches only the windows that hold it", "[quick]") {
  ON_EVERY_PATH(ctx);
  const int width = GENERATE(3, 41);
  test::host_array<float> host{{90, 8}, std::vector(720, 1.F)};
  host.values[8 * 45] = host.values[8 * 46] = 3e38F;
  CHECK_THAT(q::uniform_filter(q::upload(ctx, host.values, host.shape), {width, 1}),
             test::has_values(test::compute_means(host, {width, 1}, {}), 1e-6));
}

TEST_CASE("windows beyond local memory work in every kind of filter") {
  const auto& ctx = test::context(test::path::small);
  const test::host_array<int> host{{5, 7}, test::random_generator(1).values<int>(35, 0, 1000)};
  const auto x = q::upload(ctx, host.values, host.shape);
  const q::filter_options options{.boundary = boundary::constant, .value = 500};
  CHECK_THAT(q::median_filter(x, {70, 90}),
             test::has_values(test::filter_on_host(host, {70, 90}, {}, [](const auto&, auto values) {
               std::ranges::sort(values);
               return values[values.size() / 2];
             })));
  CHECK_THAT(q::stencil(x, {71, 91}, q::formula<int>("u", "u(0, 0) - u(-35, 45)"), options),
             test::has_values((x - 500).to_vector()));
  CHECK_THAT(q::maximum_filter(x, {3001, 5000}), test::has_values(std::vector(35, std::ranges::max(host.values))));
  CHECK_THAT(q::gaussian_filter(x, {0, 40}), test::has_values(test::compute_gaussian(host, {0, 40}, {}), 1e-5));
}

TEST_CASE("a stencil takes fields and scalars, and a new scalar compiles nothing", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto u = q::upload(ctx, std::vector{0.F, 0.F, 4.F, 0.F, 0.F});
  const auto k = q::upload(ctx, std::vector<std::uint8_t>{1, 2, 1, 1, 1});
  const q::formula<float> heat("u, k, dt", "u(0) + dt * k(0) * (u(1) - 2 * u(0) + u(-1))");
  q::stencil(std::tuple{u, k, 0.25}, {3}, heat, {.out = u});
  CHECK_THAT(u, test::has_values(std::vector{0, 2, 2, 1, 0}));
  CHECK_THAT(q::stencil(u.reshape({5, 1, 1}), 3, q::formula<float>("u", "u(1, 0, 0)")),
             test::has_values(std::vector{2, 2, 1, 0, 0}));
  CHECK(ctx.profile([&] { q::stencil(std::tuple{u, k, 0.5}, {3}, heat); }).compilations.empty());
}

TEST_CASE("a stencil's offset out of range is thrown when the result is read", "[quick]") {
  ON_EVERY_PATH(ctx);
  const q::formula<int> follow("u", "u(0, u(0, 0))");
  const auto offsets = q::upload(ctx, std::vector{1, 0, -1, 1, 1, -1}, {2, 3});
  CHECK_THAT(q::stencil(offsets, {1, 3}, follow), test::has_values(std::vector{0, 0, 0, 1, -1, 1}));
  offsets.slice(1, 1, 2).assign(70);
  const auto result = q::stencil(offsets, {1, 3}, follow);
  CHECK_THROWS_MATCHES(result.to_vector(), q::range_error,
                       test::has_message({"stencil", "offset 70 along axis 1", "-1 to 1"}));
}

TEST_CASE("a filter's output may be its input", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto x = q::upload(ctx, test::random_generator(1).values<float>(40 * 50, -1, 1), {40, 50});
  const auto expected = q::minimum_filter(x, {3, 3}).to_vector();
  q::minimum_filter(x, 3, {.out = x});
  CHECK_THAT(x, test::has_values(expected));
}

TEST_CASE("an empty array filters to an empty one") {
  CHECK(q::minimum_filter(q::empty<int>(test::context(), {0, 5}), {3, 3}).shape() == q::dims{0, 5});
}

TEST_CASE("bad windows are refused") {
  const auto& ctx = test::context();
  const auto x = q::empty<std::uint8_t>(ctx, {4, 5});
  CHECK_THROWS_MATCHES(q::minimum_filter(x, {0, 3}), q::argument_error,
                       test::has_message({"minimum_filter", "(0, 3)"}));
  CHECK_THROWS_MATCHES(q::minimum_filter(x, {3, 3, 3}), q::argument_error, test::has_message({"(3, 3, 3)", "(4, 5)"}));
  CHECK_THROWS_MATCHES(q::maximum_filter(x, {3, 4}, {.origin = {0, 2}}), q::argument_error,
                       test::has_message({"origin (0, 2)", "(3, 4)"}));
  CHECK_THROWS_MATCHES(q::minimum_filter(x, {5, 5}, {.boundary = boundary::valid}), q::argument_error,
                       test::has_message({"wider", "(4, 5)"}));
  CHECK_THROWS_MATCHES(q::minimum_filter(x, 3, {.boundary = boundary::constant, .value = 2.5}), q::argument_error,
                       test::has_message({"2.5", "uint8"}));
  CHECK_THROWS_MATCHES(q::correlate(x, q::empty<int>(ctx, {3, 4}), {.channel_axis = 1}), q::argument_error,
                       test::has_message({"4 channels", "has 5"}));
  CHECK_THROWS_MATCHES(q::convolve(x, q::empty<int>(ctx, {3})), q::argument_error,
                       test::has_message({"convolve", "(3)", "(4, 5)"}));
  CHECK_THROWS_MATCHES(q::gaussian_filter(x, {1, -2}), q::argument_error,
                       test::has_message({"gaussian_filter", "sigma -2"}));
  CHECK_THROWS_MATCHES(q::gaussian_filter(x, {1, 2, 3}), q::argument_error, test::has_message({"sigma", "(4, 5)"}));
  CHECK_THROWS_MATCHES(q::median_filter(x, q::full<std::uint8_t>(ctx, {2, 2}, 0)), q::argument_error,
                       test::has_message({"median_filter", "holes"}));
  CHECK_THROWS_MATCHES(q::minimum_filter(x, q::full<std::uint8_t>(ctx, {2}, 1)), q::argument_error,
                       test::has_message({"footprint", "(2)"}));
  CHECK_THROWS_MATCHES(q::median_filter(q::empty<int>(ctx, {2, 2, 2, 2}), 2), q::argument_error,
                       test::has_message({"more than three"}));
  CHECK_THROWS_MATCHES(q::stencil(x, 3, q::formula<int>("a, b", "1")), q::argument_error,
                       test::has_message({"stencil", "2 parameters"}));
}

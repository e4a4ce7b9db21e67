// The expected lists are SciPy's answers.
#include "filter/reference.hpp"

using test::i64;

namespace {

q::array<std::uint8_t> make_image(const q::context& ctx) {
  return q::upload(ctx, std::vector<std::uint8_t>{9, 200, 3, 40, 250, 7, 90, 1, 30, 5, 60, 255}, {3, 4});
}

}  // namespace

TEST_CASE("derivative filters give SciPy's answers") {
  const auto& ctx = test::context(GENERATE(test::path::cpu, test::path::gpu));
  const auto x = make_image(ctx);
  const q::filter_options constant{.boundary = q::boundary::constant, .value = 2};
  CHECK_THAT(q::sobel(x), test::has_values(std::vector{330, -178, -486, 22, -320, -296, 78, 54, -318, -70, 744, 496}));
  CHECK_THAT(q::sobel(x, 0, constant),
             test::has_values(std::vector{503, 346, 180, 88, -151, -312, 134, 489, -499, -346, -180, -84}));
  CHECK_THAT(q::laplace(x, {.boundaries = {q::boundary::wrap, q::boundary::mirror}}),
             test::has_values(std::vector{644, -776, 378, 102, -947, 517, -289, 471, 149, 277, 113, -859}));
  CHECK_THAT(q::gaussian_filter(x, 1, {.order = {3, 1}, .truncate = 2.5}),
             test::has_values(std::vector{42.800, 42.556, 10.083, 10.328, 8.634, -13.207, -45.378, -23.537, -34.166,
                                          -55.764, -55.462, -33.865},
                              0, 2e-3));
  CHECK_THAT(q::gaussian_laplace(x, 0.8, constant),
             test::has_values(std::vector{-32.273, -115.221, 2.251, 15.209, -167.237, -23.875, -8.581, -12.217, -21.563,
                                          54.757, -47.288, -187.028},
                              0, 2e-3));
  CHECK_THAT(q::gaussian_gradient_magnitude(x, 0.7),
             test::has_values(std::vector{64.703, 25.814, 52.688, 1.919, 43.968, 58.042, 18.109, 81.167, 71.318, 23.457,
                                          86.087, 98.113},
                              0, 2e-3));
}

TEST_CASE("morphology and percentiles give SciPy's answers") {
  const auto& ctx = test::context(test::path::gpu);
  const auto x = make_image(ctx);
  const auto corner = q::upload(ctx, std::vector<std::uint8_t>{1, 1, 1, 0, 0, 1}, {2, 3});
  CHECK_THAT(q::grey_opening(x, {1, 2}), test::has_values(std::vector{9, 9, 3, 3, 250, 7, 7, 1, 30, 5, 60, 60}));
  CHECK_THAT(q::grey_closing(x, corner, {.origin = {-1, 1}}),
             test::has_values(std::vector{200, 200, 40, 40, 200, 200, 90, 90, 250, 250, 250, 255}));
  CHECK_THAT(q::white_tophat(x, corner), test::has_values(std::vector{0, 191, 0, 37, 243, 0, 83, 0, 23, 254, 53, 254}));
  CHECK_THAT(q::black_tophat(x, {1, 2}, {.boundary = q::boundary::valid}),
             test::has_values(std::vector{0, 37, 83, 0, 25, 0}));
  CHECK_THAT(q::percentile_filter(x, -30, 3),
             test::has_values(std::vector{200, 200, 90, 40, 200, 90, 90, 90, 30, 60, 90, 255}));
}

TEST_CASE("linear filters take complex values") {
  using complex = std::complex<float>;
  const auto z = test::upload_list({complex(1, 2), complex(0, -1), complex(3, 0)});
  const auto w = test::upload_list({complex(0, 1), complex(2, 1)});
  const q::filter_options constant{.boundary = q::boundary::constant, .value = 2};
  CHECK(q::correlate(z, w, constant).to_vector() == std::vector<complex>{{4, 1}, {1, -3}, {5, -3}});
  CHECK(q::convolve(q::real(z), w).to_vector() == std::vector<complex>{{2, 1}, {0, 3}, {6, 6}});
  q::uniform_filter(z, 2, {.boundary = q::boundary::constant, .value = 2, .out = z});
  CHECK(z.to_vector() == std::vector<complex>{{1.5, 1}, {0.5, 0.5}, {1.5, -0.5}});
}

TEST_CASE("options that don't apply to a filter are refused") {
  const auto x = make_image(test::context());
  const auto check = [](const auto& call, const char* message) {
    CHECK_THROWS_MATCHES(call(), q::argument_error, test::has_message({message}));
  };
  check([&] { q::minimum_filter(x, 3, {.order = {1}}); }, ".order");
  check([&] { q::gaussian_filter(x, 1, {.order = {1, -1}}); }, "order = (1, -1)");
  check([&] { q::gaussian_filter(x, 1, {.truncate = -1}); }, "truncate = -1");
  check([&] { q::uniform_filter(x, 3, {.boundary = q::boundary::wrap, .boundaries = {q::boundary::wrap}}); },
        "not both");
  check([&] { q::uniform_filter(x, 3, {.boundaries = std::vector(3, q::boundary::wrap)}); }, "boundaries");
  check([&] { q::rank_filter(x, 9, 3); }, "rank = 9");
  check([&] { q::percentile_filter(x, 101, 3); }, "percentile = 101");
  check([&] { q::sobel(x, 2); }, "axis");
  check([&] { q::laplace(x, {.origin = {1}}); }, ".origin");
}

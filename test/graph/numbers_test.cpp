// Masks, scalars, precision and range: inputs where C's own rules would give a wrong answer.
#include <boost/compute/functional.hpp>
#include <boost/compute/lambda.hpp>

#include "support.hpp"

using std::uint8_t;
using test::i64;
using test::upload_list;
using C = std::complex<float>;

TEST_CASE("a plain list in place of the options is the axes") {
  const auto x = upload_list({1, -2, 3, 4, 5, -6}).reshape({2, 3});
  CHECK(q::sum(x, {0, 1}).shape().empty());
  CHECK(q::sum(x, {0, 1}).item() == 5);
  CHECK(q::max(x, {std::size_t{1}, 0}).item() == 5);
  CHECK(q::reduce(x, boost::compute::plus<int>(), {-1, 0}).item() == 5);
  CHECK_THAT(q::sum(x, {1}), test::has_values(std::vector{2, 3}));
  CHECK(q::sum(x, {0, true}).shape() == q::dims{1, 3});
  CHECK(q::sum(x, {.axes = {0}, .keep_dims = true}).shape() == q::dims{1, 3});
  CHECK(q::sum(x, {}).item() == 5);
  CHECK(std::abs(q::fft(x, {0, 1}).to_vector()[0] - 5.F) < 1e-5);
  CHECK(q::stream_sum(test::context(), x.to_vector(), {2, 3}, [](auto chunk) { return chunk; }, {0, 1}).item() == 5);
}

TEST_CASE("bitwise operators on masks give masks", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto f = q::upload(ctx, std::vector{1.F, test::nan, 3.F});
  const q::array<bool> stored = q::evaluate(q::isnan(f));
  CHECK_THAT(q::where(~q::isnan(f), f, 0), test::has_values(std::vector{1, 0, 3}));
  CHECK(q::sum(~stored).item() == 2);
  CHECK_THAT(~((stored | (f > 2)) ^ (stored & true)), test::has_values(std::vector{1, 1, 0}));
  STATIC_REQUIRE(std::is_same_v<decltype(q::sum(stored)), q::array<i64>>);
  STATIC_REQUIRE(std::is_same_v<decltype(q::max(stored)), q::array<bool>>);
  STATIC_REQUIRE(std::is_same_v<decltype(stored.to_vector()), std::vector<uint8_t>>);
}

TEST_CASE("a mask serves wherever bytes do") {
  const auto x = upload_list({5, -1, 7, -2});
  const auto mask = q::evaluate(x > 0);
  const q::array<uint8_t> bytes = mask;
  const q::expression<uint8_t> lazy = x < 0;
  CHECK(bytes.buffer() == mask.buffer());
  CHECK_THAT(lazy + q::where(x > 6, bytes, mask), test::has_values(std::vector{1, 1, 1, 1}));
  CHECK_THAT(q::minimum_filter(x, mask.slice(0, 0, 3)), test::has_values(std::vector{-1, 5, -2, -2}));
  CHECK_THAT(q::maximum_filter(mask, 2), test::has_values(std::vector{1, 1, 1, 1}));
  CHECK(q::argmin(mask).indices.item() == 1);
  CHECK_THAT(q::map(boost::compute::lambda::_1 + boost::compute::lambda::_2, mask, mask),
             test::has_values(std::vector{2, 0, 2, 0}));
  bytes.assign(bytes.slice(0, 0, 1));
  CHECK(q::sum(mask).item() == 4);
  bytes.assign(6);
  CHECK(q::sum(mask & (x > 0)).item() == 2);
  CHECK(q::sum(q::map(q::formula<int>("i, m", "m(i)"), q::iota<int>(test::context(), 4), q::whole(mask))).item() == 4);
  CHECK_THROWS_MATCHES(mask.assign(x), q::argument_error, test::has_message({"bool", "narrow"}));
}

TEST_CASE("counts are signed, and integer scalars have no signedness") {
  const auto x = upload_list({-6, -2, 5});
  CHECK((q::sum(x * (x < 0)) / q::sum(x < 0)).item() == -4);
  const auto pair = upload_list({-6, 6});
  CHECK_THAT(pair / pair.size(), test::has_values(std::vector{-3, 3}));
  CHECK_THAT(pair / upload_list({2U, 2U}), test::has_values(std::vector{-3, 3}));
  CHECK_THAT(upload_list({0x1234U}) & ~0xFF, test::has_values(std::vector{0x1200}));
  CHECK_THAT(q::map(q::formula<float>("a, n", "(a - 2) / (n + 0)"), pair, pair.size()),
             test::has_values(std::vector{-4, 2}));
  CHECK_THAT(q::stencil(std::tuple{pair, 2U}, 1, q::formula<float>("u, n", "u(0) * n")),
             test::has_values(std::vector{-12, 12}));
  CHECK_THAT(q::map(q::formula<i64>("a, seed", "(a + seed) >> 28"), pair, 0U), test::has_values(std::vector{15, 0}));
}

TEST_CASE("comparisons go by value", "[quick]") {
  CHECK_THAT(upload_list({1U, 2U}) <= -19, test::has_values(std::vector{0, 0}));
  CHECK_THAT(upload_list({1700000001}) == 1700000000.0, test::has_values(std::vector{0}));
  CHECK_THAT(upload_list({1700000001}) > upload_list({1700000000.F}), test::has_values(std::vector{1}));
  CHECK_THAT(upload_list({16777217, 3}) == upload_list({C(16777216), C(3)}), test::has_values(std::vector{0, 1}));
  CHECK_THAT(upload_list({C(1, 2), C(1, 0)}) != 1, test::has_values(std::vector{1, 0}));
  CHECK_THAT(upload_list({0.1F, 0.F}) == 0.1, test::has_values(std::vector{1, 0}));
  CHECK_THAT(upload_list({0.F, test::inf}) >= 1e-50, test::has_values(std::vector{0, 1}));
  CHECK_THAT(upload_list({3e38F, test::inf}) > 1e50, test::has_values(std::vector{0, 1}));
}

TEST_CASE("a scalar beyond the result's type is an error that names it") {
  const auto x = upload_list({0, 1});
  CHECK_THROWS_MATCHES(x * 1e50, q::argument_error, test::has_message({"multiply", "1e+50", "float"}));
  CHECK_THROWS_MATCHES(x + 3000000000U, q::argument_error, test::has_message({"3000000000", "int32"}));
  CHECK_THROWS_MATCHES(upload_list({1U}) / -2, q::argument_error, test::has_message({"-2", "uint32"}));
  CHECK_THROWS_MATCHES(x * std::complex<double>(0, 1e50), q::argument_error, test::has_message({"1e+50"}));
  CHECK_THROWS_MATCHES(q::map(q::formula<float>("a, s", "a * s"), x, 1e50), q::argument_error,
                       test::has_message({"map", "1e+50"}));
  CHECK_THROWS_MATCHES(upload_list({1.F}).assign(1e50), q::argument_error, test::has_message({"assign", "1e+50"}));
  CHECK_THAT(q::clamp(x, -1e300, 1e300), test::has_values(std::vector{0, 1}));
}

TEST_CASE("a wider output widens the work") {
  if (!test::has_double()) return;
  const auto& ctx = test::context();
  const auto total = q::empty<double>(ctx, {});
  CHECK(q::mean(upload_list<i64>({1700000001, 1700000003}), {.out = total}).item() == 1700000000.F);
  CHECK(total.item() == 1700000002);
  const auto x = upload_list({0x1p24F, 1.F, 0.F});
  q::sum(x, {.out = total});
  CHECK(total.item() == 0x1p24 + 1);
  q::stream_sum(ctx, x.to_vector(), {3}, [](auto chunk) { return chunk; }, {.out = total});
  CHECK(total.item() == 0x1p24 + 1);
  const auto product = q::prod(upload_list({1 << 30, 1 << 30, 1 << 30}), {.out = total});
  CHECK(total.item() == 0x1p90);
  CHECK_THROWS_MATCHES(product.item(), q::range_error, test::has_message({"prod", ".out"}));

  const auto filter_on_host = q::empty<double>(ctx, {3});
  q::uniform_filter(x, 2, {.out = filter_on_host});
  CHECK_THAT(filter_on_host, test::has_values(std::vector{0x1p24, 0x1p23 + 0.5, 0.5}));
  q::correlate(x, upload_list({1.F, 1.F}), {.out = filter_on_host});
  CHECK_THAT(filter_on_host, test::has_values(std::vector{0x1p25, 0x1p24 + 1, 1.0}));
  const auto spectrum = q::empty<std::complex<double>>(ctx, {2});
  q::fft(x.slice(0, 0, 2), {.out = spectrum});
  CHECK_THAT(spectrum, test::has_values(std::vector{0x1p24 + 1, 0x1p24 - 1}));
}

TEST_CASE("a function of double precision gets it") {
  if (!test::has_double()) return;
  const auto index = upload_list({0});
  const auto ones = q::whole(upload_list({1.0}));
  CHECK(q::map(q::formula<double>("i, t, s", "t(i) * s"), index, ones, 0.1).item() == 0.1);
  CHECK(q::map(q::formula<float>("i, t, s", "t(i) * s - 0.1"), index, ones, 0.1).item() == 0);
  CHECK(q::stencil(std::tuple{index, 0.1}, 1, q::formula<double>("u, s", "u(0) + s")).item() == 0.1);
  CHECK(q::map(boost::compute::sqrt<double>(), upload_list({2.F})).item() == std::sqrt(2.0));
}

TEST_CASE("integer functions of integers are exact") {
  CHECK(q::pow(upload_list({4097}), 2).item() == 16785409);
  CHECK(q::rint(upload_list<i64>({1700000001})).item() == 1700000001);
  CHECK_THROWS_MATCHES(q::pow(upload_list({2}), -1), q::argument_error, test::has_message({"pow", "-1"}));
  const auto powers = q::evaluate(q::pow(2, upload_list({3, -4})));
  CHECK_THROWS_MATCHES(powers.to_vector(), q::range_error, test::has_message({"pow", "-4"}));
}

TEST_CASE("complex functions don't overflow or underflow early") {
  const std::vector<C> values{{2.97e38F, 1.7e38F}, {-3.3e38F, 3.3e38F}, {2e-38F, -3e-38F}};
  const auto z = q::upload(test::context(), values);
  const auto compute = [&](const auto& function) {
    std::vector<std::complex<double>> expected;
    for (const std::complex<double> value : values) expected.push_back(function(value));
    return expected;
  };
  CHECK_THAT(q::log(z), test::has_values(compute([](auto v) { return std::log(v); }), 1e-6));
  CHECK_THAT(q::sqrt(z), test::has_values(compute([](auto v) { return std::sqrt(v); }), 1e-6));
  CHECK_THAT(z / q::conj(z), test::has_values(compute([](auto v) { return v / std::conj(v); }), 1e-6));
  CHECK_THAT(q::exp(upload_list({C(89, 0.78F)})),
             test::has_values(std::vector{std::exp(std::complex<double>(89, 0.78F))}, 1e-6));
}

TEST_CASE("division is correctly rounded where the device offers it") {
  ON_EVERY_PATH(ctx);
  if ((ctx.device().get_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) ==
      0)
    return;
  const auto y = q::evaluate(q::iota<float>(ctx, 100'000) + 1);
  const auto x = q::evaluate(y * 7);
  CHECK(q::sum(q::floor(x / y)).item() == 700'000);
  CHECK(q::sum(q::map(q::formula<float>("x, y", "floor(x / y)"), x, y)).item() == 700'000);
  CHECK(q::sum(q::map(q::formula<int>("x, y", "x / y"), x, y)).item() == 700'000);
  CHECK(q::sum(q::map(q::formula<float>("x, y", "x / y - 7"), x, y)).item() == 0);
  CHECK(q::min(x / y).item() == 7);
}

TEST_CASE("a selection among values that fit a type fits it") {
  const auto b = upload_list<uint8_t>({3, 100, 255});
  b.assign(q::clamp(b, 16, 235));
  CHECK_THAT(b, test::has_values(std::vector{16, 100, 235}));
  b.assign(q::where(b > 50, b, 0));
  CHECK_THAT(b, test::has_values(std::vector{0, 100, 235}));
  b.assign(q::clamp(b * 2 - 1, 0, 255));
  CHECK_THAT(b, test::has_values(std::vector{0, 199, 255}));
  CHECK_THAT(q::minimum_filter(q::maximum(b, 7), 2, {.out = b}), test::has_values(std::vector{7, 7, 199}));
  q::max(q::minimum(b, 9), {.keep_dims = true, .out = b.slice(0, 0, 1)});
  CHECK_THAT(b, test::has_values(std::vector{9, 7, 199}));
  std::vector<uint8_t> host{1, 200};
  q::stream(test::context(), host, {2}, host, [](auto chunk) { return q::clamp(chunk, 16, 99); });
  CHECK(host == std::vector<uint8_t>{16, 99});

  CHECK_THROWS_MATCHES(b.assign(q::where(b > 50, b, -1)), q::argument_error, test::has_message({"narrow"}));
  CHECK_THROWS_MATCHES(b.assign(q::maximum(b + 1, 0)), q::argument_error, test::has_message({"narrow"}));
  CHECK_THROWS_MATCHES(b.assign(q::clamp(q::cast<float>(b) / 2, 0, 9)), q::argument_error,
                       test::has_message({"narrow"}));
  CHECK_THROWS_MATCHES(
      q::minimum_filter(q::maximum(b, 7), 2, {.boundary = q::boundary::constant, .value = -1, .out = b}),
      q::argument_error, test::has_message({"narrow"}));
}

TEST_CASE("a placeholder or a moved-from plan is an error") {
  const q::expression<float> none;
  const auto x = upload_list({1.F, 2.F});
  const q::formula<float> first("a, b", "a");
  for (const auto& call : std::vector<std::function<void()>>{[&] { q::evaluate(none); },
                                                             [&] { none.item(); },
                                                             [&] { none.to_vector(); },
                                                             [&] { q::fft(none); },
                                                             [&] { q::irfft(none, 2); },
                                                             [&] { q::sum(none); },
                                                             [&] { q::argmin(none); },
                                                             [&] { q::lazy_sum(none, 0); },
                                                             [&] { x.assign(none); },
                                                             [&] { q::stack({none}); },
                                                             [&] { q::whole(none); },
                                                             [&] { q::map(first, x, none); },
                                                             [&] { q::segmented_sum(none, upload_list({0})); },
                                                             [&] { q::segmented_sum(x, q::expression<int>()); },
                                                             [&] { q::correlate(x, none); },
                                                             [&] { q::correlate(none, x); },
                                                             [&] { q::median_filter(none, 3); },
                                                             [&] { q::gaussian_filter(none, 1); },
                                                             [&] { q::uniform_filter(none, 3); },
                                                             [&] { q::minimum_filter(none, 3); },
                                                             [&] { q::minimum_filter(x, q::expression<bool>()); },
                                                             [&] {
                                                               q::stencil(std::tuple{x, none}, 1, first);
                                                             },
                                                             [&] { (void)(none < x); },
                                                             [&] { q::where(none, x, 0); },
                                                             [&] { q::pow(2, q::expression<int>()); }})
    CHECK_THROWS_MATCHES(call(), q::argument_error, test::has_message({"placeholder"}));

  auto plan = q::plan_rfft<float>(test::context(), {2});
  const auto moved = std::move(plan);
  CHECK_THROWS_MATCHES(plan.engine(), q::argument_error,
                       test::has_message({"moved from"}));  // NOLINT(bugprone-use-after-move)
  CHECK_THROWS_MATCHES(plan(x), q::argument_error, test::has_message({"moved from"}));
}

TEST_CASE("a complex magnitude neither overflows nor underflows early") {
  const auto z = test::upload_list<std::complex<float>>(
      {{3, -4}, {0x3p124F, 0x4p124F}, {-0x3p-120F, 0x4p-120F}, {0, 0}, {test::nan, -test::inf}, {1, test::nan}});
  CHECK_THAT(q::abs(z), test::has_values(std::vector{5.F, 0x5p124F, 0x5p-120F, 0.F, test::inf, test::nan}, 4e-7));
}

#include <boost/compute/functional.hpp>
#include <boost/compute/lambda.hpp>
#include <numeric>

#include "support.hpp"

using test::i64;
namespace compute = boost::compute;

TEST_CASE("three operands broadcast in a sum", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto p = q::upload(ctx, std::vector{1.F, 2.F, 3.F}, {3, 1, 1});
  const auto x = q::upload(ctx, std::vector{0.F, 3.F}, {2, 1});
  const auto d = x - q::upload(ctx, std::vector{0.F, 2.F});
  const auto sums = q::sum(p * d * d, {.axes = {-1}});
  CHECK(sums.shape() == q::dims{3, 2});
  CHECK_THAT(sums, test::has_values(std::vector{4, 10, 8, 20, 12, 30}));
}

TEST_CASE("a broadcast sum stores no temporary") {
  const auto& ctx = test::context();
  const auto image = q::full(ctx, {300, 300}, 1.F);
  const auto c = q::upload(ctx, std::vector(101, 2.F), {101, 1, 1});
  const auto report = ctx.profile(
      [&] { CHECK_THAT(q::sum((image + c) / c, {.axes = {0}}), test::has_values(std::vector(90000, 151.5), 1e-6)); });
  CHECK(report.bytes_requested < 4 * sizeof(float) * image.size());
}

TEST_CASE("a long sum along a strided axis does not stall") {
  ON_EVERY_PATH(ctx);
  CHECK_THAT(q::sum(q::full(ctx, {20'000'000, 2}, 1.F), {.axes = {0}}), test::has_values(std::vector{2e7, 2e7}));
}

TEST_CASE("a long sum does not drift, and repeats bit for bit") {
  ON_EVERY_PATH(ctx);
  static const auto values = test::random_generator(1).values<float>(1 << 24, 0, 1);
  static const double expected =
      std::accumulate(values.begin(), values.end(), 0.0, [](double sum, double v) { return sum + std::sqrt(v); });
  const auto x = q::upload(ctx, values);
  const auto sum = [&] { return q::transform_reduce(x, compute::sqrt<float>(), compute::plus<float>()).item(); };
  const float actual = sum();
  CHECK(std::abs(actual - expected) < 1e-6 * expected);
  CHECK(sum() == actual);
}

TEST_CASE("sums keep their error bound where one work-item adds many terms") {
  ON_EVERY_PATH(ctx);
  const auto tenths = q::full(ctx, {1}, 0.1F);
  const auto spread = [&](const q::dims& shape) { return q::view<float>(ctx, tenths.buffer(), shape, 0, {0, 0}); };
  const double expected = 200'000 * static_cast<double>(0.1F);
  const double bound = (128 + 18) * std::numeric_limits<float>::epsilon();
  const auto zeros = q::full(ctx, {64}, 0.F);
  CHECK_THAT(q::sum(spread({200'000, 1}) + zeros, {.axes = {0}}), test::has_values(std::vector(64, expected), bound));
  CHECK_THAT(q::sum(spread({64, 200'000}), {.axes = {1}}), test::has_values(std::vector(64, expected), bound));
  CHECK_THAT(q::lazy_sum(spread({3, 200'000}), 1), test::has_values(std::vector(3, expected), bound));
}

TEST_CASE("counts pass 2^32") {
  const auto& ctx = test::context();
  const auto ones = q::cast<std::uint8_t>(q::iota<i64>(ctx, (i64{1} << 32) + 5) >= 0);
  CHECK(q::sum(ones).item() == 4294967301U);
}

TEST_CASE("infinities survive a compensated sum") {
  ON_EVERY_PATH(ctx);
  std::vector values(300'000, 1.F);
  values[5] = test::inf;
  CHECK(q::sum(q::upload(ctx, values)).item() == test::inf);
  values[299'000] = -test::inf;
  CHECK(std::isnan(q::sum(q::upload(ctx, values), {.skip_nan = true}).item()));
}

TEST_CASE("reductions have NumPy's types") {
  const auto bytes = q::upload(test::context(), std::vector<std::uint8_t>{200, 100, 255});
  const auto shorts = q::cast<std::int16_t>(bytes);
  STATIC_REQUIRE(std::is_same_v<decltype(q::sum(bytes)), q::array<std::uint64_t>>);
  STATIC_REQUIRE(std::is_same_v<decltype(q::prod(shorts)), q::array<i64>>);
  STATIC_REQUIRE(std::is_same_v<decltype(q::mean(shorts)), q::array<float>>);
  STATIC_REQUIRE(std::is_same_v<decltype(q::max(shorts)), q::array<std::int16_t>>);
  CHECK(q::prod(shorts).item() == 5'100'000);
  CHECK_THAT(q::mean(q::full(test::context(), {4}, i64{1} << 62)), test::has_values(std::vector{0x1p62}, 1e-6));
}

TEST_CASE("empty axes give identities, or an error where there is none", "[quick]") {
  const auto x = q::empty<float>(test::context(), {3, 0});
  CHECK_THAT(q::sum(x, {.axes = {1}}), test::has_values(std::vector{0, 0, 0}));
  CHECK(q::prod(x).item() == 1);
  CHECK(std::isnan(q::mean(x).item()));
  CHECK(q::max(x, {.axes = {0}}).shape() == q::dims{0});
  CHECK(q::reduce(x, q::reducer(q::formula<int>("a, b", "a & b"), -1)).item() == -1);
  CHECK_THROWS_MATCHES(q::min(x, {.axes = {1}}), q::argument_error, test::has_message({"min", "(3, 0)", "empty"}));
  CHECK_THROWS_MATCHES(q::reduce(x, compute::max<float>()), q::argument_error, test::has_message({"reduce", "empty"}));
}

TEST_CASE("bad axes and outputs are refused") {
  const auto& ctx = test::context();
  const auto x = q::full(ctx, {2, 3}, 1);
  CHECK_THROWS_MATCHES(q::sum(x, {.axes = {2}}), q::argument_error, test::has_message({"sum", "axis 2", "(2, 3)"}));
  CHECK_THROWS_MATCHES(q::sum(x, {.axes = {1, -1}}), q::argument_error, test::has_message({"sum", "twice"}));
  CHECK_THROWS_MATCHES(q::max(x, {.axes = {0}, .out = q::empty<int>(ctx, {2})}), q::argument_error,
                       test::has_message({"max", "(2)", "(3)"}));
  CHECK_THROWS_MATCHES(q::sum(x, {.axes = {0}, .out = q::empty<int>(ctx, {3})}), q::argument_error,
                       test::has_message({"int32", "int64", "cast"}));
}

TEST_CASE("an output may be wider than the result, or overlap the input", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto x = q::upload(ctx, std::vector{1, 5, 3, 4, 2, 6, 9, 8, 7}, {3, 3});
  const auto wide = q::empty<i64>(ctx, {3});
  CHECK_THAT(q::min(x, {.axes = {1}, .out = wide}), test::has_values(std::vector{1, 2, 7}));
  CHECK_THAT(wide, test::has_values(std::vector{1, 2, 7}));
  q::min(x.transpose(), {.axes = {0}, .keep_dims = true, .out = x.slice(0, 1, 2)});
  CHECK_THAT(x, test::has_values(std::vector{1, 5, 3, 1, 2, 7, 9, 8, 7}));
}

TEST_CASE("reducers are formulas or Boost.Compute functions") {
  ON_EVERY_PATH(ctx);
  std::vector<int> values(5000, 0);
  values[17] = 4;
  values[4999] = 33;
  const auto x = q::upload(ctx, values, {2, 2500});
  CHECK_THAT(q::reduce(x, q::reducer(q::formula<int>("a, b", "a | b"), 0), {.axes = {1}}),
             test::has_values(std::vector{4, 33}));
  CHECK(q::reduce(x - 50, compute::max<int>()).item() == -17);
  using compute::lambda::_1;
  using compute::lambda::_2;
  const float step = 0x1.000002p0F;
  CHECK(q::reduce(q::full(ctx, {1}, 0.F), q::reducer((_1 + _2) - step, step)).item() == 0);
}

TEST_CASE("complex values sum and multiply") {
  ON_EVERY_PATH(ctx);
  using C = std::complex<float>;
  const auto x = q::upload(ctx, std::vector<C>{{1, 2}, {3, -1}, {test::nan, 0}, {0, 1}});
  CHECK(q::prod(x, {.skip_nan = true}).item() == C(-5, 5));
  CHECK_THAT(q::mean(x, {.skip_nan = true}), test::has_values(std::vector{C(4, 2) / 3.F}, 1e-6));
  CHECK(q::sum(q::full(ctx, {100'000}, C(1, -2))).item() == C(100'000, -200'000));
}

TEST_CASE("lazy sums nest and broadcast", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::random_generator random(3);
  const test::host_array<int> a{{5, 1, 20, 3}, random.values<int>(300, -9, 9)};
  const test::host_array<int> b{{4, 1, 3}, random.values<int>(12, -9, 9)};
  const auto inner = q::lazy_sum(test::make_scattered(ctx, a, random) * test::make_scattered(ctx, b, random), -1);
  std::vector<i64> expected(20);
  test::for_each_index({5, 4, 20}, [&](const q::dims& i) {
    i64 dot = 0;
    for (int k = 0; k < 3; ++k) dot += i64{a[{i[0], 0, i[2], k}]} * b[{i[1], 0, k}];
    expected[i[0] * 4 + i[1]] += dot * dot + 1;
  });
  CHECK_THAT(q::lazy_sum(inner * inner + 1, 2), test::has_values(expected));
}

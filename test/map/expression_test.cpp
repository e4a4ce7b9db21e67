#include <numeric>

#include "support.hpp"

using std::uint8_t;
using test::i64;
using test::upload_list;
using C = std::complex<float>;

namespace {

template <class T, class E>
constexpr bool holds(const E& /*expression*/) {
  return std::is_same_v<E, q::expression<T>>;
}

}  // namespace

TEST_CASE("types combine as the manual says") {
  const auto bytes = upload_list<uint8_t>({200});
  const auto words = upload_list<std::uint16_t>({65535});
  const auto floats = upload_list({1.F});
  CHECK(holds<int>(bytes + bytes));
  CHECK(holds<std::uint32_t>(words * words));
  CHECK(holds<i64>(bytes * i64{2}));
  CHECK(holds<float>(bytes * 0.5));
  CHECK(holds<float>(floats * 0.5));
  CHECK(holds<float>(floats + q::cast<i64>(bytes)));
  CHECK(holds<double>(floats + q::cast<double>(bytes) * 0.5F));
  CHECK(holds<C>(floats * std::complex<double>(0, 1)));
  CHECK(holds<std::complex<double>>(q::cast<C>(floats) * q::cast<double>(floats)));
  CHECK(holds<bool>(floats < bytes));
  CHECK(holds<uint8_t>(q::where(floats, bytes, bytes)));
  CHECK(holds<float>(q::sqrt(bytes)));
  CHECK(holds<float>(q::abs(q::cast<C>(floats))));
  CHECK((words * words + (bytes + bytes)).item() == 65535U * 65535U + 400U);
}

TEST_CASE("integer arithmetic is defined for every input", "[quick]") {
  constexpr int minimum = std::numeric_limits<int>::min();
  const auto a = upload_list({7, -7, 5, minimum, -8});
  const auto b = upload_list({2, 2, 0, -1, 40});
  CHECK_THAT(a / b, test::has_values(std::vector{3, -3, 0, minimum, 0}));
  CHECK_THAT(a % b, test::has_values(std::vector{1, -1, 0, 0, -8}));
  CHECK_THAT(a << b, test::has_values(std::vector{28, -28, 5, 0, 0}));
  CHECK_THAT(a >> b, test::has_values(std::vector{1, -2, 5, -1, -1}));
  CHECK_THAT(a - 1 > a, test::has_values(std::vector{0, 0, 0, 1, 0}));
}

TEST_CASE("casts truncate and saturate") {
  CHECK_THAT(q::cast<std::int8_t>(upload_list({1.9F, -1.9F, 1e9F, -test::inf, test::nan})),
             test::has_values(std::vector{1, -1, 127, -128, 0}));
  CHECK_THAT(q::cast<uint8_t>(upload_list({257, -1})), test::has_values(std::vector{1, 255}));
  CHECK_THAT(q::cast<int>(upload_list({C(2.5F, 9)})), test::has_values(std::vector{2}));
}

TEST_CASE("math functions are the standard library's") {
  const auto values = test::random_generator(1).values<float>(50, 0.05, 0.95);
  const auto x = q::upload(test::context(), values);
  const auto y = q::sin(x) + q::acos(x) * q::tanh(x) - q::log1p(x) / q::exp(x) + q::pow(x, 2.5) + q::atan2(x, 2) +
                 q::erf(x) + q::hypot(x, 3) + q::fma(x, x, 1) + q::floor(9 * x) + q::cbrt(x) + q::clamp(x, 0.3, 0.6) +
                 q::sign(-x) + q::sinpi(x) + q::fmod(x, 2) + q::rsqrt(x) + q::lgamma(x);
  std::vector<double> expected;
  for (const double v : values)
    expected.push_back(std::sin(v) + std::acos(v) * std::tanh(v) - std::log1p(v) / std::exp(v) + std::pow(v, 2.5) +
                       std::atan2(v, 2) + std::erf(v) + std::hypot(v, 3) + v * v + 1 + std::floor(9 * v) +
                       std::cbrt(v) + std::clamp(v, 0.3, 0.6) - 1 + std::sin(std::acos(-1.0) * v) + v +
                       1 / std::sqrt(v) + std::lgamma(v));
  CHECK_THAT(y, test::has_values(expected, 2e-6));
}

TEST_CASE("NaN and infinity are told apart, and spread as in NumPy") {
  const auto x = upload_list({-1.F, test::nan, test::inf, -0.F});
  CHECK_THAT(q::isnan(x) + 2 * q::isinf(x) + 4 * q::isfinite(x) + 8 * (q::signbit(x) && x == x) + 16 * !x,
             test::has_values(std::vector{12, 1, 2, 28}));
  CHECK_THAT(q::minimum(0, x), test::has_values(std::vector{-1.F, test::nan, 0.F, 0.F}));
  CHECK_THAT(q::fmax(x, 0), test::has_values(std::vector{0.F, 0.F, test::inf, 0.F}));
}

TEST_CASE("complex arithmetic is std::complex's") {
  auto values = test::random_generator(2).values<C>(40, -2, 2);
  values.insert(values.end(), {C(-4, 0), C(0, 3)});
  const auto z = q::upload(test::context(), values);
  std::vector<C> expected;
  for (const C v : values)
    expected.push_back(v * v / (v + C(3, 5)) + std::conj(v) * std::abs(v) - C(v.imag(), v.real()) + std::sqrt(v) +
                       std::exp(v) + std::log(v) + std::arg(v));
  CHECK_THAT(z * z / (z + C(3, 5)) + q::conj(z) * q::abs(z) - q::complex(q::imag(z), q::real(z)) + q::sqrt(z) +
                 q::exp(z) + q::log(z) + q::arg(z),
             test::has_values(expected, 1e-5, 1e-5));
  const auto huge = upload_list({C(1e30F, 1e30F)});
  CHECK_THAT(huge / huge, test::has_values(std::vector{C(1, 0)}, 1e-6));
}

TEST_CASE("shapes that don't broadcast are named") {
  const auto& ctx = test::context();
  const auto x = q::empty<int>(ctx, {2, 3});
  CHECK_THROWS_MATCHES(x * q::empty<int>(ctx, {2}), q::argument_error,
                       test::has_message({"multiply", "(2, 3)", "(2)"}));
  CHECK_THROWS_MATCHES(x.slice(0, 0, 1).assign(x), q::argument_error,
                       test::has_message({"assign", "(2, 3)", "(1, 3)"}));
  CHECK_THROWS_MATCHES(q::lazy_sum(x, 2), q::argument_error, test::has_message({"lazy_sum", "axis 2"}));
  CHECK((x + q::empty<int>(ctx, {0, 1, 1})).to_vector().empty());
}

TEST_CASE("an expression whose operand has changed is an error") {
  const auto x = upload_list({1, 2});
  const auto e = x + 1;
  x.assign(e);
  CHECK_THROWS_MATCHES(q::sum(e), q::argument_error, test::has_message({"sum", "written to"}));
  CHECK_THAT(x, test::has_values(std::vector{2, 3}));
}

TEST_CASE("assign widens, but doesn't narrow") {
  const auto x = upload_list<std::int16_t>({1, 2});
  CHECK_THROWS_MATCHES(x.assign(x + x), q::argument_error, test::has_message({"int16", "int32", "cast"}));
  CHECK_THROWS_MATCHES(x.assign(70000), q::argument_error, test::has_message({"narrow"}));
  CHECK_THROWS_MATCHES(x.assign(0.5), q::argument_error, test::has_message({"narrow"}));
  CHECK_THAT(x, test::has_values(std::vector{1, 2}));
  x.assign(-7);
  const auto wide = q::empty<float>(test::context(), {2, 2});
  wide.assign(x);
  CHECK_THAT(wide, test::has_values(std::vector(4, -7)));
}

TEST_CASE("an output may overlap its input, but not itself", "[quick]") {
  ON_EVERY_PATH(ctx);
  std::vector<int> values(3000);
  std::iota(values.begin(), values.end(), 0);
  const auto x = q::upload(ctx, values);
  x.slice(0, 1, {}).assign(x.slice(0, 0, -1));
  x.assign(x + x);
  std::ranges::transform(values, values.begin(), [](int i) { return 2 * std::max(i - 1, 0); });
  CHECK_THAT(x, test::has_values(values));
  CHECK_THROWS_MATCHES(q::view<int>(ctx, x.buffer(), {4, 4}, 0, {2, 1}).assign(1), q::argument_error,
                       test::has_message({"overlaps itself"}));
}

TEST_CASE("a subexpression used twice is computed once") {
  const auto& ctx = test::context();
  q::expression<std::uint64_t> e = upload_list<std::uint64_t>({1, 3});
  for (int i = 0; i < 60; ++i) e = e + e;
  const auto report = ctx.profile([&] { CHECK_THAT(e, test::has_values(std::vector{1UL << 60, 3UL << 60})); });
  CHECK(report.commands.size() == 2);
}

TEST_CASE("an expression of thousands of terms is split, and holds few temporaries") {
  const q::context ctx;
  constexpr int terms = 5000;
  const auto table = q::evaluate(q::iota<int>(ctx, terms + 999));
  q::expression<int> e = table.slice(0, 0, 1000);
  for (int i = 1; i < terms; ++i) e = e + table.slice(0, i, i + 1000);
  std::vector<int> expected(1000);
  for (int i = 0; i < 1000; ++i) expected[i] = terms * i + terms * (terms - 1) / 2;
  const auto report = ctx.profile([&] { CHECK_THAT(e, test::has_values(expected)); });
  CHECK(report.buffers_created <= 3);
  CHECK(report.compilations.size() <= 8);
}

TEST_CASE("a split expression keeps its shared parts and lazy sums") {
  const q::context ctx;
  ctx.tune("limit.steps", 8);
  const auto x = q::upload(ctx, std::vector<i64>{1, 2, 3, 4, 5, 6}, {2, 3});
  q::expression<i64> a = x;
  q::expression<i64> b = x;
  for (int i = 0; i < 10; ++i) a = std::exchange(b, a + b);
  CHECK_THAT(q::lazy_sum(b - a, 1) + 1, test::has_values(std::vector{55 * 6 + 1, 55 * 15 + 1}));
}

TEST_CASE("a very deep expression is destroyed without recursion") {
  const auto x = upload_list({1});
  q::expression<int> e = x;
  for (int i = 0; i < 300'000; ++i) e = e + e;
  CHECK(e.shape() == q::dims{1});
}

#include <numeric>

#include "support.hpp"

using test::has_message;
using test::has_values;
using test::i64;
using test::inf;
using test::upload_list;

namespace {

// Applies `function` to each row or column of a matrix, in long double.
template <class T, class Function>
std::vector<long double> map_lines(const std::vector<T>& values, const q::dims& shape, int axis, Function function) {
  std::vector<long double> results;
  for (i64 line = 0; line < shape[1 - axis]; ++line) {
    std::vector<long double> terms;
    for (i64 i = 0; i < shape[axis]; ++i)
      terms.push_back(values[axis == 0 ? i * shape[1] + line : line * shape[1] + i]);
    results.push_back(function(terms));
  }
  return results;
}

long double compute_variance(const std::vector<long double>& terms) {
  const long double mean = std::reduce(terms.begin(), terms.end()) / static_cast<long double>(terms.size());
  long double squares = 0;
  for (const long double term : terms) squares += (term - mean) * (term - mean);
  return squares / static_cast<long double>(terms.size());
}

long double compute_logsumexp(const std::vector<long double>& terms) {
  long double sum = 0;
  for (const long double term : terms) sum += std::exp(term);
  return std::log(sum);
}

}  // namespace

TEST_CASE("var is as accurate as two passes, whatever the mean") {
  ON_EVERY_PATH(ctx);
  const auto [shape, axis] = GENERATE(std::pair(q::dims{2, 300'001}, 1), std::pair(q::dims{20'000, 3}, 0),
                                      std::pair(q::dims{500, 5}, 1), std::pair(q::dims{300, 1100}, 0));
  CAPTURE(shape[0]);
  std::vector<float> values = test::random_generator(1).values<float>(test::count_elements(shape), 1e6 - 1, 1e6 + 1);
  values[0] = 1e6 + 300;  // an outlier as a pivot
  CHECK_THAT(q::var(q::upload(ctx, values, shape), {axis}),
             has_values(map_lines(values, shape, axis, compute_variance), 3e-6));
}

TEST_CASE("var and stddev have NumPy's options and types", "[quick]") {
  const auto x = upload_list<float>({1, 2, test::nan, 6, test::nan, test::nan}).reshape({3, 2});
  CHECK_THAT(q::var(x, {.axes = {1}, .ddof = 1}), has_values(std::vector<float>{0.5, test::nan, test::nan}));
  CHECK_THAT(q::var(x, {.axes = {1}, .skip_nan = true}), has_values(std::vector<float>{0.25, 0, test::nan}));
  CHECK_THAT(q::stddev(x, {.axes = {0}, .skip_nan = true, .ddof = 1}),
             has_values(std::vector{test::nan, std::sqrt(8.F)}, 1e-6));
  CHECK(q::var(x.slice(0, 0, 1), {.ddof = 2}).item() == inf);
  CHECK(std::isnan(q::var(x.slice(0, 0, 0)).item()));
  CHECK(std::isnan(q::var(upload_list<float>({1, inf})).item()));
  CHECK(q::var(upload_list<int>({2'000'000'001, 2'000'000'003})).item() == 1);
  CHECK(q::var(upload_list<std::uint8_t>({0, 255}).reshape({1, 2}), {0, 1}).item() == 127.5F * 127.5F);
  CHECK(q::var(upload_list<std::complex<float>>({{1, 2}, {3, 6}})).item() == 5);
  CHECK_THROWS_MATCHES(q::sum(x, {.ddof = 1}), q::argument_error, has_message({"sum: ddof = 1"}));
  if (!test::has_double()) return;
  const auto wide = q::empty<double>(test::context(), {});
  q::stddev(upload_list<float>({0, 1, 1}), {.out = wide});
  CHECK_THAT(wide, has_values(std::vector{std::sqrt(2.0) / 3}, 1e-14));
}

TEST_CASE("logsumexp and softmax do not overflow") {
  ON_EVERY_PATH(ctx);
  const q::dims shape{40, 130};
  const int axis = GENERATE(0, 1);
  const std::vector<float> values = test::random_generator(2).values<float>(test::count_elements(shape), 990, 1000);
  const auto x = q::upload(ctx, values, shape);
  const std::vector<long double> logarithms = map_lines(values, shape, axis, compute_logsumexp);
  CHECK_THAT(q::logsumexp(x, {axis}), has_values(logarithms, 1e-6));
  std::vector<long double> expected;
  for (i64 i = 0; i < std::ssize(values); ++i)
    expected.push_back(std::exp(values[i] - logarithms[axis == 0 ? i % shape[1] : i / shape[1]]));
  CHECK_THAT(q::softmax(x, {axis}), has_values(expected, 1e-5));
}

TEST_CASE("logsumexp and softmax have SciPy's special values") {
  const auto x = upload_list<float>({-inf, -inf, inf, 0, test::nan, 0, -inf, 0}).reshape({4, 2});
  CHECK_THAT(q::logsumexp(x, {1}), has_values(std::vector<float>{-inf, inf, test::nan, 0}));
  CHECK(q::logsumexp(x.slice(0, 2, 3), {.skip_nan = true}).item() == 0);
  CHECK(q::logsumexp(x.slice(0, 0, 0)).item() == -inf);
  CHECK_THAT(q::softmax(x, {1}).slice(0, 2, 4), has_values(std::vector<float>{test::nan, test::nan, 0, 1}));
  CHECK_THAT(q::softmax(upload_list<int>({3, 3})), has_values(std::vector{0.5, 0.5}));
  CHECK_THROWS_MATCHES(q::softmax(x, {.keep_dims = true}), q::argument_error, has_message({"softmax: keep_dims"}));

  const auto in_place = q::full(test::context(), {2, 32}, 7.F);
  q::softmax(in_place, {.axes = {1}, .out = in_place});
  CHECK_THAT(in_place, has_values(std::vector(64, 1 / 32.0)));
}

TEST_CASE("any and all test for non-zero values", "[quick]") {
  const auto x = upload_list<float>({0, -0.F, 0, test::nan, 2, test::nan}).reshape({3, 2});
  CHECK_THAT(q::any(x, {1}), has_values(std::vector{0, 1, 1}));
  CHECK_THAT(q::any(x, {.axes = {1}, .skip_nan = true}), has_values(std::vector{0, 0, 1}));
  CHECK_THAT(q::all(x, {1}), has_values(std::vector{0, 0, 1}));
  CHECK(q::all(x.slice(0, 0, 0)).item());
  CHECK_FALSE(q::any(x.slice(0, 0, 0)).item());
}

#include <numeric>

#include "support.hpp"

using test::has_message;
using test::has_values;
using test::i64;
using test::inf;
using test::upload_list;

namespace {

// A third of them are one label, and some labels never occur.
std::vector<int> draw_labels(test::random_generator& random, i64 count, i64 label_count) {
  std::vector<int> labels = random.values<int>(count, 0, static_cast<double>(label_count));
  for (int& label : labels)
    if (random.is_drawn(0.3) || label % 7 == 3) label = static_cast<int>(label_count - 1);
  return labels;
}

template <class Total, class T, class Combine>
std::vector<Total> reduce_on_host(const std::vector<T>& values, const std::vector<int>& labels, i64 label_count,
                                  Total initial, Combine combine) {
  const i64 column_count = std::ssize(values) / std::ssize(labels);
  std::vector<Total> totals(label_count * column_count, initial);
  for (i64 i = 0; i < std::ssize(values); ++i) {
    Total& total = totals[labels[i / column_count] * column_count + i % column_count];
    total = combine(total, static_cast<Total>(values[i]));
  }
  return totals;
}

}  // namespace

TEST_CASE("counts and sums by label, from a few labels to more than a table holds") {
  ON_EVERY_PATH(ctx);
  const auto [label_count, column_count] = GENERATE(std::pair(2, 1), std::pair(300, 3), std::pair(300'000, 1));
  CAPTURE(label_count);
  test::random_generator random(label_count);
  const i64 count = 30'001;
  const std::vector<int> labels = draw_labels(random, count, label_count);
  std::vector<float> values = random.values<float>(count * column_count, 0, 2);
  // Each label has a scale of its own.
  for (i64 i = 0; i < std::ssize(values); ++i)
    values[i] =
        std::ldexp(labels[i / column_count] % 2 == 0 ? values[i] : -values[i], labels[i / column_count] % 200 - 100);
  const auto x = q::upload(ctx, values, {count, column_count});
  const auto y = q::upload(ctx, labels);

  CHECK_THAT(q::bincount(y, label_count),
             has_values(reduce_on_host(std::vector(count, 1), labels, label_count, i64{0}, std::plus{})));
  const auto sums = q::sum_by_label(x, y, label_count);
  CHECK(sums.shape() == q::dims{label_count, column_count});
  CHECK_THAT(sums, has_values(reduce_on_host(values, labels, label_count, 0.0, std::plus{}), 3e-7));
  // Atomics come in any order, which must change no bit.
  if (path_ == test::path::cpu) return;
  const auto reversed = q::sum_by_label(q::upload(ctx, std::vector(values.rbegin(), values.rend()), x.shape()),
                                        q::upload(ctx, std::vector(labels.rbegin(), labels.rend())), label_count);
  CHECK_THAT(reversed.slice(1, {}, {}, -1), has_values(sums.to_vector()));
}

TEMPLATE_TEST_CASE("extremes and sums by label of random views", "[quick]", std::int8_t, std::uint64_t, double) {
  if (std::same_as<TestType, double> && !test::has_double()) return;
  const q::context& ctx = test::context(GENERATE(test::path::cpu, test::path::gpu));
  using limits = std::numeric_limits<TestType>;
  test::random_generator random(sizeof(TestType) + limits::is_signed);
  const double bound = limits::is_integer ? 0.99 * static_cast<double>(limits::max()) : 1e200;
  test::host_array<TestType> host{{31, 20, 2}, random.values<TestType>(1240, limits::is_signed ? -bound : 0, bound)};
  host.values[2] = host.values[0] + 1;
  std::vector<int> labels = draw_labels(random, 620, 40);
  labels[1] = labels[0] = 10;
  const auto x = test::make_scattered(ctx, host, random);
  const auto y = q::upload(ctx, labels, {31, 20});

  const auto keep_less = [](TestType a, TestType b) { return a < b ? a : b; };
  const auto keep_greater = [](TestType a, TestType b) { return a > b ? a : b; };
  CHECK_THAT(q::min_by_label(x, y, 40),
             has_values(reduce_on_host(host.values, labels, 40,
                                       limits::is_integer ? limits::max() : limits::quiet_NaN(), keep_less)));
  CHECK_THAT(q::max_by_label(x, y, 40),
             has_values(reduce_on_host(host.values, labels, 40,
                                       limits::is_integer ? limits::min() : limits::quiet_NaN(), keep_greater)));
  using total = std::conditional_t<limits::is_integer, typename decltype(q::sum(x))::value_type, long double>;
  CHECK_THAT(q::sum_by_label(x, y, 40), has_values(reduce_on_host(host.values, labels, 40, total{0}, std::plus{}), 0,
                                                   limits::is_integer ? 0 : 1e187));
}

TEST_CASE("a special value affects only its own label", "[quick]") {
  const q::context& ctx = test::context(GENERATE(test::path::cpu, test::path::gpu));
  const auto labels = q::upload(ctx, std::vector{0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 5});
  const auto x =
      q::upload(ctx, std::vector{test::nan, 1.F, inf, 1.F, -inf, 1.F, inf, -inf, 3e38F, 3e38F, 1e5F, 0.25F, -1e5F});
  CHECK_THAT(q::sum_by_label(x, labels, 7), has_values(std::vector{test::nan, inf, -inf, test::nan, inf, 0.25F, 0.F}));
  CHECK_THAT(q::min_by_label(x, labels, 7),
             has_values(std::vector{test::nan, 1.F, -inf, -inf, 3e38F, -1e5F, test::nan}));
  CHECK_THAT(q::max_by_label(x > 2, labels, 7), has_values(std::vector{0, 1, 0, 1, 1, 1, 0}));
  CHECK_THAT(q::min_by_label(x > 2, labels, 7), has_values(std::vector{0, 0, 0, 0, 1, 0, 1}));
}

TEST_CASE("means by label, of complex values too") {
  const auto labels = upload_list({2, 0, 2});
  const auto x = upload_list({1, 2, 3, 4, 6, 8}).reshape({3, 2});
  CHECK_THAT(q::mean_by_label(x, labels, 3), has_values(std::vector{3.F, 4.F, test::nan, test::nan, 3.5F, 5.F}));
  using complex = std::complex<float>;
  const auto z = upload_list<complex>({{1, 2}, {3, 4}, {5, -8}});
  CHECK_THAT(q::sum_by_label(z, labels, 3), has_values(std::vector<complex>{{3, 4}, {0, 0}, {6, -6}}));
  CHECK_THAT(q::bincount(labels.slice(0, 0, 0), 2), has_values(std::vector{0, 0}));
}

TEST_CASE("bad labels and shapes are errors", "[quick]") {
  const q::context& ctx = test::context(GENERATE(test::path::cpu, test::path::gpu));
  for (const i64 label : {i64{-1}, i64{3}, i64{1} << 32})
    CHECK_THROWS_MATCHES(q::bincount(q::upload(ctx, std::vector{i64{0}, label}), 3).to_vector(), q::range_error,
                         has_message({"bincount", "a label is " + std::to_string(label), "label_count = 3"}));
  const auto labels = q::upload(ctx, std::vector{0, 1});
  CHECK_THROWS_MATCHES(q::bincount(labels, -1), q::argument_error, has_message({"label_count = -1"}));
  CHECK_THROWS_MATCHES(q::sum_by_label(q::full(ctx, {3, 2}, 1.F), labels, 2), q::argument_error,
                       has_message({"sum_by_label", "leading axes"}));
  CHECK_THROWS_MATCHES(q::histogram(labels, 0, 0, 1), q::argument_error, has_message({"bin_count = 0"}));
  CHECK_THROWS_MATCHES(q::histogram(labels, 4, 2, 1), q::argument_error, has_message({"low = 2", "high = 1"}));
  CHECK_THROWS_AS(q::histogram(labels, 4, 0, inf), q::argument_error);
}

TEMPLATE_TEST_CASE("a histogram compares with its edges exactly", "", float, std::int8_t, i64) {
  const auto [bin_count, low, high] =
      GENERATE(std::tuple(10, 0.1, 1.1), std::tuple(7, -100.0, 100.5), std::tuple(1000, 100.0, 100.0001),
               std::tuple(3, -1e300, 1e300), std::tuple(2, 1e100, 1e101), std::tuple(5, 0x1p60, 0x1p60 + 5120));
  CAPTURE(bin_count, low, high);
  std::vector<long double> edges;
  for (int bin = 0; bin < bin_count; ++bin) edges.push_back(bin * ((high - low) / bin_count) + low);
  std::vector<TestType> values = test::random_generator(1).values<TestType>(20'000, -120, 120);
  for (std::size_t i = 0; i <= edges.size(); ++i) {
    const long double edge = i < edges.size() ? edges[i] : high;
    if (std::abs(edge) + 1 >= std::numeric_limits<TestType>::max()) continue;
    const auto value = static_cast<TestType>(edge);
    if constexpr (std::integral<TestType>)
      values.insert(values.end(), {TestType(value - 1), value, TestType(value + 1)});
    else
      values.insert(values.end(), {std::nextafter(value, -inf), value, std::nextafter(value, inf), test::nan, inf});
  }
  std::vector<i64> expected(bin_count);
  for (const long double value : values)
    if (value >= low && value <= high) ++expected[std::ranges::upper_bound(edges, value) - edges.begin() - 1];
  CHECK_THAT(q::histogram(q::upload(test::context(), values), bin_count, low, high), has_values(expected));
}

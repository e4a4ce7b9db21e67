#include <numeric>

#include "support.hpp"

using test::has_message;
using test::has_values;
using test::i64;
using test::upload_list;

namespace {

template <class Total, class T>
std::vector<Total> sum_prefixes(const test::host_array<T>& host, std::size_t axis) {
  std::vector<Total> sums(host.values.begin(), host.values.end());
  i64 stride = 1;
  for (std::size_t inner = axis + 1; inner < host.shape.size(); ++inner) stride *= host.shape[inner];
  for (i64 i = 0; i < std::ssize(sums); ++i)
    if (i / stride % host.shape[axis] > 0) sums[i] += sums[i - stride];
  return sums;
}

}  // namespace

TEST_CASE("cumsum of random views along any axis", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 8, [&](int, test::random_generator& random) {
    const q::dims shape = random.shape(random.between(1, 3), 60'000);
    const i64 axis = random.between(0, std::ssize(shape) - 1);
    const test::host_array<std::int16_t> host{shape,
                                              random.values<std::int16_t>(test::count_elements(shape), -3e4, 3e4)};
    CHECK_THAT(q::cumsum(test::make_scattered(ctx, host, random), {.axis = axis}),
               has_values(sum_prefixes<i64>(host, axis)));
  });
}

TEST_CASE("each prefix of a long line keeps a sum's error bound") {
  ON_EVERY_PATH(ctx);
  const auto [shape, axis] = GENERATE(std::pair(q::dims{1, 300'001}, 1), std::pair(q::dims{40'000, 8}, 0));
  const test::host_array<float> host{shape, std::vector(test::count_elements(shape), 0.1F)};
  std::vector<float> sums;
  const auto commands = test::list_commands(
      ctx, [&, axis = axis] { sums = q::cumsum(q::upload(ctx, host.values, host.shape), {.axis = axis}).to_vector(); });
  CHECK_THAT(sums, has_values(sum_prefixes<long double>(host, axis), 2e-6));
  if (path_ != test::path::cpu) CHECK(std::ranges::count(commands, axis == 1 ? "scan_rows" : "scan_columns") >= 3);
}

TEST_CASE("a scan keeps the order of a function that is not commutative") {
  ON_EVERY_PATH(ctx);
  const auto [shape, axis] = GENERATE(std::pair(q::dims{1, 100'003}, 1), std::pair(q::dims{5000, 3}, 0));
  test::random_generator random(2);
  std::vector<int> values(test::count_elements(shape));
  for (int& value : values) value = random.is_drawn(0.002) ? static_cast<int>(random.between(1, 1000)) : 0;
  std::vector<int> expected = values;
  for (i64 stride = axis == 0 ? shape[1] : 1, i = stride; i < std::ssize(values); ++i)
    if (values[i] == 0) expected[i] = expected[i - stride];
  const q::formula<int> fill_forwards("a, b", "b != 0 ? b : a");
  CHECK_THAT(q::inclusive_scan(q::upload(ctx, values, shape), fill_forwards, {.axis = axis}), has_values(expected));
}

TEST_CASE("scans follow NumPy in shapes, types and special values") {
  const auto x = upload_list({1, 2, 3, 4, 5, 6}).reshape({2, 3});
  const q::array<i64> flat = q::cumsum(x.transpose());
  CHECK(flat.shape() == q::dims{6});
  CHECK(flat.to_vector() == std::vector<i64>{1, 5, 7, 12, 15, 21});
  CHECK(q::cumsum(x > 2, {.axis = -1}).to_vector() == std::vector<i64>{0, 0, 1, 1, 2, 3});
  CHECK(q::cumsum(x.slice(1, 0, 0), {.axis = 1}).shape() == q::dims{2, 0});
  CHECK(q::cumsum(q::sum(x)).to_vector() == std::vector<i64>{21});
  CHECK_THAT(q::cumsum(upload_list({1.F, test::inf, 2.F, -test::inf, 3.F})),
             has_values(std::vector{1.F, test::inf, test::inf, test::nan, test::nan}));
  CHECK(q::inclusive_scan(x, q::reducer(q::formula<int>("a, b", "a * b"), 1), {.axis = 0}).to_vector() ==
        std::vector{1, 2, 3, 4, 10, 18});
  CHECK_THROWS_MATCHES(q::cumsum(x, {.axis = 2}), q::argument_error, has_message({"cumsum", "axis 2"}));

  const auto y = upload_list({1.F, 2.F, 3.F});
  q::cumsum(y.slice(0, {}, {}, -1), {.out = y});
  CHECK(y.to_vector() == std::vector{3.F, 5.F, 6.F});
}

TEST_CASE("argwhere and extract list the selected elements in row-major order", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 4, [&](int, test::random_generator& random) {
    const q::dims shape = random.shape(random.between(1, 3), 50'000);
    const test::host_array<float> host{shape, random.values<float>(test::count_elements(shape), 0, 1)};
    const float threshold = random.pick({0.01F, 0.5F, 2.F});
    std::vector<i64> indices;
    std::vector<float> values;
    test::for_each_index(shape, [&](const q::dims& index) {
      if (host[index] >= threshold) return;
      indices.insert(indices.end(), index.begin(), index.end());
      values.push_back(2 * host[index]);
    });
    const auto x = test::make_scattered(ctx, host, random);
    const auto found = q::argwhere(x < threshold);
    CHECK(found.shape() == q::dims{values.size(), shape.size()});
    CHECK_THAT(found, has_values(indices));
    CHECK_THAT(ctx.fuse([&] { return q::extract(x < threshold, q::evaluate(2 * x)); }), has_values(values));
  });
}

TEST_CASE("argwhere and extract follow NumPy at the edges") {
  const auto x = upload_list({0.F, test::nan, -0.F, 3.F});
  CHECK(q::argwhere(x).to_vector() == std::vector<i64>{1, 3});
  CHECK(q::argwhere(x.reshape({2, 2}) > 5).shape() == q::dims{0, 2});
  CHECK(q::argwhere(x.slice(0, 0, 0)).shape() == q::dims{0, 1});
  CHECK(q::argwhere(q::sum(x)).shape() == q::dims{1, 0});
  CHECK(q::extract(x, upload_list<std::uint8_t>({1, 2, 3, 4}).reshape({2, 2})).to_vector() ==
        std::vector<std::uint8_t>{2, 4});
  CHECK_THROWS_MATCHES(q::extract(x, x.slice(0, 1, {})), q::argument_error, has_message({"extract", "equally many"}));
  const auto looked_up = q::map(q::formula<float>("i, t", "t(i)"), upload_list({0, 9}), q::whole(x));
  CHECK_THROWS_AS(q::argwhere(looked_up), q::range_error);
}

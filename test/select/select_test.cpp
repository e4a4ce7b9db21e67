#include <numeric>

#include "support.hpp"

using test::has_message;
using test::has_values;
using test::i64;
using test::upload_list;

namespace {

// Compares with a stable sort of each line of a matrix.
template <class T>
void check_selection(const q::array<T>& x, const test::host_array<T>& host, i64 k, int axis, bool is_maximum) {
  const q::dims shape = axis == 0 ? q::dims{k, host.shape[1]} : q::dims{host.shape[0], k};
  std::vector<T> values(test::count_elements(shape));
  std::vector<i64> indices(values.size());
  for (i64 line = 0; line < shape[1 - axis]; ++line) {
    const auto get_value = [&](i64 i) {
      return host.values[axis == 0 ? i * host.shape[1] + line : line * host.shape[1] + i];
    };
    std::vector<i64> order(host.shape[axis]);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(
        order, [&](T a, T b) { return is_maximum ? a > b : a < b; }, get_value);
    for (i64 rank = 0; rank < k; ++rank) {
      const i64 position = axis == 0 ? rank * shape[1] + line : line * k + rank;
      indices[position] = order[rank];
      values[position] = get_value(order[rank]);
    }
  }
  const auto actual = is_maximum ? q::select_max_k(x, k, {.axis = axis}) : q::select_min_k(x, k, {.axis = axis});
  CHECK(actual.values.shape() == shape);
  CHECK_THAT(actual.values, has_values(values));
  CHECK_THAT(actual.indices, has_values(indices));
}

}  // namespace

TEST_CASE("top-k of random views with many ties") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 6, [&](int seed, test::random_generator& random) {
    const int axis = static_cast<int>(random.between(0, 1));
    q::dims shape = {random.between(1, 9), random.between(1, 9)};
    shape[axis] = random.between(1, random.pick({100, 3000, 20'000}));
    const i64 k = random.between(1, std::min(shape[axis], random.pick<i64>({8, 64, 5000})));
    CAPTURE(shape[0], shape[1], axis, k);
    const test::host_array<std::int16_t> host{shape,
                                              random.values<std::int16_t>(test::count_elements(shape), -300, 300)};
    check_selection(test::make_scattered(ctx, host, random), host, k, axis, seed % 2 == 0);
  });
}

TEST_CASE("top-k of one long line, in any order and for any k") {
  ON_EVERY_PATH(ctx);
  const auto [length, k, is_sorted] = GENERATE(std::tuple(200'000, 16, false), std::tuple(20'000, 16, true),
                                               std::tuple(20'000, 20'000, false), std::tuple(360'000, 4200, false));
  CAPTURE(length, k);
  test::host_array<float> host{{1, length}, test::random_generator(k).values<float>(length, -1, 1)};
  if (is_sorted) std::ranges::sort(host.values);
  check_selection(q::upload(ctx, host.values, host.shape), host, k, 1, true);
}

TEST_CASE("top-k of 64-bit values", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::host_array<i64> host{{3, 500}, test::random_generator(3).values<i64>(1500, -9e18, 9e18)};
  std::fill_n(host.values.begin(), 495, std::numeric_limits<i64>::max());
  check_selection(q::upload(ctx, host.values, host.shape), host, 10, 1, false);
}

TEST_CASE("top-k has argmin's ties and NaN", "[quick]") {
  const auto x = upload_list({2.F, 0.F, test::nan, -0.F, test::inf, 0.F});
  const auto [values, indices] = q::select_min_k(x.reshape({2, 3}), 4);
  CHECK(indices.to_vector() == std::vector<i64>{2, 1, 3, 5});
  CHECK_THAT(values, has_values(std::vector{test::nan, 0.F, 0.F, 0.F}));
  CHECK_THAT(q::signbit(values.slice(0, 1, {})), has_values(std::vector{0, 1, 0}));

  const auto skipped = q::select_max_k(x, 6, {.skip_nan = true});
  CHECK(skipped.indices.to_vector() == std::vector<i64>{4, 0, 1, 3, 5, -1});
  CHECK_THAT(skipped.values, has_values(std::vector{test::inf, 2.F, 0.F, 0.F, 0.F, test::nan}));
  CHECK(q::select_min_k(x, 0).values.shape() == q::dims{0});
  CHECK_THROWS_MATCHES(q::select_min_k(x, 7), q::argument_error, has_message({"select_min_k", "k = 7", "6"}));
  CHECK_THROWS_MATCHES(q::select_max_k(x, 1, {.keep_dims = true}), q::argument_error, has_message({"keep_dims"}));
}

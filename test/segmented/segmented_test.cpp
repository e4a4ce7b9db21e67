#include <numeric>

#include "reduce/reference.hpp"

using test::i64;

namespace {

// Runs of empty, short and long segments, which need not start at 0 or reach the end.
std::vector<i64> make_random_offsets(i64 count, test::random_generator& random) {
  std::vector<i64> offsets{random.pick<i64>({0, 0, random.between(0, count / 4)})};
  const i64 end = random.pick({count, count, count - count / 5});
  while (offsets.back() < end) {
    const i64 longest = random.pick<i64>({0, 1, 8, 64, 2000, count});
    for (i64 n = random.between(1, longest > 64 ? 3 : 900); n > 0 && offsets.back() < end; --n)
      offsets.push_back(std::min(end, offsets.back() + random.between(0, longest)));
  }
  offsets.resize(offsets.size() + random.pick({0, 1, 2000}), end);
  return offsets;
}

template <class T, class Offset>
void check_random_segments(const q::context& ctx, test::random_generator& random, bool is_maximum) {
  const test::host_array<T> host = [&] {
    const i64 count = random.pick<i64>({random.between(0, 50), random.between(50, 5000), 40000});
    return test::host_array<T>{{count}, test::make_tied_values<T>(count, random)};
  }();
  const auto offsets = make_random_offsets(host.shape[0], random);
  test::extremes<T> expected(std::ssize(offsets) - 1, is_maximum, is_maximum);
  for (i64 s = 0; s + 1 < std::ssize(offsets); ++s)
    for (i64 i = offsets[s]; i < offsets[s + 1]; ++i) expected.add(s, i - offsets[s], host.values[i]);

  const auto x = is_maximum ? test::make_scattered(ctx, host, random) : q::upload(ctx, host.values);
  const auto cuts = q::upload(ctx, std::vector<Offset>(offsets.begin(), offsets.end()));
  CAPTURE(sizeof(T), host.shape, x.strides(), x.offset(), offsets.size());
  expected.check(is_maximum ? q::segmented_argmax(x, cuts, {.skip_nan = true}) : q::segmented_argmin(x, cuts));
}

}  // namespace

TEST_CASE("random segmentations with many ties agree with the host", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 20, [&](int seed, test::random_generator& random) {
    check_random_segments<float, int>(ctx, random, false);
    if (seed % 10 == 1) check_random_segments<float, int>(ctx, random, true);
    if (seed % 10 == 2) check_random_segments<std::int8_t, std::uint64_t>(ctx, random, false);
    if (seed % 5 == 4) check_random_segments<std::uint16_t, int>(ctx, random, seed % 10 == 4);
    if (seed % 20 == 13) check_random_segments<i64, i64>(ctx, random, true);
  });
}

TEST_CASE("segments sum and reduce") {
  ON_EVERY_PATH(ctx);
  test::random_generator random(5);
  const auto values = random.values<std::int16_t>(200'000, -30000, 30000);
  const auto offsets = make_random_offsets(std::ssize(values), random);
  std::vector<i64> sums;
  std::vector<int> bits;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    sums.push_back(std::accumulate(values.begin() + offsets[s], values.begin() + offsets[s + 1], i64{0}));
    bits.push_back(
        std::accumulate(values.begin() + offsets[s], values.begin() + offsets[s + 1], 0, std::bit_xor<int>()));
  }
  const auto x = q::upload(ctx, values);
  const auto cuts = q::upload(ctx, offsets);
  CHECK_THAT(q::segmented_sum(x, cuts), test::has_values(sums));
  CHECK_THAT(q::segmented_reduce(x, cuts, q::reducer(q::formula<int>("a, b", "a ^ b"), 0)), test::has_values(bits));
}

TEST_CASE("a segment's sum of small integers may pass 32 bits") {
  ON_EVERY_PATH(ctx);
  const auto cuts = q::upload(ctx, std::vector{0, 5, 20'000'005});
  CHECK_THAT(q::segmented_sum(q::full(ctx, {20'000'005}, std::uint8_t{255}), cuts),
             test::has_values(std::vector<i64>{1275, 5'100'000'000}));
  CHECK_THAT(q::segmented_sum(q::full(ctx, {20'000'005}, std::uint16_t{65535}), cuts),
             test::has_values(std::vector<i64>{327'675, 1'310'700'000'000}));
}

TEST_CASE("a long segment's sum does not drift") {
  ON_EVERY_PATH(ctx);
  const auto sums = q::segmented_sum(q::full(ctx, {10'000'003}, 0.1F), q::upload(ctx, std::vector{0, 3, 10'000'003}));
  CHECK_THAT(sums, test::has_values(std::vector{3.0 * 0.1F, 1e7 * 0.1F}, 1e-6));
}

TEST_CASE("bad offsets read nothing out of bounds, and the first is named", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto x = q::upload(ctx, std::vector(100, 1.F));
  const auto result = [&](const std::vector<int>& offsets) {
    return q::segmented_argmin(x, q::upload(ctx, offsets)).indices;
  };
  CHECK_THROWS_MATCHES(result({0, 50, 40, 30}).to_vector(), q::range_error,
                       test::has_message({"segmented_argmin", "offsets[2] is 40", "less than"}));
  CHECK_THROWS_MATCHES(result({-1, 50}).to_vector(), q::range_error,
                       test::has_message({"offsets[0] is -1", "negative"}));
  CHECK_THROWS_MATCHES(result({0, 10, 2'000'000'000, 5}).to_vector(), q::range_error,
                       test::has_message({"offsets[2] is 2000000000", "100 values"}));
  std::vector many(9000, 7);
  many[8000] = many[5000] = 3;
  CHECK_THROWS_MATCHES(result(many).to_vector(), q::range_error, test::has_message({"offsets[5000] is 3"}));
  CHECK_THROWS_MATCHES(result({101}).to_vector(), q::range_error, test::has_message({"offsets[0] is 101"}));
  CHECK_THAT(result({0, 0, 100}), test::has_values(std::vector{-1, 0}));
  CHECK(result({4}).to_vector().empty());
}

TEST_CASE("segments need one axis, and at least one offset") {
  const auto& ctx = test::context();
  const auto offsets = q::upload(ctx, std::vector{0, 1});
  CHECK_THROWS_MATCHES(q::segmented_sum(q::empty<int>(ctx, {2, 2}), offsets), q::argument_error,
                       test::has_message({"segmented_sum", "(2, 2)"}));
  CHECK_THROWS_MATCHES(q::segmented_sum(offsets, q::empty<int>(ctx, {0})), q::argument_error,
                       test::has_message({"offsets", "(0)"}));
}

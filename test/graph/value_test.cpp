// What a write invalidates, and which results an error reaches.
#include <future>

#include "support.hpp"

using test::i64;

namespace {

q::expression<int> look_up(const q::array<int>& table, int index) {
  return q::map(q::formula<int>("i, t", "t(i)"), q::full(table.context(), {}, index), q::whole(table));
}

}  // namespace

TEST_CASE("a write invalidates only the expressions that it overlaps") {
  const i64 axis = GENERATE(0, 1);
  const auto x = q::evaluate(q::iota<int>(test::context(), 4)).reshape({2, 2});
  const auto first = x.slice(axis, 0, 1) + 1;
  const auto second = x.slice(axis, 1, 2) + 1;
  x.slice(axis, 1, 2).assign(5);
  CHECK_THAT(first, test::has_values(std::vector{1, axis == 0 ? 2 : 3}));
  CHECK_THROWS_MATCHES(second.to_vector(), q::argument_error, test::has_message({"written to"}));
}

TEST_CASE("threads each update their own row", "[threads]") {
  const auto x = q::full(test::context(), {4, 50}, 0);
  std::vector<std::future<void>> threads;
  for (i64 i = 0; i < 4; ++i)
    threads.push_back(std::async(std::launch::async, [row = x.slice(0, i, i + 1)] {
      for (int step = 0; step < 300; ++step) row.assign(row + 1);
    }));
  for (auto& thread : threads) thread.get();
  CHECK_THAT(x, test::has_values(std::vector(200, 300)));
}

TEST_CASE("an error stays with the elements that were computed from it") {
  const auto& ctx = test::context();
  const auto table = test::upload_list({7});
  const auto x = q::full(ctx, {4, 4}, 1);
  const i64 axis = GENERATE(0, 1);
  x.slice(axis, 0, 2).assign(look_up(table, 3));
  CHECK(q::sum(x.slice(axis, 2, 4)).item() == 8);
  const auto earlier = q::sum(x);

  // The halves overlap, and lie along the other axis.
  x.slice(1 - axis, 0, 3).assign(2);
  CHECK(q::sum(x.slice(1 - axis, 0, 3)).item() == 24);
  CHECK_THROWS_MATCHES(x.to_vector(), q::range_error, test::has_message({"index 3"}));
  x.slice(1 - axis, 2, 4).assign(2);
  CHECK_THAT(x, test::has_values(std::vector(16, 2)));
  CHECK_THROWS_MATCHES(earlier.item(), q::range_error, test::has_message({"index 3"}));
}

TEST_CASE("an error outlives the replay of a long log, and reaches no other row") {
  const auto table = test::upload_list({7});
  const auto x = q::full(test::context(), {5000, 2}, 0);
  const std::array values{look_up(table, 0), look_up(table, 9)};
  for (i64 i = 0; i < 5000; ++i) x.slice(0, i, i + 1).assign(values[i == 10 ? 1 : 0]);
  CHECK_THAT(x.slice(0, 11, {}), test::has_values(std::vector(2 * 4989, 7)));
  CHECK_THAT(x.slice(0, 0, 10), test::has_values(std::vector(20, 7)));
  CHECK_THROWS_MATCHES(x.to_vector(), q::range_error, test::has_message({"index 9"}));
}

TEST_CASE("nested lazy sums take a kernel each, not a loop within a loop") {
  const auto& ctx = test::context();
  const auto matrix = q::full(ctx, {32, 32}, 1.F / 16);
  q::expression<float> v = q::full(ctx, {32}, 1.F);
  for (int step = 0; step < 20; ++step) v = q::lazy_sum(matrix * v, 1);
  CHECK(ctx.profile([&] { q::evaluate(v); }).commands.size() == 20);
  CHECK_THAT(v, test::has_values(std::vector(32, 1 << 20)));
}

TEST_CASE("a long sum holds few temporaries, on whichever side its terms are added") {
  const q::context ctx;
  ctx.tune("limit.steps", 8);
  const bool is_term_first = GENERATE(false, true);
  const auto x = q::full(ctx, {1000}, 1);
  q::expression<int> total = x;
  for (int i = 0; i < 100; ++i) {
    q::expression<int> term = x;
    for (int k = 0; k < 10; ++k) term = -term;
    total = is_term_first ? term + total : total + term;
  }
  CHECK(ctx.profile([&] { CHECK_THAT(total, test::has_values(std::vector(1000, 101))); }).buffers_created <= 8);
}

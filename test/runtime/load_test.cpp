// The library under many threads, and over many calls.
#include <fstream>
#include <future>

#include "support.hpp"

using test::i64;

namespace {

// One call of each kind on `rows` rows of 0, 1, 2, 3. Returns whether all were right.
bool run_mixed_calls(const q::context& ctx, i64 rows) {
  std::vector<float> host(rows * 4);
  for (std::size_t i = 0; i < host.size(); ++i) host[i] = static_cast<float>(i % 4);
  const auto x = q::upload(ctx, host, {rows, 4});
  const auto looked_up = q::map(q::formula<float>("v, t", "t(0, (int)v)"), x, q::whole(x));
  const auto n = static_cast<float>(rows);
  q::stream(ctx, host, {rows, 4}, host, [](const auto& chunk) { return q::maximum_filter(chunk, {1, 3}); });
  return q::sum(looked_up).item() == 6 * n && q::argmax(x).indices.item() == 3 && host.front() == 1 &&
         q::segmented_sum(x.reshape({-1}), q::upload(ctx, std::vector<i64>{0, 4 * rows})).item() == 6 * n &&
         q::rfft(x).to_vector().back() == -2.F;
}

i64 get_resident_bytes() {
  i64 pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * 4096;
}

}  // namespace

TEST_CASE("threads run every operation on a shared context, and on their own", "[threads]") {
  const q::context shared;
  const auto work = [&](int id) {
    const q::context ctx = id % 3 == 2 ? q::context() : shared;
    bool right = true;
    for (int round = 0; round < 20; ++round) {
      ctx.profile([&] { right = run_mixed_calls(ctx, 200 + id + round) && right; });
      ctx.tune("stream.threads", (id + round) % 3);
      right = run_mixed_calls(ctx, 200 + id) && right;
    }
    return right;
  };
  std::vector<std::future<bool>> threads;
  for (int id = 0; id < 6; ++id) threads.push_back(std::async(std::launch::async, work, id));
  for (auto& thread : threads) CHECK(thread.get());
}

TEST_CASE("memory is flat over 100,000 calls of changing shapes", "[.slow]") {
  const q::context ctx;
  test::random_generator random(1);
  const auto run = [&](int get_round_count) {
    bool right = true;
    for (int round = 0; round < get_round_count; ++round)
      right = run_mixed_calls(ctx, random.between(1, 5000)) && right;
    return right;
  };
  CHECK(run(4000));
  const i64 warm = get_resident_bytes();
  REQUIRE(warm > 0);
  CHECK(run(12'500));
  CHECK(get_resident_bytes() - warm < 8 << 20);
}

// When a deferred graph is flushed, what it stores, and where its errors go.
#include <fstream>
#include <future>
#include <sstream>

#include "support.hpp"

using test::has_message;
using test::has_values;

namespace {

using ints = q::array<int>;

ints make_counting() { return q::upload(test::context(), std::vector{1, 2, 3, 4}); }

q::expression<int> look_up(const q::expression<int>& index) {
  return q::map(q::formula<int>("i, t", "t(i)"), index, q::whole(make_counting()));
}

q::expression<int> miscompile(const ints& x) { return q::map(q::formula<int>("v", "no_such_function(v)"), x); }

}  // namespace

TEST_CASE("fuse returns what its function returns") {
  const q::context& ctx = test::context();
  int value = 0;
  CHECK(&ctx.fuse([&]() -> int& { return value; }) == &value);
  CHECK(*ctx.fuse([] { return std::make_unique<int>(3); }) == 3);
  ctx.fuse([&] { value = ctx.fuse([] { return q::sum(make_counting()).item() == 10 ? 7 : 0; }); });
  CHECK(value == 7);
}

TEST_CASE("a result that nothing refers to is not stored", "[quick]") {
  const q::context& ctx = test::context();
  const ints x = make_counting();
  CHECK(ctx.profile([&] { ctx.fuse([&] { q::sum(q::evaluate(x + 1)); }); }).commands.empty());

  ints result;
  const auto run = [&] { result = ctx.fuse([&] { return q::evaluate(q::evaluate(x + 1) * 2); }); };
  run();  // on llvmpipe, the first kernel also clears error slots
  const auto report = ctx.profile(run);
  CHECK(report.bytes_requested == 4 * sizeof(int));
  CHECK(report.commands.at(0).name == "evaluate x2: map");
  CHECK_THAT(result, has_values(std::vector{4, 6, 8, 10}));

  const auto lazy = ctx.fuse([&] { return q::evaluate(x + 1) * 2; });
  CHECK_THAT(lazy, has_values(std::vector{4, 6, 8, 10}));
}

TEST_CASE("a client's buffer is stored, and flushed before the client sees it") {
  const q::context& ctx = test::context();
  const ints x = make_counting();
  const boost::compute::buffer buffer(ctx.queue().get_context(), 4 * sizeof(int));
  std::vector<int> host(4);
  ctx.fuse([&] {
    q::view<int>(ctx, buffer, {4}).assign(x + 1);
    ctx.queue().enqueue_read_buffer(buffer, 0, buffer.size(), host.data());
  });
  CHECK(host == std::vector{2, 3, 4, 5});

  boost::compute::command_queue& queue = ctx.queue();
  ctx.fuse([&] {
    const ints y = q::evaluate(x * x);
    queue.enqueue_read_buffer(y.buffer(), 0, buffer.size(), host.data());
  });
  CHECK(host == std::vector{1, 4, 9, 16});
}

TEST_CASE("arguments are validated at once, and versions advance at once") {
  const ints x = make_counting();
  q::expression<int> later;
  test::context().fuse([&] {
    const auto stale = x + 1;
    x.assign(x * 2);
    CHECK_THROWS_MATCHES(q::sum(stale), q::argument_error, has_message({"written to"}));
    CHECK_THROWS_AS(q::sum(x, {3}), q::argument_error);
    later = x + 1;
  });
  CHECK_THAT(later, has_values(std::vector{3, 5, 7, 9}));
}

TEST_CASE("an exception flushes the graph, and takes precedence over the graph's own") {
  const ints x = make_counting();
  ints failed;
  const auto calls = [&] {
    x.assign(x + 1);
    failed = q::evaluate(miscompile(x));
    throw std::domain_error("the caller's");
  };
  CHECK_THROWS_AS(test::context().fuse(calls), std::domain_error);
  CHECK_THAT(x, has_values(std::vector{2, 3, 4, 5}));
  CHECK_THROWS_MATCHES(failed.to_vector(), q::build_error, has_message({"no_such_function"}));
}

TEST_CASE("a build_error is thrown at the flush, and stays on the results that were not written") {
  const q::context& ctx = test::context();
  const ints x = make_counting();
  ints before, dependent, after;
  const auto calls = [&] {
    before = q::evaluate(x + 1);
    dependent = q::max(q::evaluate(miscompile(before)));
    after = q::evaluate(x + 2);
  };
  CHECK_THROWS_MATCHES(ctx.fuse(calls), q::build_error, has_message({"evaluate:", "no_such_function"}));
  CHECK_THAT(before, has_values(std::vector{2, 3, 4, 5}));
  CHECK_THAT(after, has_values(std::vector{3, 4, 5, 6}));
  CHECK_THROWS_AS(std::async(std::launch::async, [&] { return (dependent + 1).item(); }).get(), q::build_error);
  dependent.assign(5);
  CHECK(dependent.item() == 5);
  CHECK_THROWS_AS(ctx.fuse([&] { q::evaluate(miscompile(x)); }), q::build_error);
  CHECK_NOTHROW(ctx.finish());
}

TEST_CASE("a range_error reaches only the results that depend on it", "[quick]") {
  const ints x = make_counting();
  const auto [valid, invalid, dependent] = test::context().fuse([&] {
    const ints indices = q::evaluate(x - 1);
    const ints beyond = q::evaluate(look_up(indices + 1));
    return std::tuple(q::evaluate(look_up(indices)), beyond, q::max(q::evaluate(beyond + 1)));
  });
  CHECK_THAT(valid, has_values(std::vector{1, 2, 3, 4}));
  CHECK_THROWS_MATCHES(invalid.to_vector(), q::range_error, has_message({"evaluate:", "index 4"}));
  CHECK_THROWS_AS(dependent.item(), q::range_error);
}

TEST_CASE("another thread's use of a buffer flushes the graph", "[threads]") {
  const q::context& ctx = test::context();
  const ints x = make_counting();
  const auto in_thread = [](const auto& call) { return std::async(std::launch::async, call).get(); };
  const ints result = ctx.fuse([&] {
    const ints y = q::evaluate(x + 1);
    CHECK(in_thread([&] { return y.to_vector(); }) == std::vector{2, 3, 4, 5});
    const ints z = q::evaluate(x + y);
    in_thread([&] { ctx.fuse([&] { x.assign(0); }); });
    return z;
  });
  CHECK_THAT(result, has_values(std::vector{3, 5, 7, 9}));

  const auto calls = [&] {
    const ints failed = q::evaluate(miscompile(x));
    CHECK_THROWS_AS(in_thread([&] { return failed.to_vector(); }), q::build_error);
  };
  CHECK_THROWS_AS(ctx.fuse(calls), q::build_error);
}

TEST_CASE("threads fuse on one context, with a shared input", "[threads]") {
  const q::context& ctx = test::context();
  const ints x = make_counting();
  std::vector<std::future<int>> totals(4);
  for (auto& total : totals)
    total = std::async(std::launch::async, [&] {
      ints sum = q::full(ctx, {4}, 0);
      for (int i = 0; i < 100; ++i) ctx.fuse([&] { sum = q::evaluate(sum + q::evaluate(2 * x)); });
      return q::max(sum).item();
    });
  for (auto& total : totals) CHECK(total.get() == 800);
}

TEST_CASE("a long loop in one scope compiles no more kernels than a short one") {
  const q::context& ctx = test::context();
  const ints rows = q::full(ctx, {3000, 16}, 1);
  const auto run = [&](int count) {
    ctx.fuse([&] {
      for (int i = 0; i < count; ++i) {
        const ints row = rows.slice(0, i, i + 1);
        row.assign(q::evaluate(row + i) - 1);
      }
    });
  };
  run(256);
  CHECK(ctx.profile([&] { run(2560); }).compilations.empty());
  CHECK(rows.slice(0, 2559, 2560).slice(1, 0, 1).item() == 2559);
}

TEST_CASE("transforms and segments are correct inside a scope") {
  const q::context& ctx = test::context();
  const auto x = q::upload(ctx, std::vector<float>{1, 2, 3, 4, 5, 6});
  const ints offsets = q::upload(ctx, std::vector{0, 1, 3});
  const auto sums = ctx.fuse([&] {
    return q::segmented_sum(q::irfft(q::evaluate(2 * q::rfft(q::evaluate(x + 1))), 6), q::evaluate(2 * offsets));
  });
  CHECK_THAT(sums, has_values(std::vector{10, 44}, 1e-5));
}

TEST_CASE("a stream takes a fused function, and checks its halo") {
  const q::context& ctx = test::context(test::path::small);
  const std::vector<float> input = test::random_generator(1).values<float>(200 * 8, 0, 1);
  const auto gradient = [](const q::array<float>& x) {
    return q::evaluate(q::maximum_filter(x, 5) - q::minimum_filter(x, 5));
  };
  const auto fused = [&](const q::array<float>& x) { return ctx.fuse([&] { return gradient(x); }); };
  const has_values expected(gradient(q::upload(ctx, input, {200, 8})).to_vector());
  std::vector<float> output(input.size());
  q::stream(ctx, input, {200, 8}, output, fused, {.halo = 2});
  CHECK_THAT(output, expected);
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {200, 8}, output, fused, {.halo = 1}), q::argument_error,
                       has_message({"halo >= 2"}));

  std::ranges::fill(output, 0);
  const auto report = ctx.profile([&] {
    ctx.fuse([&] { q::stream(ctx, input, {200, 8}, output, gradient, {.halo = 2}); });
  });
  CHECK_THAT(output, expected);
  CHECK(std::ranges::any_of(report.commands,
                            [](const auto& each) { return each.name.ends_with("+ evaluate: stencil"); }));
}

TEST_CASE("a profile and a trace say what was fused, and why the rest was not") {
  const q::context& ctx = test::context();
  const auto x = q::full(ctx, {64, 64}, 1.F);
  const auto report =
      ctx.profile([&] { ctx.fuse([&] { return q::evaluate(x - q::maximum_filter(q::minimum_filter(x, 3), 3)); }); });
  REQUIRE(report.commands.size() == 2);
  const has_message has_both({"maximum_filter + evaluate: stencil", "not fused: minimum_filter and maximum_filter"});
  CHECK_THAT((std::ostringstream() << report).str(), has_both);
  CHECK_THAT(report.separations.at(0).reason, has_message({"neighbours"}));

  const test::temporary_directory directory;
  report.write_trace(directory.path / "trace.json");
  CHECK_THAT((std::ostringstream() << std::ifstream(directory.path / "trace.json").rdbuf()).str(), has_both);
}

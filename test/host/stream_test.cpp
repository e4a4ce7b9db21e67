#ifndef _WIN32
#include <sys/mman.h>
#endif

#include <cstdio>
#include <set>
#include <span>

#include "support.hpp"

using test::i64;

namespace {

const auto identity = [](const auto& chunk) { return chunk; };

std::vector<int> make_iota(i64 count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

}  // namespace

TEST_CASE("a stream gives each item's result, from and to any memory", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto input = make_iota(101 * 3);
  const auto pinned_input = q::pinned<int>(ctx, input.size());
  std::ranges::copy(input, pinned_input.begin());
  std::vector<i64> expected;
  for (i64 item = 0; item < 101; ++item) expected.push_back(9 * item + 3 + 1000 * item);

  const auto check = [&](const auto& in, auto&& out) {
    std::vector<i64> reported;
    const auto progress = [&](i64 done, i64 total) { reported.push_back(total == 101 ? done : -1); };
    q::stream(ctx, in, {101, 3}, out,
              [&](const auto& chunk, i64 first) {
                return q::lazy_sum(chunk, 1) + 1000 * (q::iota<int>(ctx, chunk.shape()[0]) + first);
              },
              {.memory = 1500, .progress = progress});
    CHECK(std::ranges::equal(out, expected));
    CHECK(reported.size() > 5);
    CHECK(std::ranges::is_sorted(reported));
    CHECK(reported.back() == 101);
  };
  check(input, std::vector<i64>(101));
  check(pinned_input, q::pinned<i64>(ctx, 101));
}

TEST_CASE("a large stream uses three queues, and a warm one creates no buffers") {
  const auto& ctx = test::context(test::path::gpu);
  const auto input = make_iota(5'000'000);
  std::vector<int> output(input.size());
  const auto run = [&] { q::stream(ctx, input, {5000, 1000}, output, [](const auto& chunk) { return -chunk; }); };
  run();
  const auto report = ctx.profile(run);
  std::set<int> queues;
  for (const auto& command : report.commands) queues.insert(command.queue);
  CHECK(queues == std::set{0, 1, 2});
  CHECK(report.buffers_created == 0);
  CHECK(std::ranges::equal(input, output, {}, std::negate{}));
}

TEST_CASE("a stream's output may overlap its input, and its function may keep or reuse arrays") {
  ON_EVERY_PATH(ctx);
  const auto shift = GENERATE(0, 50);
  auto values = make_iota(250);
  std::vector<q::array<int>> kept;
  const auto scratch = q::empty<int>(ctx, {200});
  const auto function = [&](const q::array<int>& chunk) {
    kept.push_back(chunk);
    auto result = scratch.slice(0, 0, chunk.shape()[0]);
    result.assign(chunk);
    return result;
  };
  q::stream(ctx, std::span(values).first(200), {200}, std::span(values).subspan(shift, 200), function, {.memory = 600});
  CHECK(std::ranges::equal(std::span(values).subspan(shift, 200), make_iota(200)));
  std::vector<int> seen;
  for (const auto& chunk : kept) std::ranges::copy(chunk.to_vector(), std::back_inserter(seen));
  CHECK(seen == make_iota(200));
}

#ifndef _WIN32
TEST_CASE("a filter streamed with a halo gives the whole volume's result, within its memory") {
  const q::context ctx;
  const auto mode = GENERATE(q::boundary::reflect, q::boundary::mirror, q::boundary::constant);
  const q::dims shape{403, 16, 16};
  const auto volume = test::random_generator(1).values<int>(test::count_elements(shape), 0, 1000);
  const auto opening = [&](const auto& x) {
    return q::maximum_filter(q::minimum_filter(x, 3, {.boundary = mode}), {5, 1, 1}, {.boundary = mode});
  };

  std::FILE* file = std::tmpfile();
  const std::size_t bytes = volume.size() * sizeof(int);
  std::fwrite(volume.data(), 1, bytes, file);
  std::fflush(file);
  void* mapped = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  std::vector<int> actual(volume.size());
  const auto report = ctx.profile([&] {
    q::stream(ctx, std::span(static_cast<const int*>(mapped), volume.size()), shape, actual, opening,
              {.halo = 3, .memory = 200'000});
  });
  munmap(mapped, bytes);
  std::fclose(file);
  CHECK(report.bytes_created <= 200'000);
  CHECK(actual == opening(q::upload(ctx, volume, shape)).to_vector());
}
#endif

TEST_CASE("streamed sums and searches are those of the whole") {
  const auto& ctx = test::context();
  const q::stream_options small{.memory = 4000};
  const q::dims shape{300, 5};
  const auto whole = test::random_generator(1).values<int>(1500, 0, 50);
  std::vector<float> values(whole.begin(), whole.end());
  for (int i = 0; i < 300; ++i) values[5 * i + 4] = test::nan;
  values[5 * 170 + 1] = values[5 * 250 + 1] = test::nan;
  const auto x = q::upload(ctx, values, shape);

  const bool skip_nan = GENERATE(false, true);
  CHECK_THAT(q::stream_sum(ctx, values, shape, identity, {.axes = {0}, .skip_nan = skip_nan}, small),
             test::has_values(q::sum(x, {.axes = {0}, .skip_nan = skip_nan}).to_vector()));
  CHECK(q::stream_sum(ctx, whole, shape, identity, {}, small).item() == std::accumulate(whole.begin(), whole.end(), 0));
  for (const q::arg_options& search : {q::arg_options{0, skip_nan}, q::arg_options{{}, skip_nan}}) {
    const auto actual = q::stream_argmax(ctx, values, shape, identity, search, small);
    CHECK_THAT(actual.values, test::has_values(q::argmax(x, search).values.to_vector()));
    CHECK_THAT(actual.indices, test::has_values(q::argmax(x, search).indices.to_vector()));
  }
}

TEST_CASE("a sum of many parts does not drift") {
  std::vector values(1000, 1.F);
  values[0] = 0x1p25F;
  CHECK(q::stream_sum(test::context(), values, {1000}, identity, {}, {.memory = 60}).item() == 0x1p25F + 1000);
  CHECK(q::stream_sum(test::context(), std::vector<int>(), {0, 3}, identity).item() == 0);
}

TEST_CASE("an exception drains the stream") {
  ON_EVERY_PATH(ctx);
  const auto input = make_iota(1000);
  std::vector<int> output(1000);
  const auto fail_late = [](const auto& chunk, i64 first) {
    return first < 500 ? chunk : throw std::logic_error("mine");
  };
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {1000}, output, fail_late, {.memory = 4000}), std::logic_error,
                       test::has_message({"mine"}));
  const auto table = q::full(ctx, {900}, 1);
  const auto look_up = [&](const auto& chunk) {
    return q::map(q::formula<int>("i, t", "t(i)"), chunk, q::whole(table));
  };
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {1000}, output, look_up, {.memory = 4000}), q::range_error,
                       test::has_message({"looked up"}));
  q::stream(ctx, input, {1000}, output, identity, {.memory = 4000});
  CHECK(output == input);
}

TEST_CASE("a stream refuses what would give a wrong result") {
  const auto& ctx = test::context();
  const auto input = make_iota(60);
  std::vector<int> output(60);
  const auto filter_on_host = [&](q::boundary mode, i64 halo) {
    const auto filter = [&](const auto& chunk) { return 1 + q::minimum_filter(chunk, {5, 1}, {.boundary = mode}); };
    q::stream(ctx, input, {20, 3}, output, filter, {.halo = halo});
  };
  CHECK_THROWS_MATCHES(filter_on_host(q::boundary::wrap, 2), q::argument_error, test::has_message({"stream", "wraps"}));
  CHECK_THROWS_MATCHES(filter_on_host(q::boundary::valid, 2), q::argument_error,
                       test::has_message({"keep the first axis", "(16, 3)"}));
  CHECK_THROWS_MATCHES(filter_on_host(q::boundary::reflect, 1), q::argument_error,
                       test::has_message({"halo = 1", "halo >= 2"}));
  CHECK_THROWS_MATCHES(filter_on_host(q::boundary::reflect, -1), q::argument_error, test::has_message({"negative"}));
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {20, 3}, output, identity, {.memory = 50}), q::argument_error,
                       test::has_message({"50 bytes", "too small"}));
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {20, 4}, output, identity), q::argument_error,
                       test::has_message({"(20, 4)", "has 60"}));
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {20, 3}, std::vector<int>(40), identity), q::argument_error,
                       test::has_message({"needs 60", "not 40"}));
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {20, 3}, std::vector<short>(60), identity), q::argument_error,
                       test::has_message({"narrow"}));
  CHECK_THROWS_MATCHES(q::stream_sum(ctx, input, {20, 3}, identity, {.axes = {1}}), q::argument_error,
                       test::has_message({"lack the first"}));
  CHECK_THROWS_MATCHES(q::pinned<double>(ctx, std::size_t{1} << 62), q::out_of_memory, test::has_message({"pinned"}));
  CHECK(output == std::vector<int>(60));
}

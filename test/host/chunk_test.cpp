// A function of chunks gives the whole array's result, or an error.
#include <future>

#include "support.hpp"

using test::i64;

namespace {

using volume = q::array<int>;

// Each maps (n, 4, 8) to (n, 4, 8).
struct step {
  const char* name;
  std::optional<i64> radius;  ///< none if no halo is enough
  std::function<volume(const volume&)> apply;
};

volume get_item(const volume& x, i64 index) { return x.slice(0, index, index + 1); }

template <class E>
volume broadcast_like(const volume& x, const E& values) {
  const auto result = q::empty<int>(x.context(), x.shape());
  result.assign(q::cast<int>(values));
  return result;
}

#define STEP(radius, ...)                                                \
  step {                                                                 \
#__VA_ARGS__, radius, [](const volume& x) -> volume { __VA_ARGS__; } \
  }

// clang-format off
const std::vector<step>& get_steps() {
  static const std::vector steps{
      STEP(0, return q::evaluate(x * 3 % 101)),
      STEP(0, return broadcast_like(x, x - q::max(x, {.axes = {1, 2}, .keep_dims = true}))),
      STEP(0, return broadcast_like(x, x + q::argmin(x, {.axis = 2}).indices.reshape({-1, 4, 1}))),
      STEP(0, return broadcast_like(x, q::evaluate(q::lazy_sum(x.transpose(), 0)).transpose().reshape({-1, 4, 1}))),
      STEP(0, return broadcast_like(x, q::rint(q::irfft(q::rfft(x.reshape({-1, 8}) % 100), 8).reshape(x.shape())))),
      STEP(0, return q::evaluate(q::minimum_filter(x.transpose(), {3, 3, 1}).transpose())),
      STEP(0, return q::maximum_filter(x.reshape({-1, 32}), {1, 5}).reshape(x.shape())),
      STEP(0, return q::evaluate(x.slice(2, {}, {}, -1) + x.slice(1, 1, 2))),
      STEP(0, const auto t = q::evaluate(x); t.slice(2, 0, 1).assign(0); return t),
      STEP(0, x.slice(1, 0, 2).assign(x.slice(1, 2, 4) + 1); return x),
      STEP(0, return broadcast_like(x, q::cumsum(x % 100, {.axis = 1}))),
      STEP(0, return q::select_max_k(x, 8, {.axis = 2}).values),
      STEP(0, return q::min(q::stack({q::evaluate(x * 2), x}), {0})),
      STEP(0, const auto offsets = q::iota<int>(x.context(), x.shape()[0] * 4 + 1) * 8;
              return broadcast_like(x, q::segmented_sum(x.reshape({-1}), offsets).reshape({-1, 4, 1}))),
      STEP(0, return q::correlate(x, q::evaluate(x.slice(1, 0, 1).slice(2, 0, 3) % 3), {.channel_axis = 0})),
      STEP(0, return std::async(std::launch::async, [&] { return q::evaluate(-x); }).get()),
      STEP(0, const auto t = q::full(x.context(), x.shape(), 0);
              for (i64 i = 0; i < x.shape()[0]; ++i) get_item(t, i).assign(get_item(x, i) - q::min(get_item(x, i)));
              return t),
      STEP(0, std::vector<volume> items;
              for (i64 i = 0; i < x.shape()[0]; ++i) items.push_back(q::minimum_filter(get_item(x, i).reshape({4, 8}), 3));
              return q::stack(items)),

      STEP(1, return q::minimum_filter(x, 3)),
      STEP(2, const auto t = q::minimum_filter(x, 5); t.slice(2, 0, 1).assign(0); return t),
      STEP(1, return q::evaluate(q::maximum_filter(x.transpose({1, 0, 2}), {1, 3, 1}).transpose({1, 0, 2}))),
      STEP(2, return q::maximum_filter(x.reshape({-1, 8}), {11, 1}).reshape(x.shape())),
      STEP(1, q::median_filter(x, {3, 1, 1}, {.boundary = q::boundary::constant, .out = x}); return x),
      STEP(2, return q::minimum_filter(x, {3, 1, 1}, {.boundary = q::boundary::mirror, .origin = {1, 0, 0}})),
      STEP(1, return q::stencil(x, {3, 1, 1}, q::formula<int>("u", "u(1, 0, 0) - u(-1, 0, 0)"))),
      STEP(1, const auto t = q::full(x.context(), x.shape(), 0);
              t.slice(0, 1, {}).assign(x.slice(0, 1, {}) - x.slice(0, 0, -1)); return t),
      STEP(1, const auto t = q::evaluate(x); get_item(t, 0).assign(7); return t),
      STEP(1, const auto t = q::evaluate(x); get_item(t, 0).assign(7); std::vector<volume> items;
              for (i64 i = 0; i < x.shape()[0]; ++i) items.push_back(get_item(t, i).reshape({4, 8}));
              return q::stack(items)),

      STEP({}, return broadcast_like(x, q::cumsum(x % 100, {.axis = 0}))),
      STEP({}, return q::select_min_k(x, x.shape()[0], {.axis = 0}).values),
      STEP({}, return broadcast_like(x, q::bincount(x & 7, 8))),
      STEP({}, return broadcast_like(x, q::sum(q::extract(x > 5, x)))),
      STEP({}, const auto t = q::evaluate(x); t.slice(0, 0, 9).assign(0); return t),
      STEP({}, return broadcast_like(x, x - q::mean(x, {0}))),
      STEP({}, return broadcast_like(x, x - q::argmax(x).values)),
      STEP({}, return broadcast_like(x, x + q::lazy_sum(x, 0))),
      STEP({}, return broadcast_like(x, q::real(q::fft(x, {0})))),
      STEP({}, return q::evaluate(x - get_item(x, 0))),
      STEP({}, return broadcast_like(x, x.slice(0, -1, {}))),
      STEP({}, return q::evaluate(x.slice(0, {}, {}, -1))),
      STEP({}, return q::evaluate(x + q::max(x).item())),
      STEP({}, return q::upload(x.context(), q::maximum_filter(x, 3).to_vector(), x.shape())),
      STEP({}, return q::minimum_filter(x, {3, 1, 1}, {.boundary = q::boundary::wrap})),
      STEP({}, return q::evaluate(x.transpose()).reshape(x.shape())),
      STEP({}, return q::evaluate(q::map(q::formula<int>("v, t", "v + t(0, 0, 0)"), x, q::whole(x)))),
      STEP({}, const auto offsets = q::upload(x.context(), std::vector{std::size_t{0}, x.size() / 3, x.size()});
               return broadcast_like(x, q::segmented_sum(x.reshape({-1}), offsets).slice(0, 0, 1))),
      STEP({}, return std::async(std::launch::async, [&] { return broadcast_like(x, q::sum(x)); }).get())};
  return steps;
}
// clang-format on

void check_composition(const std::vector<step>& steps, i64 halo, i64 chunk_size, test::random_generator& random) {
  const auto& ctx = test::context();
  const q::dims shape{25, 4, 8};
  const auto input = random.values<int>(test::count_elements(shape), 0, 100);
  std::optional<i64> radius = 0;
  std::string names;
  for (const step& each : steps) {
    radius = radius && each.radius ? std::optional(*radius + *each.radius) : std::nullopt;
    names += std::string(each.name) + '\n';
  }
  CAPTURE(names, halo, chunk_size);
  const auto function = [&](volume x) {
    for (const step& each : steps) x = each.apply(x);
    return x;
  };
  const std::vector<int> expected = function(q::upload(ctx, input, shape)).to_vector();

  // With one item in each chunk, the layout doesn't tell the chunked axis from another of extent 1. With two, a slice
  // looks like one step of a loop over the items.
  const bool indexes_items = names.find("get_item") != std::string::npos;
  const bool is_ambiguous = chunk_size + halo == 1 ? indexes_items || names.find("transpose") != std::string::npos
                                                   : chunk_size + halo == 2 && indexes_items && steps.size() > 1;
  const bool must_succeed = radius && *radius <= halo && !is_ambiguous;
  constexpr int unwritten = -12345;
  std::vector<int> actual(input.size(), unwritten);
  try {
    const i64 item_cost = 128 * (chunk_size == 1 ? 6 : 12);
    q::stream(ctx, input, shape, actual, function,
              {.halo = halo, .memory = (chunk_size + 2 * halo) * item_cost / 8 * 9});
  } catch (const q::argument_error& failure) {
    INFO(failure.what());
    CHECK(!must_succeed);
    for (std::size_t i = 0; i < actual.size(); ++i)
      if (actual[i] == unwritten) actual[i] = expected[i];
  }
  CHECK_THAT(actual, test::has_values(expected));
}

}  // namespace

TEST_CASE("each step on chunks gives the whole array's result or an error") {
  test::random_generator random(1);
  for (const step& each : get_steps())
    for (const i64 chunk_size : {1, 5}) {
      check_composition({each}, 0, chunk_size, random);
      check_composition({each}, each.radius.value_or(2), chunk_size, random);
    }
}

TEST_CASE("random compositions on chunks give the whole array's result or an error") {
  const std::vector<step>& all = get_steps();
  const auto valid_count = std::ranges::count_if(all, [](const step& each) { return each.radius.has_value(); });
  test::for_each_seed(test::path::cpu, 80, [&](int, test::random_generator& random) {
    std::vector<step> steps;
    i64 radius = 0;
    for (i64 left = random.between(2, 4); left > 0; --left)
      radius += steps.emplace_back(all[random.between(0, (random.is_drawn(0.2) ? std::ssize(all) : valid_count) - 1)])
                    .radius.value_or(1);
    check_composition(steps, std::max<i64>(radius - random.between(0, 1), 0), random.pick({1, 5}), random);
  });
}

TEST_CASE("an empty slice of a chunk doesn't hide an earlier violation") {
  const auto shift = [](const volume& chunk) {
    const auto centred = broadcast_like(chunk, chunk - q::max(chunk));
    const auto result = q::full(chunk.context(), chunk.shape(), 0);
    result.slice(0, 1, {}).assign(centred.slice(0, 0, -1));
    return result;
  };
  std::vector<int> values(8 * 32);
  CHECK_THROWS_MATCHES(q::stream(test::context(), values, {8, 32}, values, shift, {.memory = 900}), q::argument_error,
                       test::has_message({"too short"}));
}

TEST_CASE("streamed reductions check their function too") {
  const std::vector<float> input(40, 1);
  const auto centre = [](const auto& chunk) { return chunk - q::mean(chunk); };
  CHECK_THROWS_MATCHES(q::stream_sum(test::context(), input, {40}, centre), q::argument_error,
                       test::has_message({"stream_sum", "mean reads across"}));
  CHECK_THROWS_MATCHES(q::stream_argmin(test::context(), input, {40}, centre), q::argument_error,
                       test::has_message({"stream_argmin", "mean reads across"}));
}

TEST_CASE("arrays from another stream are constants, and those from an earlier chunk are errors") {
  const auto& ctx = test::context();
  const std::vector<int> input(40, 1);
  std::vector<int> output(40);
  volume kept;
  q::stream(ctx, input, {40}, output, [&](const volume& chunk) { return kept = q::minimum_filter(chunk, 5); },
            {.halo = 2});
  q::stream(ctx, input, {40}, output, [&](const volume& chunk) { return chunk + kept; });
  CHECK(output == std::vector(40, 2));

  const auto total = q::full(ctx, {}, i64{0});
  const auto accumulate = [&](const volume& chunk) {
    total.assign(total + q::sum(chunk));
    return chunk;
  };
  q::stream(ctx, input, {40}, output, accumulate, {.memory = 600});
  CHECK(total.item() == 40);
  kept = {};
  const auto delay = [&](const volume& chunk, i64 first) { return first == 0 ? kept = chunk : kept; };
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {40}, output, delay, {.memory = 600}), q::argument_error,
                       test::has_message({"earlier chunk"}));
}

TEST_CASE("a function that is given the first index may write by position") {
  const std::vector<int> input(40, 1);
  std::vector<int> output(40);
  const auto clear_first = [](const volume& chunk, i64 first) {
    if (first == 0) get_item(chunk, 0).assign(0);
    return chunk;
  };
  q::stream(test::context(), input, {40}, output, clear_first, {.memory = 600});
  CHECK(std::ranges::count(output, 0) == 1);
}

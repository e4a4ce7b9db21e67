// Each rule of fusion gives the eager calls' results, in the kernels that it promises.
#include "support.hpp"

using test::i64;

namespace {

using floats = q::array<float>;
using name_list = std::vector<std::string>;

floats make_noise(const q::context& ctx, const q::dims& shape, int seed = 0) {
  return q::upload(ctx, test::random_generator(seed).values<float>(test::count_elements(shape), -1, 1), shape);
}

// `program` takes a context and returns a tuple of arrays. Returns the kernels of its fused run on `ctx`, without those
// that combine partial results. All eager runs are on one context, which compiles them once.
template <class Program>
name_list compare_with_eager(const q::context& ctx, const Program& program) {
  constexpr double tolerance = 1e-5;
  const auto expected = program(test::context());
  std::remove_const_t<decltype(expected)> actual;
  name_list kernels = test::list_commands(ctx, [&] { actual = ctx.fuse([&] { return program(ctx); }); });
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (
        [&] {
          INFO("result " << I);
          CHECK_THAT(std::get<I>(actual), test::has_values(std::get<I>(expected).to_vector(), tolerance, tolerance));
        }(),
        ...);
  }
  (std::make_index_sequence<std::tuple_size_v<decltype(actual)>>());
  std::erase_if(kernels, [](const std::string& name) {
    return name == "combine_partials" || name == "clear error slots" || name == "write";
  });
  return kernels;
}

}  // namespace

TEST_CASE("element-wise work is one kernel with several results", "[quick]") {
  ON_EVERY_PATH(fused);
  const auto program = [](const q::context& ctx) {
    const floats x = make_noise(ctx, {37, 50});
    const floats doubled = q::evaluate(2 * x);
    const floats both = q::stack({doubled + 1, doubled * x});
    return std::tuple(q::evaluate(doubled.reshape({-1}) > 0), both);
  };
  CHECK(compare_with_eager(fused, program) == name_list{"map"});
}

TEST_CASE("assignments are fused with reductions of what they assign", "[quick]") {
  ON_EVERY_PATH(fused);
  const q::dims shape = GENERATE(q::dims{2, 50}, q::dims{2, 40'001});
  const auto program = [&](const q::context& ctx) {
    const floats p = make_noise(ctx, shape, 1), x = make_noise(ctx, shape, 2), r = make_noise(ctx, shape, 3);
    x.assign(x + 0.5 * p);
    r.assign(r - 0.25 * p);
    return std::tuple(x, r, q::mean(r * r, {1}), q::argmax(x, {.axis = 1}).indices);
  };
  CHECK(compare_with_eager(fused, program).size() == 1);
}

TEST_CASE("reductions over the same axes take one pass") {
  ON_EVERY_PATH(fused);
  const auto [shape, axis] = GENERATE(std::pair(q::dims{3000, 12}, 0), std::pair(q::dims{300, 3}, 1),
                                      std::pair(q::dims{300, 1030}, 0), std::pair(q::dims{3, 40'003}, 1));
  CAPTURE(shape[0], shape[1]);
  const auto program = [shape = shape, axis = axis](const q::context& ctx) {
    const floats x = make_noise(ctx, shape);
    return std::tuple(q::evaluate(q::var(x, {axis}) - q::max(x, {axis})), q::argmin(x, {.axis = axis}).indices,
                      q::sum(x > 0, {axis}));
  };
  CHECK(compare_with_eager(fused, program).size() == 1);
}

TEST_CASE("a reduction's epilogue has operands, updates in place and is reduced", "[quick]") {
  ON_EVERY_PATH(fused);
  const int axis = GENERATE(0, 1);
  const auto program = [&](const q::context& ctx) {
    const floats x = make_noise(ctx, {40, 64}), total = make_noise(ctx, {x.shape()[1 - axis]}, 1);
    total.assign(total + q::sum(q::evaluate(x * x), {axis}));
    return std::tuple(total, q::evaluate(q::sqrt(q::max(total))), q::argmin(total).indices);
  };
  CHECK(compare_with_eager(fused, program).size() == 1);
}

TEST_CASE("a reduction is broadcast over a row that stays on chip", "[quick]") {
  ON_EVERY_PATH(fused);
  const name_list expected{"reduce_resident_rows"};
  const auto softmax = [](const q::context& ctx) {
    const floats x = make_noise(ctx, {9, 17});
    return std::tuple(q::softmax(x, {1}), q::logsumexp(x, {1}));
  };
  CHECK(compare_with_eager(fused, softmax) == expected);

  const auto normalize = [](const q::context& ctx) {
    const q::reduce_options rows{.axes = {1}, .keep_dims = true};
    const floats x = make_noise(ctx, {9, 1000});
    const floats mean = q::mean(x, rows), scale = q::evaluate(q::rsqrt(q::var(x, rows)));
    x.assign((x - mean) * scale * make_noise(ctx, {1000}, 1));
    return std::tuple(x, mean, q::argmax(x, {.axis = 1}).indices);
  };
  CHECK(compare_with_eager(fused, normalize) == expected);
}

TEST_CASE("a function is not called on a row's result before that is computed", "[quick]") {
  ON_EVERY_PATH(fused);
  const auto program = [](const q::context& ctx) {
    const auto x = q::upload(ctx, test::random_generator(0).values<int>(64, 0, 5), {2, 32});
    const auto table = q::upload(ctx, std::vector{10, 11, 12, 13, 14});
    const auto distance = q::max(x, {.axes = {1}, .keep_dims = true}) - x;
    return std::tuple(q::evaluate(q::map(q::formula<int>("i, t", "t(i)"), distance, q::whole(table))));
  };
  CHECK(compare_with_eager(fused, program) == name_list{"reduce_resident_rows"});
}

TEST_CASE("a filter is fused with its input, its epilogue and a reduction", "[quick]") {
  ON_EVERY_PATH(fused);
  const auto program = [](const q::context& ctx) {
    const floats p = make_noise(ctx, {7, 13, 36});
    const q::formula<float> difference("u", "2 * u(0, 0, 0) - u(-1, 0, 0) - u(0, 1, 1)");
    const floats ap = q::stencil(q::evaluate(p + 1), 3, difference, {.boundary = q::boundary::constant});
    return std::tuple(ap, q::mean(p * ap));
  };
  CHECK(compare_with_eager(fused, program) == name_list{"stencil"});
}

TEST_CASE("the last of a filter's passes has the epilogue") {
  ON_EVERY_PATH(fused);
  const auto program = [](const q::context& ctx) {
    const floats y = make_noise(ctx, {2, 45, 52}, 1);
    y.assign(y - q::uniform_filter(make_noise(ctx, y.shape()), {1, 25, 3}));
    return std::tuple(y, q::argmax(y.reshape({2, -1}), {.axis = 1}).indices);
  };
  CHECK(compare_with_eager(fused, program) == name_list{"stencil", "stencil_wide"});
}

TEST_CASE("filters with one window share a tile", "[quick]") {
  ON_EVERY_PATH(fused);
  const q::dims shape{3, 41, 47};
  const name_list expected{"stencil"};
  const auto means = [&](const q::context& ctx) {
    const floats x = make_noise(ctx, shape), y = make_noise(ctx, shape, 1);
    const auto box = [](const auto& e) { return q::uniform_filter(e, {1, 7, 7}, {.boundary = q::boundary::valid}); };
    return std::tuple(q::mean(box(x * y) - box(x) * box(y), {1, 2}));
  };
  CHECK(compare_with_eager(fused, means) == expected);

  const auto extremes = [&](const q::context& ctx) {
    const auto x =
        q::upload(ctx, test::random_generator(0).values<std::uint8_t>(test::count_elements(shape), 0, 255), shape);
    return std::tuple(q::maximum_filter(x, 3), q::minimum_filter(x, 3));
  };
  CHECK(compare_with_eager(fused, extremes) == expected);

  const auto weighted = [&](const q::context& ctx) {
    const floats x = make_noise(ctx, shape);
    const auto correlate = [&](int seed) { return q::correlate(x, make_noise(ctx, {3, 3, 3}, seed)); };
    return std::tuple(q::evaluate(correlate(1) * correlate(2)));
  };
  CHECK(compare_with_eager(fused, weighted) == expected);

  const auto formulas = [&](const q::context& ctx) {
    const floats x = make_noise(ctx, shape), y = make_noise(ctx, shape, 1);
    return std::tuple(q::stencil(std::tuple{x, y, 2}, 3, q::formula<float>("u, v, k", "u(0, 1, 0) * k - v(-1, 0, 0)")),
                      q::stencil(y, 3, q::formula<float>("v", "v(0, 0, 1) + v(1, -1, 0)")));
  };
  CHECK(compare_with_eager(fused, formulas) == expected);
}

TEST_CASE("an epilogue reads a crop of the results", "[quick]") {
  ON_EVERY_PATH(fused);
  const auto filter = [](const q::context& ctx) {
    const floats x = make_noise(ctx, {4, 30, 44});
    const auto crop = [](const floats& values) { return values.slice(0, 1, 3).slice(1, 3, -2).slice(2, 1, -7); };
    return std::tuple(q::evaluate(crop(x) - crop(q::gaussian_filter(x, {0, 0.5, 1}))));
  };
  CHECK(compare_with_eager(fused, filter) == name_list{"stencil"});
  const auto reduce = [](const q::context& ctx) {
    return std::tuple(q::evaluate(2 * q::sum(make_noise(ctx, {4, 30, 44}), {0}).slice(0, 5, 6).slice(1, 2, {})));
  };
  CHECK(compare_with_eager(fused, reduce).size() == 1);
}

TEST_CASE("every consumer of a fused result sees the same bits") {
  ON_EVERY_PATH(ctx);
  const floats a = make_noise(ctx, {8, 64});
  const floats b = make_noise(ctx, {8, 64}, 1);
  const floats largest_difference = ctx.fuse([&] {
    const floats product = q::evaluate(a * b);
    return q::max(product - q::max(product, {.axes = {1}, .keep_dims = true}), {1});
  });
  CHECK_THAT(largest_difference, test::has_values(std::vector<float>(8, 0)));
}

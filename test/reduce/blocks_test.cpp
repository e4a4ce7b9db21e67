// Dense arrays with few columns or short axes, which have kernels of their own.
#include "reduce/reference.hpp"

using test::i64;

namespace {

template <class T>
void check_blocks(const q::context& ctx, test::random_generator& random) {
  const i64 columns = random.pick<i64>({2, 3, 7, 16, 33, random.between(2, 260), 1001});
  const i64 length = random.pick<i64>({2, 5, random.between(2, 128), random.between(9000, 40000) / columns});
  const i64 blocks = random.is_drawn(0.3) ? 1 : random.between(1, 1 + 30000 / (length * columns));
  const q::dims shape{blocks, length, columns};
  const i64 offset = random.pick({0, 0, 1, 5});
  const auto stored = test::make_tied_values<T>(test::count_elements(shape) + offset, random);
  const auto dense = q::upload(ctx, stored).slice(0, offset, {}).reshape(shape);
  const bool transposed = random.is_drawn(0.4);
  const auto x = transposed ? dense.transpose() : dense;

  const bool is_maximum = random.is_drawn(0.5);
  test::extremes<T> expected(blocks * columns, is_maximum, random.is_drawn(0.4));
  std::vector<i64> positives(blocks * columns);
  test::for_each_index(shape, [&](const q::dims& i) {
    const i64 output = transposed ? i[2] * blocks + i[0] : i[0] * columns + i[2];
    const T value = stored[offset + test::get_position(shape, i)];
    expected.add(output, i[1], value);
    positives[output] += value > 0 ? 1 : 0;
  });
  CAPTURE(sizeof(T), shape, offset, transposed, expected.is_maximum, expected.skip_nan);
  const q::arg_options options{.axis = 1, .skip_nan = expected.skip_nan, .keep_dims = random.is_drawn(0.3)};
  expected.check(is_maximum ? q::argmax(x, options) : q::argmin(x, options));
  CHECK_THAT(q::sum(x > 0, {.axes = {1}}), test::has_values(positives));
}

template <class T>
void check_transposed(const q::context& ctx, test::random_generator& random) {
  q::dims shape = random.shape(3, 9000);
  const i64 axis = random.between(0, 2);
  shape[(axis + 1) % 3] += random.pick({2, 70, 300});
  shape[(axis + 2) % 3] = shape[(axis + 2) % 3] % 90 + 2;
  shape[axis] = random.pick({2, 3, 7, 16});
  const test::host_array<T> host{shape, test::make_tied_values<T>(test::count_elements(shape), random)};
  const auto x =
      (random.is_drawn(0.3) ? test::make_scattered(ctx, host, random) : q::upload(ctx, host.values).reshape(shape))
          .transpose();

  const bool is_maximum = random.is_drawn(0.5);
  const i64 outputs = test::count_elements(shape) / shape[axis];
  test::extremes<T> expected(outputs, is_maximum, random.is_drawn(0.4));
  std::vector<int> any_positive(outputs);
  std::vector<double> fractions(outputs);
  test::for_each_index(shape, [&](const q::dims& i) {
    i64 output = 0;
    for (const i64 other : {2, 1, 0})
      if (other != axis) output = output * shape[other] + i[other];
    expected.add(output, i[axis], host[i]);
    any_positive[output] |= host[i] > 0 ? 1 : 0;
    fractions[output] += host[i] > 0 ? 1. / static_cast<double>(shape[axis]) : 0;
  });
  CAPTURE(sizeof(T), shape, x.strides(), axis, expected.is_maximum, expected.skip_nan);
  const q::arg_options options{.axis = 2 - axis, .skip_nan = expected.skip_nan, .keep_dims = random.is_drawn(0.3)};
  expected.check(is_maximum ? q::argmax(x, options) : q::argmin(x, options));
  if (random.is_drawn(0.5))
    CHECK_THAT(q::max(x > 0, {.axes = {2 - axis}}), test::has_values(any_positive));
  else
    CHECK_THAT(q::mean(x > 0, {.axes = {2 - axis}}), test::has_values(fractions, 1e-6));
}

}  // namespace

TEST_CASE("the middle axis of dense blocks is reduced right, however few their columns", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 8, [&](int seed, test::random_generator& random) {
    const std::array checks{check_blocks<std::uint8_t>, check_blocks<float>, check_blocks<std::int16_t>,
                            check_blocks<i64>};
    checks[seed % checks.size()](ctx, random);
  });
}

TEST_CASE("a short axis is reduced right where the other axes are transposed", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 8, [&](int seed, test::random_generator& random) {
    const std::array checks{check_transposed<std::uint8_t>, check_transposed<float>, check_transposed<std::int16_t>,
                            check_transposed<i64>};
    checks[seed % checks.size()](ctx, random);
  });
}

TEST_CASE("a long sum of three columns keeps the error bound") {
  ON_EVERY_PATH(ctx);
  constexpr i64 rows = 3'000'000;
  const auto sums = q::sum(q::full(ctx, {rows, 3}, 0.1F), {.axes = {0}});
  CHECK_THAT(sums, test::has_values(std::vector(3, rows * double{0.1F}), 150 * 0x1p-24));
}

TEST_CASE("each kind of dense block runs on its own kernel", "[quick]") {
  ON_EVERY_PATH(ctx);
  struct block_case {
    q::dims shape;
    bool is_transposed;
    const char* kernel;
  };
  const block_case given =
      GENERATE(block_case{{400, 3, 1}, false, "reduce_short_rows"}, block_case{{400, 3, 2}, false, "reduce_short_rows"},
               block_case{{1, 2000, 3}, false, "reduce_narrow"}, block_case{{40, 2, 70}, true, "transpose"});
  const q::dims shape = given.shape;
  CAPTURE(shape);
  const auto dense = q::evaluate(q::iota<int>(ctx, test::count_elements(shape))).reshape(shape);
  const auto x = given.is_transposed ? dense.transpose() : dense;
  q::array<i64> sums;
  CHECK_THAT(test::list_commands(ctx, [&] { sums = q::sum(x, {1}); }), test::has_command(given.kernel));

  std::vector<i64> expected(shape[0] * shape[2]);
  test::for_each_index(shape, [&](const q::dims& i) {
    expected[given.is_transposed ? i[2] * shape[0] + i[0] : i[0] * shape[2] + i[2]] += test::get_position(shape, i);
  });
  CHECK_THAT(sums, test::has_values(expected));
}

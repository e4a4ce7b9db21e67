#include "reduce/reference.hpp"

using test::i64;

TEST_CASE("the identity does not leak out of argmin", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto [value, index] = q::argmin(q::upload(ctx, std::vector(10, test::inf)));
  CHECK(value.item() == test::inf);
  CHECK(index.item() == 0);
}

TEST_CASE("NaN wins wherever it is, unless skipped", "[quick]") {
  ON_EVERY_PATH(ctx);
  using test::nan;
  const auto x = q::upload(ctx, std::vector{1.F, nan, 5.F, 0.1F, nan, -0.5F, nan, 0.F, nan, nan, nan, nan}, {3, 4});
  CHECK_THAT(q::argmin(x, {.axis = 1}).indices, test::has_values(std::vector{1, 0, 0}));
  const auto [values, indices] = q::argmin(x, {.axis = 1, .skip_nan = true});
  CHECK_THAT(indices, test::has_values(std::vector{3, 1, -1}));
  CHECK_THAT(values, test::has_values(std::vector{0.1F, -0.5F, nan}));
}

TEST_CASE("an index may lie past 2^31") {
  const auto& ctx = test::context();
  constexpr i64 at = (i64{1} << 31) + 12345;
  if (std::cmp_less(ctx.device().max_memory_alloc_size(), at + 100)) return;
  const auto x = q::full<std::uint8_t>(ctx, {at + 100}, 1);
  x.slice(0, at, at + 1).assign(2);
  CHECK(q::argmax(x).indices.item() == at);
  CHECK_THAT(q::segmented_argmax(x, q::upload(ctx, std::vector<i64>{0, 5, at + 100})).indices,
             test::has_values(std::vector{i64{0}, at - 5}));
}

TEST_CASE("a nearest-centre search stores no distances") {
  ON_EVERY_PATH(ctx);
  constexpr i64 count = 3000;
  test::random_generator random(1);
  const auto p = random.values<int>(count * 3, -20, 20);
  const auto c = random.values<int>(i64{256} * 3, -20, 20);
  test::extremes<float> expected(count, false, false);
  test::for_each_index({count, 256}, [&](const q::dims& i) {
    double distance = 0;
    for (int k = 0; k < 3; ++k) distance += std::pow(p[i[0] * 3 + k] - c[i[1] * 3 + k], 2);
    expected.add(i[0], i[1], static_cast<float>(distance));
  });
  const auto d = q::cast<float>(q::upload(ctx, p, {count, 1, 3})) - q::upload(ctx, c, {256, 3});
  const auto report = ctx.profile([&] { expected.check(q::argmin(q::lazy_sum(d * d, 2), {.axis = 1})); });
  CHECK(report.bytes_requested < count * 256);
}

TEST_CASE("argmin refuses an empty or missing axis") {
  const auto x = q::empty<int>(test::context(), {0, 4});
  CHECK_THROWS_MATCHES(q::argmin(x, {.axis = 0}), q::argument_error, test::has_message({"argmin", "(0, 4)", "empty"}));
  CHECK_THROWS_MATCHES(q::argmax(x), q::argument_error, test::has_message({"argmax", "empty"}));
  CHECK_THROWS_MATCHES(q::argmin(x, {.axis = -3}), q::argument_error, test::has_message({"axis -3"}));
  CHECK(q::argmin(x, {.axis = 1, .keep_dims = true}).indices.shape() == q::dims{0, 1});
}

namespace {

template <class T>
void check_random_argmin(const q::context& ctx, test::random_generator& random) {
  const bool short_rows = random.is_drawn(0.2);
  const q::dims shape = short_rows ? q::dims{random.between(130, 900), random.between(2, 40)}
                                   : random.shape(random.between(1, 3), random.pick({400, 6000, 70000}));
  const test::host_array<T> host{shape, test::make_tied_values<T>(test::count_elements(shape), random)};
  const auto x = short_rows ? q::upload(ctx, host.values, shape) : test::make_scattered(ctx, host, random);
  const i64 axis = short_rows ? 1 : random.between(-1, std::ssize(shape) - 1);
  q::dims kept = axis < 0 ? q::dims::filled(shape.size(), 1) : shape;
  if (axis >= 0) kept[axis] = 1;

  const bool is_maximum = random.is_drawn(0.5);
  test::extremes<T> expected(test::count_elements(kept), is_maximum, random.is_drawn(0.4));
  test::for_each_index(shape, [&](const q::dims& i) {
    expected.add(test::get_position(kept, i), axis < 0 ? test::get_position(shape, i) : i[axis], host[i]);
  });
  CAPTURE(sizeof(T), shape, x.strides(), x.offset(), axis, expected.is_maximum, expected.skip_nan);
  const q::arg_options options{.axis = axis < 0 ? std::nullopt : std::optional(axis), .skip_nan = expected.skip_nan};
  expected.check(expected.is_maximum ? q::argmax(x, options) : q::argmin(x, options));
}

}  // namespace

TEST_CASE("random argmins with many ties agree with the host", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 14, [&](int seed, test::random_generator& random) {
    const std::array checks{check_random_argmin<float>,
                            check_random_argmin<std::uint8_t>,
                            check_random_argmin<float>,
                            check_random_argmin<std::int16_t>,
                            check_random_argmin<std::uint64_t>,
                            test::has_double() ? check_random_argmin<double> : check_random_argmin<i64>,
                            check_random_argmin<int>};
    checks[seed % checks.size()](ctx, random);
  });
}

TEST_CASE("64-bit values keep their 32-bit positions", "[quick]") {
  const auto& ctx = test::context(test::path::small);
  const auto x = q::upload(ctx, std::vector<i64>{5, 9, 4, 7, 6, 1, 3, 8, 8, 2});
  CHECK_THAT(q::argmin(x.reshape({5, 2}), {.axis = 0}).indices, test::has_values(std::vector{3, 2}));
  CHECK_THAT(q::segmented_argmin(x, q::upload(ctx, std::vector{0, 4, 10})).indices,
             test::has_values(std::vector{2, 1}));
}

#include "fft/reference.hpp"

using test::i64;

namespace {

void check_on_chip(const q::context& ctx, int kind, bool in_double, const q::dims& shape, const q::dims& axes,
                   test::random_generator& random) {
  const auto check = in_double && test::has_double() ? test::check_transform<double> : test::check_transform<float>;
  const auto norm = static_cast<q::norm>(random.between(0, 2));
  const auto commands = test::list_commands(ctx, [&] {
    check(ctx, static_cast<test::fft_kind>(kind), shape, {axes, norm, q::fft_engine::on_chip}, random);
  });
  CHECK_THAT(commands, test::has_command(ctx.tuning().at("fft.vector_bytes") > 0 ? "fft_lines" : "fft_tile") ||
                           test::has_command("fft_mixed"));
}

}  // namespace

TEST_CASE("random images and lines transform on chip as in FFTW", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 4, [&](int seed, test::random_generator& random) {
    const q::dims order = random.is_drawn(0.6) ? q::dims{0, 1, 2} : random.permutation(3);
    q::dims shape = q::dims::filled(3, random.between(1, 5));
    shape[order[1]] = i64{1} << random.between(0, 5);
    shape[order[2]] = i64{1} << random.between(1, 6);
    check_on_chip(ctx, (seed + 2) % 4, random.is_drawn(0.4), shape, {order[1], order[2]}, random);
  });
}

TEST_CASE("lengths with small factors transform on chip as in FFTW", "[quick]") {
  const auto path = GENERATE(test::path::gpu, test::path::small);
  test::for_each_seed(path, 8, [&](int seed, test::random_generator& random) {
    const q::dims order = random.is_drawn(0.6) ? q::dims{0, 1, 2} : random.permutation(3);
    q::dims shape = q::dims::filled(3, random.between(1, 40));
    const bool is_image = random.is_drawn(0.5);
    shape[order[1]] = random.between(2, 16) * random.pick({1, 1, 3});
    shape[order[2]] = 2 * random.between(1, 8) * random.between(1, 13);
    check_on_chip(test::context(path), seed % 4, random.is_drawn(0.3), shape,
                  is_image ? q::dims{order[1], order[2]} : q::dims{order[2]}, random);
  });
}

TEST_CASE("a prime length takes one launch") {
  const auto& ctx = test::context(GENERATE(test::path::cpu, test::path::gpu));
  test::random_generator random(1);
  check_on_chip(ctx, 1, false, {3, 83, 5}, {1}, random);
  const auto plan = q::plan_fft<float>(ctx, {9, 251}, {.engine = q::fft_engine::on_chip});
  const auto z = q::full(ctx, {9, 251}, std::complex(1.F));
  CHECK(ctx.profile([&] { plan(z); }).commands.size() == 1);
  CHECK_THAT(q::abs(plan(z)).slice(1, 0, 1), test::has_values(std::vector(9, 251), 1e-5));
}

TEST_CASE("every length up to 512 keeps the error bound", "[.slow]") {
  test::random_generator random(1);
  for (i64 length = 2; length <= 560; ++length) {
    const q::dims shape{3, length <= 512 ? length : random.between(513, 20'000)};
    const auto check =
        length % 3 == 0 && test::has_double() ? test::check_transform<double> : test::check_transform<float>;
    for (const auto path : {test::path::cpu, test::path::gpu})
      check(test::context(path), static_cast<test::fft_kind>(random.between(0, 3)), shape,
            {.axes = {1}, .engine = q::fft_engine::on_chip}, random);
  }
}

TEST_CASE("the largest images take one launch") {
  const auto& ctx = test::context(test::path::gpu);
  test::random_generator random(1);
  const int kind = GENERATE(0, 2, 3);
  check_on_chip(ctx, kind, true, {2, 128, 128}, {1, 2}, random);
  if (kind == 0 && test::has_double()) {
    const auto z = q::full(ctx, {2, 128, 128}, std::complex(1.0));
    CHECK(ctx.profile([&] { q::fft(z, {.axes = {1, 2}}); }).commands.size() == 1);
  }
  if (kind != 2) return;
  const auto x = q::full(ctx, {2, 128, 128}, 1.F);
  const auto plan = q::plan_rfft<float>(ctx, x.shape(), {.axes = {1, 2}});
  CHECK(plan.engine() == q::fft_engine::on_chip);
  CHECK(ctx.profile([&] { plan(2 * x); }).commands.size() == 1);
}

TEST_CASE("a plan still works when its tile no longer fits") {
  const q::context ctx;
  ctx.tune(q::device_class::gpu);
  const auto plan = q::plan_rfft<float>(ctx, {1, 64, 64}, {.axes = {1, 2}});
  ctx.tune("limit.local_bytes", 4096);
  CHECK_THAT(q::sum(q::abs(plan(q::full(ctx, {1, 64, 64}, 1.F)))), test::has_values(std::vector{4096}, 1e-5));
}

TEST_CASE("every radix of the line kernel agrees with FFTW") {
  test::random_generator random(1);
  check_on_chip(test::context(test::path::cpu), 0, false, {19, 8 * 3 * 5 * 7}, {1}, random);
  check_on_chip(test::context(test::path::cpu), 2, true, {2 * 11 * 13, 9}, {0}, random);
}

TEST_CASE("every pair of sides transforms on chip as in FFTW", "[.slow]") {
  test::random_generator random(1);
  for (i64 height = 8; height <= 128; height *= 2)
    for (i64 width = 8; width <= 128; width *= 2)
      for (const int kind : {static_cast<int>(random.between(0, 1)), 2, 3})
        check_on_chip(test::context(test::path::gpu), kind, random.is_drawn(0.5), {3, height, width}, {1, 2}, random);
}

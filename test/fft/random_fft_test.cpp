#include "fft/reference.hpp"

using test::i64;

TEST_CASE("random transforms agree with FFTW") {
  const auto engine = GENERATE(from_range(test::list_engines()));
  for (int seed = 0; seed < test::get_round_count(8); ++seed) {
    CAPTURE(seed);
    test::random_generator random(4 * seed + static_cast<int>(engine));
    q::dims shape = random.shape(random.between(1, 4), random.pick({400, 6000}));
    q::fft_options options{.norm = static_cast<q::norm>(random.between(0, 2)), .engine = engine};
    for (const i64 axis : random.permutation(shape.size())) {
      if (!options.axes.empty() && (options.axes.size() == 3 || random.is_drawn(0.5))) continue;
      options.axes.push_back(axis);
      if (shape[axis] > 8 && random.is_drawn(0.5)) shape[axis] = i64{1} << std::ilogb(shape[axis]);
    }
    const auto check =
        seed / 4 % 2 == 1 && test::has_double() ? test::check_transform<double> : test::check_transform<float>;
    check(test::context(), static_cast<test::fft_kind>(seed % 4), shape, options, random);
  }
}

TEST_CASE("real transforms of twice a prime agree with FFTW") {
  const auto engine = GENERATE(q::fft_engine::on_chip, q::fft_engine::clfft);
  test::random_generator random(1);
  for (const int kind : {0, 1, 2, 3}) {
    const q::fft_options options{.axes = {1}, .norm = q::norm::ortho, .engine = engine};
    test::check_transform<float>(test::context(), static_cast<test::fft_kind>(kind), {2, 74, 3}, options, random);
  }
}

TEST_CASE("long and awkward lengths agree with FFTW", "[.slow]") {
  const auto engine = GENERATE(from_range(test::list_engines()));
  const auto length = GENERATE(as<i64>(), 1, 2, 1000, 1009, 4099, 16384, 65536, 100003, 1 << 20);
  test::random_generator random(length);
  for (const int kind : {0, 1, 2, 3}) {
    const auto check =
        (kind + length) % 2 == 1 && test::has_double() ? test::check_transform<double> : test::check_transform<float>;
    check(test::context(), static_cast<test::fft_kind>(kind), {2, length}, {.axes = {1}, .engine = engine}, random);
  }
}

TEST_CASE("many real lines that a GPU does by halves agree with FFTW", "[.slow]") {
  test::random_generator random(1);
  for (const int kind : {0, 1, 2, 3})
    test::check_transform<float>(test::context(test::path::gpu), static_cast<test::fft_kind>(kind), {4200, 1000},
                                 {.axes = {1}}, random);
}

#include <clFFT.h>

#include <clocale>
#include <thread>

#include "fft/reference.hpp"

using C = std::complex<float>;

TEST_CASE("a prime length") {
  const auto engine = GENERATE(from_range(test::list_engines()));
  const auto actual = q::fft(q::iota<int>(test::context(), 17), {.engine = engine}).to_vector();
  CHECK(std::abs(actual[0] - C(136, 0)) < 1e-3);
  CHECK(std::abs(actual[1] - C(-8.5F, 45.47098F)) < 1e-3);
}

TEST_CASE("an inverse real transform keeps its input") {
  const auto engine = GENERATE(from_range(test::list_engines()));
  const std::vector<C> spectrum{6, -2, -4, 0};
  const auto x = q::upload(test::context(), spectrum, {2, 2});
  CHECK_THAT(q::irfft(x, 2, {.axes = {0, 1}, .engine = engine}), test::has_values(std::vector{0, 1, 2, 3}, 0, 1e-6));
  CHECK_THAT(x, test::has_values(spectrum));
}

TEST_CASE("the items of a batch never affect one another") {
  const auto engine = GENERATE(from_range(test::list_engines()));
  const auto item = GENERATE(q::dims{1, 256}, q::dims{3, 16}, q::dims{6, 20});
  CAPTURE(engine, item);
  const auto size = test::count_elements(item);
  const q::fft_options options{.axes = {1, 2}, .engine = engine};
  const auto round_trip = [&](const std::vector<float>& values) {
    const auto spectra = q::rfft(q::upload(test::context(), values, {4, item[0], item[1]}), options);
    return q::irfft(spectra, item[1], options).slice(0, 1, {}, 2);
  };
  auto values = test::random_generator(1).values<float>(4 * size, -1, 1);
  const auto clean = round_trip(values).to_vector();
  std::fill_n(values.begin(), size, test::nan);
  std::fill_n(values.begin() + 2 * size, size, 1e30F);
  CHECK_THAT(round_trip(values), test::has_values(clean));
}

TEST_CASE("a warm plan creates no buffers, and writes where it is told") {
  const auto& ctx = test::context();
  const auto plan = q::plan_rfft<float>(ctx, {4, 6, 20}, {.axes = {1, 2}, .engine = q::fft_engine::clfft});
  CHECK(plan.engine() == q::fft_engine::clfft);
  const auto x = q::full(ctx, {4, 6, 20}, 1.F);
  const auto out = q::empty<C>(ctx, {11, 6, 4}).transpose();
  plan(x, out);
  const auto report = ctx.profile([&] { plan(x, out); });
  CHECK(report.buffers_created == 0);
  CHECK(report.compilations.empty());
  CHECK(report.commands.front().name == "rfft: clFFT");
  CHECK_THAT(q::sum(q::abs(out), {.axes = {1, 2}}), test::has_values(std::vector(4, 120), 1e-5));
}

TEST_CASE("a transform's output may be its input") {
  const auto x = q::upload(test::context(), std::vector<C>{1, 2, 3, 4});
  q::fft(x, {.out = x});
  CHECK_THAT(x, test::has_values(std::vector<C>{10, {-2, 2}, -2, {-2, -2}}, 0, 1e-6));
}

TEST_CASE("bad transforms are refused") {
  const auto& ctx = test::context();
  const auto x = q::empty<float>(ctx, {4, 6, 20});
  const auto plan = q::plan_rfft<float>(ctx, x.shape(), {.axes = {1, 2}, .engine = q::fft_engine::clfft});
  CHECK_THROWS_MATCHES(plan(x.transpose()), q::argument_error, test::has_message({"rfft", "(4, 6, 20)", "(20, 6, 4)"}));
  CHECK_THROWS_MATCHES(plan(x, q::empty<C>(ctx, {4, 6, 20})), q::argument_error,
                       test::has_message({"output", "(4, 6, 11)"}));
  CHECK_THROWS_MATCHES(plan(q::cast<C>(x)), q::argument_error, test::has_message({"narrow"}));
  CHECK_THROWS_MATCHES(q::fft(q::empty<C>(ctx, {3, 0})), q::argument_error, test::has_message({"fft", "length of 0"}));
  CHECK_THROWS_MATCHES(q::irfft(x, 0), q::argument_error, test::has_message({"irfft", "length 0"}));
  CHECK(q::rfft(q::empty<float>(ctx, {0, 8})).shape() == q::dims{0, 5});
}

TEST_CASE("a device too small for clFFT still transforms", "[quick]") {
  test::random_generator random(1);
  test::check_transform<float>(test::context(test::path::small), test::fft_kind::fft, {2, 60},
                               {.axes = {1}, .engine = q::fft_engine::clfft}, random);
}

TEST_CASE("the client may tear clFFT down again and again, and reuse quartet's handles") {
  const auto& ctx = test::context();
  const auto x = q::upload(ctx, std::vector<C>{1, 2, 3, 4});
  const auto plan = q::plan_fft<float>(ctx, {4}, {.engine = q::fft_engine::clfft});
  for (const std::size_t plans : {400, 0, 1, 0}) {
    ctx.finish();
    REQUIRE(clfftTeardown() == CLFFT_SUCCESS);
    REQUIRE(clfftSetup(nullptr) == CLFFT_SUCCESS);
    std::vector<clfftPlanHandle> own(plans);
    const std::size_t length = 8;
    for (auto& handle : own) clfftCreateDefaultPlan(&handle, ctx.queue().get_context().get(), CLFFT_1D, &length);

    CHECK_THAT(plan(x), test::has_values(std::vector<C>{10, {-2, 2}, -2, {-2, -2}}, 0, 1e-6));
    for (auto& handle : own) CHECK(clfftDestroyPlan(&handle) == CLFFT_SUCCESS);
  }
}

TEST_CASE("threads may plan at once") {
  const auto engine = GENERATE(from_range(test::list_engines()));
  std::array<C, 3> sums;
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 3; ++i)
      threads.emplace_back(
          [&, i] { sums[i] = q::fft(q::full(test::context(), {5 + i}, C(1)), {.engine = engine}).to_vector()[0]; });
  }
  for (int i = 0; i < 3; ++i) CHECK(std::abs(sums[i] - C(5.F + static_cast<float>(i))) < 1e-5);
}

TEST_CASE("planning neither follows nor changes the locale") {
  const auto engine = GENERATE(from_range(test::list_engines()));
  const test::comma_locale german;
  const std::string before = std::setlocale(LC_ALL, nullptr);
  test::random_generator random(1);
  const auto report = test::context().profile([&] {
    test::check_transform<float>(test::context(), test::fft_kind::ifft, {2, 1200}, {.axes = {1}, .engine = engine},
                                 random);
  });
  CHECK(std::ranges::any_of(report.commands, [](const auto& command) {
    return command.name.ends_with("FFT") || command.name.find("fft_") != std::string::npos;
  }));
  CHECK(std::setlocale(LC_ALL, nullptr) == before);
  CHECK(std::use_facet<std::numpunct<char>>(std::locale()).decimal_point() == ',');
}

TEST_CASE("threads may share a plan while one of them profiles") {
  const auto engine = GENERATE(from_range(test::list_engines()));
  const auto& ctx = test::context();
  const auto plan = q::plan_fft<float>(ctx, {2, 20000}, {.engine = engine});
  std::atomic<int> wrong_count = 0;
  const auto run = [&](float value) {
    const auto x = q::full(ctx, {2, 20000}, C(value));
    const auto expected = plan(x).to_vector();
    for (int i = 0; i < 100; ++i) wrong_count += plan(x).to_vector() == expected ? 0 : 1;
  };
  {
    const std::jthread profiled([&] { ctx.profile([&] { run(1); }); });
    run(2);
  }
  CHECK(wrong_count == 0);
}

TEST_CASE("a length that the device cannot take is refused before anything is allocated") {
  const auto& ctx = test::context();
  const auto report = ctx.profile([&] {
    for (const test::i64 length : {200'000'033L, (1L << 31) - 1, 1L << 40})
      CHECK_THROWS_MATCHES(q::plan_fft<float>(ctx, {length}), q::error, test::has_message({std::to_string(length)}));
  });
  CHECK(report.bytes_requested == 0);
}

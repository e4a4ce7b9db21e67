// Streams whose output overlaps their input, and their limit on memory.
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "support.hpp"

using test::i64;

namespace {

const auto erode = [](const auto& chunk) { return q::minimum_filter(chunk, {5, 3}); };

}  // namespace

TEST_CASE("a filter streams between two mappings of one file") {
  ON_EVERY_PATH(ctx);
  const i64 shift = GENERATE(0, -24, 1000);
  const q::dims shape{600, 8};
  const auto input = test::random_generator(1).values<int>(4800, 0, 1000);
  const std::size_t bytes = 8000 * sizeof(int);
  std::FILE* file = std::tmpfile();
  REQUIRE(ftruncate(fileno(file), bytes) == 0);
  auto* readable = static_cast<int*>(mmap(nullptr, bytes, PROT_READ, MAP_SHARED, fileno(file), 0));
  auto* writable = static_cast<int*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0));
  std::ranges::copy(input, writable + 100);
  const std::span output(writable + 100 + shift, input.size());
  q::stream(ctx, std::span<const int>(readable + 100, input.size()), shape, output, erode,
            {.halo = 2, .memory = 20'000});
  CHECK(std::ranges::equal(output, erode(q::upload(ctx, input, shape)).to_vector()));
  munmap(readable, bytes);
  munmap(writable, bytes);
  std::fclose(file);
}

TEST_CASE("after a failure in place, each item holds its result or its input, as progress last said") {
  ON_EVERY_PATH(ctx);
  const i64 halo = GENERATE(0, 2, 9);
  const int failure_kind = GENERATE(0, 1, 2);
  CAPTURE(halo, failure_kind);
  std::vector<int> values(1000, 1);
  values[700] = failure_kind == 0 ? 5 : 1;
  std::vector<int> expected = values;
  const auto table = q::full(ctx, {2}, 42);
  i64 written_count = 0;
  const auto look_up = [&](const q::array<int>& chunk, i64 first) {
    if (failure_kind == 1 && first > 600) throw std::runtime_error("function");
    return q::map(q::formula<int>("i, t", "t(i)"), chunk, q::whole(table));
  };
  const auto progress = [&](i64 count, i64) {
    written_count = count;
    if (failure_kind == 2 && count > 500) throw std::runtime_error("progress");
  };
  CHECK_THROWS_AS(q::stream(ctx, values, {1000}, values, look_up, {halo, 3000, progress}), std::runtime_error);
  CHECK((written_count > 500 && written_count <= 700));
  std::fill_n(expected.begin(), written_count, 42);
  CHECK(values == expected);
}

TEST_CASE("a chunk with a range_error is not written") {
  ON_EVERY_PATH(ctx);
  const std::vector input{0, 5};
  const auto output = q::pinned<int>(ctx, 2);
  const auto table = q::full(ctx, {2}, 42);
  const auto look_up = [&](const auto& chunk) {
    return q::map(q::formula<int>("i, t", "t(i)"), chunk, q::whole(table));
  };
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {2}, output, look_up), q::range_error, test::has_message({"index 5"}));
  CHECK(output[0] == 0);
}

TEST_CASE("the limit on memory holds for any function") {
  constexpr i64 limit = 4 << 20;
  const q::context ctx;
  const std::vector<float> input(400 * 4099, 1);
  const auto with_temporaries = [](int count) {
    return [count](const q::array<float>& chunk) {
      std::vector temporaries{chunk};
      while (std::ssize(temporaries) <= count) temporaries.push_back(q::evaluate(temporaries.back() + 1));
      return temporaries.back();
    };
  };
  std::vector<float> output(input.size());
  CHECK(ctx.profile([&] {
             q::stream(ctx, input, {400, 4099}, output, with_temporaries(40), {.memory = limit});
           })
            .bytes_created <= limit);
  CHECK(output == std::vector<float>(input.size(), 41));
  CHECK_THROWS_MATCHES(q::stream(ctx, input, {400, 4099}, output, with_temporaries(500), {.memory = limit}),
                       q::out_of_memory, test::has_message({"memory = 4194304"}));

  ctx.release_idle_memory();
  std::vector<std::complex<float>> spectra(400 * 2050);
  const auto transform = [](const auto& chunk) { return q::rfft(chunk); };
  CHECK(ctx.profile([&] {
             q::stream(ctx, input, {400, 4099}, spectra, transform, {.memory = 4 * limit});
           })
            .bytes_created <= 4 * limit);
  CHECK(std::abs(spectra[399 * 2050] - 4099.F) < 0.1);
}

// What the tests share: contexts, seeded data, and a plain host array to compute references with.
#pragma once

#include <cmath>
#include <filesystem>
#include <functional>
#include <limits>
#include <quartet/quartet.hpp>
#include <random>
#include <string>
#include <vector>

#include "matchers.hpp"

namespace q = quartet;

namespace test {

using i64 = std::int64_t;
inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float inf = std::numeric_limits<float>::infinity();

/// `small` is the GPU's kernels on a device with small limits, with 64-bit indices and work split as early as can be.
enum class path { cpu, gpu, small };

/// Shared contexts on the default device. The first has the device's own tuning.
const q::context& context();
const q::context& context(path which);

/// All three, or with QUARTET_TEST_SKIP_SMALL the first two.
const std::vector<path>& list_paths();

/// Runs the rest of the test case once for each path, with `ctx` as its context.
#define ON_EVERY_PATH(ctx)                                           \
  const auto path_ = GENERATE(from_range(test::list_paths()));       \
  INFO("path " << static_cast<int>(path_) << " of cpu, gpu, small"); \
  const q::context& ctx = test::context(path_)

bool has_double();

/// Matches a list of commands that has this one.
inline auto has_command(const char* name) {
  return Catch::Matchers::Predicate<std::vector<std::string>>(
      [=](const std::vector<std::string>& names) { return std::ranges::count(names, name) > 0; }, name);
}

template <class T>
q::array<T> upload_list(std::initializer_list<T> values) {
  return q::upload(context(), values);
}

/// How many random cases to run: `default_count` times QUARTET_TEST_ROUNDS.
int get_round_count(int default_count);

/// Sets or, with a null value, unsets a variable until the end of the scope.
class scoped_variable {
 public:
  scoped_variable(const char* name, const char* value);
  ~scoped_variable();
  scoped_variable(const scoped_variable&) = delete;
  scoped_variable& operator=(const scoped_variable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// A global locale with a decimal comma and digit grouping, until the end of the scope. The C library's changes too,
/// where a German locale is installed.
class comma_locale {
 public:
  comma_locale();
  ~comma_locale();
  comma_locale(const comma_locale&) = delete;
  comma_locale& operator=(const comma_locale&) = delete;
};

class temporary_directory {
 public:
  temporary_directory();
  ~temporary_directory();
  temporary_directory(const temporary_directory&) = delete;
  temporary_directory& operator=(const temporary_directory&) = delete;

  const std::filesystem::path path;
};

class random_generator {
 public:
  explicit random_generator(std::uint64_t seed) : engine_(seed) {}

  i64 between(i64 low, i64 high) {
    return low + static_cast<i64>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool is_drawn(double p) { return real(0, 1) < p; }
  double real(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53);
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  /// Mixes short, odd and aligned extents, with at most `max_count` elements in all.
  q::dims shape(std::size_t rank, i64 max_count);
  q::dims permutation(std::size_t rank);

  template <class T>
  std::vector<T> values(i64 count, double low, double high) {
    std::vector<T> result(count);
    for (T& value : result) {
      if constexpr (std::is_arithmetic_v<T>)
        value = static_cast<T>(real(low, high));
      else
        value = std::complex<double>{real(low, high), real(low, high)};
    }
    return result;
  }

 private:
  std::mt19937_64 engine_;
};

/// Runs `rounds(usual)` cases, with another seed on each path.
void for_each_seed(path which, int default_count, const std::function<void(int seed, random_generator& random)>& check);

i64 count_elements(const q::dims& shape);

/// Calls `visit` with each index of `shape`, in row-major order.
void for_each_index(const q::dims& shape, const std::function<void(const q::dims&)>& visit);

/// The row-major position of `index`, broadcast as in NumPy.
i64 get_position(const q::dims& shape, const q::dims& index);

template <class T>
struct host_array {
  q::dims shape;
  std::vector<T> values;

  const T& operator[](const q::dims& index) const { return values[get_position(shape, index)]; }
};

/// A random way to lay out `shape` in a buffer: dense, or transposed, stepped, reversed and offset.
struct placement {
  q::dims strides;
  i64 offset = 0;
  i64 size = 0;

  placement(const q::dims& shape, random_generator& random);
  i64 operator()(const q::dims& index) const;
};

/// A view that holds `host`, placed at random. It is laid out on the host, so no kernel is trusted.
template <class T>
q::array<T> make_scattered(const q::context& ctx, const host_array<T>& host, random_generator& random) {
  const placement layout(host.shape, random);
  std::vector<T> memory(layout.size, T(77));
  for_each_index(host.shape, [&](const q::dims& index) { memory[layout(index)] = host[index]; });
  return q::view<T>(ctx, q::upload(ctx, memory).buffer(), host.shape, layout.offset, layout.strides);
}

/// The kernels and copies that `action` enqueues, without the names of their operations.
std::vector<std::string> list_commands(const q::context& ctx, const std::function<void()>& action);

}  // namespace test

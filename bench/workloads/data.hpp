// Inputs that both sides can generate, and checks of results against the host.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <complex>
#include <numeric>
#include <quartet/quartet.hpp>
#include <random>
#include <stdexcept>

#include "harness/workload.hpp"

namespace bench {

/// Element `i` of a stream of noise: in [1, 2) for a floating type, and a whole number from 0 to 127 otherwise.
template <class T>
T get_noise(i64 i, std::uint32_t seed = 0) {
  std::uint32_t h = (static_cast<std::uint32_t>(i) + seed * 0x9E3779B9U) * 0x85EBCA6BU;
  h = (h ^ h >> 15) * 0xC2B2AE35U;
  h ^= h >> 16;
  if constexpr (std::integral<T>)
    return static_cast<T>(h >> 25);
  else
    return static_cast<T>(1 + static_cast<float>(h >> 9) * 0x1p-23F);
}

inline i64 count_elements(const q::dims& shape) {
  return std::accumulate(shape.begin(), shape.end(), i64{1}, std::multiplies{});
}

/// The same stream on the device, row-major, starting `offset` elements into its buffer.
template <class T>
q::array<T> make_noise(const q::context& ctx, const q::dims& shape, std::uint32_t seed = 0, i64 offset = 0) {
  const q::formula<T> hash("i, seed", fmt::format(R"(
    uint h = ((uint)i + seed * 0x9E3779B9U) * 0x85EBCA6BU;
    h = (h ^ h >> 15) * 0xC2B2AE35U;
    h ^= h >> 16;
    return {};)",
                                                  std::integral<T> ? "h >> 25" : "1 + (h >> 9) * 0x1p-23F"));
  return q::evaluate(q::map(hash, q::iota<i64>(ctx, count_elements(shape) + offset) - offset, seed))
      .slice(0, offset, {})
      .reshape(shape);
}

/// In [0, 1), on the host and on the device.
inline double get_uniform(i64 i, std::uint32_t seed) { return get_noise<double>(i, seed) - 1; }

inline q::array<float> make_uniform(const q::context& ctx, const q::dims& shape, std::uint32_t seed) {
  return q::evaluate(make_noise<float>(ctx, shape, seed) - 1);
}

/// What a result should hold at its ends and at a sample of other places.
class expectation {
 public:
  using value = std::complex<double>;

  /// `cost` is the terms in one value, which limits the sample. An error may be `tolerance` of the largest value.
  expectation(i64 size, i64 cost, double tolerance, const std::function<value(i64)>& expected) : tolerance_(tolerance) {
    std::mt19937_64 random(size);
    for (i64 k = 0; k < std::clamp<i64>(20'000'000 / std::max<i64>(cost, 1), 1, std::min<i64>(size, 1000)); ++k) {
      positions_.push_back(k == 0 ? size - 1 : k == 1 ? 0 : static_cast<i64>(random() % size));
      values_.push_back(expected(positions_.back()));
    }
  }

  template <class T>
  void check(const q::array<T>& result) const {
    const auto positions = q::upload(result.context(), positions_);
    const auto actual =
        q::map(q::formula<T>("i, all", "all(i)"), positions, q::whole(result.reshape({-1}))).to_vector();
    const double largest = std::abs(std::ranges::max(values_, {}, [](value v) { return std::abs(v); }));
    for (std::size_t k = 0; k < actual.size(); ++k)
      if (!(std::abs(value(actual[k]) - values_[k]) <= tolerance_ * largest))
        throw std::runtime_error("wrong result: element " + std::to_string(positions_[k]) + " is " +
                                 std::to_string(std::real(actual[k])) + ", not " + std::to_string(values_[k].real()));
  }

 private:
  double tolerance_;
  std::vector<i64> positions_;
  std::vector<value> values_;
};

template <class... T>
double get_bytes(const q::array<T>&... arrays) {
  return (static_cast<double>(arrays.size() * sizeof(T)) + ...);
}

/// `compute` returns an array, of which `expected` knows a sample.
template <class Compute>
job make_checked_job(Compute compute, const expectation& expected, double input_bytes) {
  const auto check = [=] {
    const auto result = compute();
    expected.check(result);
    return get_bytes(result);
  };
  return {[=] { compute(); }, check, input_bytes};
}

/// Calls `make` with a zero of the type of that name.
template <class Make>
auto with_type(const std::string& name, const Make& make) {
  if (name == "float") return make(float());
  if (name == "double") return make(double());
  if (name == "int32") return make(std::int32_t());
  if (name == "int16") return make(std::int16_t());
  if (name == "uint8") return make(std::uint8_t());
  throw std::invalid_argument("the type \"" + name + "\" is not float, double, int32, int16 or uint8");
}

inline std::string format_shape(const q::dims& shape) { return fmt::format("{}", fmt::join(shape, " x ")); }

/// The side of a square or a cube of about this many elements.
inline i64 get_side(i64 elements, int rank) { return std::llround(std::pow(elements, 1.0 / rank)); }

/// A row-major matrix that is reduced along one axis.
struct matrix {
  i64 rows;
  i64 columns;
  int axis;
  i64 offset = 0;

  q::dims shape() const { return {rows, columns}; }
  i64 outputs() const { return axis == 0 ? columns : rows; }
  i64 length() const { return axis == 0 ? rows : columns; }
  i64 position(i64 output, i64 k) const { return axis == 0 ? k * columns + output : output * columns + k; }

  std::string description() const {
    return fmt::format("{}, axis {}{}", format_shape(shape()), axis, offset != 0 ? ", misaligned" : "");
  }
};

}  // namespace bench

// Argmin and argmax on the host, one value at a time, and data that is hard on them.
#pragma once

#include "support.hpp"

namespace test {

template <class T>
struct extremes {
  bool is_maximum;
  bool skip_nan;
  std::vector<T> values;
  std::vector<i64> indices;

  extremes(i64 count, bool of_maximum, bool skips) : is_maximum(of_maximum), skip_nan(skips), indices(count, -1) {
    using limits = std::numeric_limits<T>;
    values.assign(count, limits::has_quiet_NaN ? limits::quiet_NaN() : is_maximum ? limits::lowest() : limits::max());
  }

  /// Values come in the order of their indices.
  void add(i64 output, i64 index, T value) {
    T& best = values[output];
    if (skip_nan && std::isnan(value)) return;
    if (indices[output] >= 0 && (std::isnan(best) || (is_maximum ? value <= best : value >= best))) return;
    best = value;
    indices[output] = index;
  }

  void check(const q::indexed<T>& actual) const {
    CHECK_THAT(actual.indices, test::has_values(indices));
    const auto found = actual.values.to_vector();
    CHECK_THAT(found, has_values(values));
    CHECK(std::ranges::equal(found, values,
                             [](T a, T b) { return std::isnan(a) || std::signbit(a) == std::signbit(b); }));
  }
};

/// Few distinct values, so that ties are the rule, with the ends of the type and NaN among them.
template <class T>
std::vector<T> make_tied_values(i64 count, random_generator& random) {
  using limits = std::numeric_limits<T>;
  const i64 spread = random.pick({0, 1, 5, 100});
  const double special = random.pick({0.0, 0.0, 0.001, 0.05, 1.0});
  const bool one_kind = random.is_drawn(0.3);
  const i64 kind = random.between(0, 2);
  std::vector<T> values(count);
  for (T& value : values) {
    value = static_cast<T>(random.between(0, spread));
    if (limits::is_signed && random.is_drawn(0.5)) value = static_cast<T>(-value);
    if (!random.is_drawn(special)) continue;
    const T top = limits::has_infinity ? limits::infinity() : limits::max();
    const T bottom = limits::has_infinity ? static_cast<T>(-top) : limits::lowest();
    value = std::array{top, bottom, limits::quiet_NaN()}[one_kind ? kind : random.between(0, 2)];
  }
  return values;
}

}  // namespace test

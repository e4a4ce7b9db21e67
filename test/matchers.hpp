// Catch2 matchers for quartet's errors and results.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <complex>
#include <string>
#include <vector>

namespace test {

#if __has_include(<catch2/catch_all.hpp>)
using matcher_base = Catch::Matchers::MatcherGenericBase;
#else
using matcher_base = Catch::Matchers::Impl::MatcherUntypedBase;
#endif

/// Matches a string, or an exception's message, that contains each of the parts.
class has_message : public matcher_base {
 public:
  has_message(std::initializer_list<std::string> parts) : parts_(parts) {}

  bool match(const std::string& message) const;
  bool match(const std::exception& failure) const { return match(failure.what()); }
  std::string describe() const override { return "contains each of " + Catch::Detail::stringify(parts_); }

 private:
  std::vector<std::string> parts_;
};

/// Matches an array, an expression or a vector whose elements are within the tolerances of the expected ones. NaN and
/// the infinities match only themselves, in each part of a complex value.
class has_values : public matcher_base {
 public:
  template <class T>
  explicit has_values(const std::vector<T>& expected, double relative = 0, double absolute = 0)
      : expected_(widen(expected)), relative_(relative), absolute_(absolute) {}

  template <class Actual>
  bool match(const Actual& actual) const {
    if constexpr (requires { actual.to_vector(); })
      return match_values(widen(actual.to_vector()));
    else
      return match_values(widen(actual));
  }

  std::string describe() const override { return "has the expected values" + difference_; }

 private:
  using value_list = std::vector<std::complex<long double>>;

  template <class T>
  static value_list widen(const std::vector<T>& values) {
    value_list result(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) result[i] = std::complex<long double>(values[i]);
    return result;
  }

  bool match_values(const value_list& actual) const;

  value_list expected_;
  double relative_;
  double absolute_;
  mutable std::string difference_;
};

}  // namespace test

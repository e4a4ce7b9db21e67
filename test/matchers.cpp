#include "matchers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace test {

bool has_message::match(const std::string& message) const {
  return std::ranges::all_of(parts_,
                             [&](const std::string& chunk) { return message.find(chunk) != std::string::npos; });
}

bool has_values::match_values(const value_list& actual) const {
  difference_ = fmt::format(": it has {} elements, not {}", actual.size(), expected_.size());
  if (actual.size() != expected_.size()) return false;

  const auto get_error = [](long double a, long double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ? 0 : a - b;
  };
  const auto get_finite = [](long double chunk) { return std::isfinite(chunk) ? chunk : 0; };
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const auto a = actual[i];
    const auto b = expected_[i];
    if (a == b) continue;
    const long double error = std::hypot(get_error(a.real(), b.real()), get_error(a.imag(), b.imag()));
    if (error <= absolute_ + relative_ * std::hypot(get_finite(b.real()), get_finite(b.imag()))) continue;
    difference_ = fmt::format(": element {} is ({}, {}), not ({}, {})", i, a.real(), a.imag(), b.real(), b.imag());
    return false;
  }
  difference_.clear();
  return true;
}

}  // namespace test

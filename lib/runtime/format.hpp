// Formats quartet's types with fmt, which ignores the client's locale.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <quartet/dims.hpp>
#include <quartet/element.hpp>
#include <string>

namespace quartet::detail {

/// `(2, 3, 4)`, the type's name in C++, and the scalar's value.
QUARTET_API std::string to_string(const dims& values);
QUARTET_API std::string to_string(dtype type);
QUARTET_API std::string to_string(const scalar& value);

struct to_string_formatter : fmt::formatter<std::string> {
  template <class T>
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::formatter<std::string>::format(detail::to_string(value), context);
  }
};

/// `dims` has no formatter: a client that prints one as a range would define the same template differently.
template <class T>
using format_argument = std::conditional_t<std::is_same_v<T, dims>, std::string, const T&>;

template <class T>
format_argument<T> to_format_argument(const T& value) {
  if constexpr (std::is_same_v<T, dims>) {
    return to_string(value);
  } else {
    return value;
  }
}

template <class... Arguments>
using format_string = fmt::format_string<format_argument<Arguments>...>;

template <class... Arguments>
std::string format_text(format_string<Arguments...> format, const Arguments&... arguments) {
  return fmt::format(format, to_format_argument(arguments)...);
}

template <class... Arguments>
void append(std::string& output, format_string<Arguments...> format, const Arguments&... arguments) {
  fmt::format_to(std::back_inserter(output), format, to_format_argument(arguments)...);
}

}  // namespace quartet::detail

template <>
struct fmt::formatter<quartet::detail::dtype> : quartet::detail::to_string_formatter {};
template <>
struct fmt::formatter<quartet::detail::scalar> : quartet::detail::to_string_formatter {};

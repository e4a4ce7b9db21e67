// Types that keep a braced list of axes from being read as other options. Not part of the interface.
#pragma once

#include <concepts>
#include <quartet/dims.hpp>

namespace quartet::detail {

/// A `bool` that no integer converts to.
class flag {
 public:
  template <std::same_as<bool> B>
  constexpr flag(B value) : value_(value) {}

  constexpr operator bool() const { return value_; }

 private:
  bool value_;
};

template <class I>
concept axis_index = std::integral<I> && !std::same_as<I, bool>;

/// Two or more axes in braces. One alone already initialises the options' first member.
struct axis_list {
  template <axis_index First, axis_index Second, axis_index... Rest>
  axis_list(First first, Second second, Rest... rest) : values(first, second, rest...) {}

  dims values;
};

}  // namespace quartet::detail

#define QUARTET_UNPARENTHESIZE(...) __VA_ARGS__

/// Follows a template header. Defines `name(parameters, {axes…})` as `callee(arguments, {.axes = {axes…}})`.
#define QUARTET_AXIS_LIST_OVERLOAD(name, callee, parameters, ...)                          \
  auto name(QUARTET_UNPARENTHESIZE parameters, const ::quartet::detail::axis_list& axes) { \
    return callee(__VA_ARGS__, {.axes = axes.values});                                     \
  }

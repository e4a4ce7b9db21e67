#pragma once

#include <quartet/detail/config.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <iterator>
#include <limits>
#include <utility>

namespace quartet {

namespace detail {
template <class R>
concept integer_range = std::integral<std::iter_value_t<decltype(std::begin(std::declval<const R&>()))>>;

[[noreturn]] QUARTET_API void throw_rank_error();
}  // namespace detail

/// One integer per axis, eight at most: a shape, strides, a window or a list of axes.
/// Converts from `{2, n, 4}` with any mix of integer types, and from any range of integers.
class dims {
 public:
  using value_type = std::int64_t;
  static constexpr std::size_t capacity = 8;

  dims() = default;

  template <std::integral First, std::integral... Rest>
  dims(First first, Rest... rest) {
    append(first);
    (append(rest), ...);
  }

  template <detail::integer_range R>
  dims(const R& range) {
    for (const auto value : range) append(value);
  }

  static dims filled(std::size_t count, value_type value) {
    dims result;
    while (result.size() < count) result.push_back(value);
    return result;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  value_type* begin() { return values_.data(); }
  value_type* end() { return begin() + size_; }
  const value_type* begin() const { return values_.data(); }
  const value_type* end() const { return begin() + size_; }
  value_type& operator[](std::size_t i) { return values_[i]; }
  value_type operator[](std::size_t i) const { return values_[i]; }
  value_type& back() { return values_[size_ - 1]; }
  value_type back() const { return values_[size_ - 1]; }
  bool contains(value_type value) const { return std::find(begin(), end(), value) != end(); }

  void push_back(value_type value) {
    if (size_ == capacity) detail::throw_rank_error();
    values_[size_++] = value;
  }

  friend bool operator==(const dims& a, const dims& b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

 private:
  // A huge unsigned value must stay huge: wrapped, it would read as "count from the end".
  template <std::integral I>
  void append(I value) {
    constexpr auto max_value = std::numeric_limits<value_type>::max();
    push_back(std::cmp_greater(+value, max_value) ? max_value : static_cast<value_type>(value));
  }

  std::array<value_type, capacity> values_{};
  std::size_t size_ = 0;
};

/// Writes `(2, 3, 4)`.
QUARTET_API std::ostream& operator<<(std::ostream& out, const dims& values);

}  // namespace quartet

#pragma once

#include <quartet/detail/config.hpp>

#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>

namespace quartet {

/// What an array can hold: `bool`, 8- to 64-bit integers, `float`, `double` and their `std::complex`.
template <class T>
concept element = (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double> ||
                  std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

namespace detail {

/// The element type at run time. The integers are in the order of C++'s conversion ranks.
enum class dtype : std::uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, c64, c128 };

template <dtype D>
using element_of = std::tuple_element_t<
    static_cast<std::size_t>(D),
    std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
               std::uint64_t, float, double, std::complex<float>, std::complex<double>>>;

/// A `bool` is stored in one byte, and any value but 0 reads as true.
template <element T>
using stored_type = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

template <element T>
inline constexpr dtype dtype_of = [] {
  if (std::same_as<T, bool>) return dtype::boolean;
  if (std::integral<T>) return static_cast<dtype>(1 + 2 * std::countr_zero(sizeof(T)) + std::unsigned_integral<T>);
  if (std::floating_point<T>) return sizeof(T) == 4 ? dtype::f32 : dtype::f64;
  return sizeof(T) == 8 ? dtype::c64 : dtype::c128;
}();

/// `bool` counts as an unsigned integer.
constexpr bool is_integer(dtype type) { return type <= dtype::u64; }
constexpr bool is_unsigned(dtype type) { return is_integer(type) && static_cast<int>(type) % 2 == 0; }
constexpr bool is_complex(dtype type) { return type >= dtype::c64; }
constexpr bool is_double(dtype type) { return type == dtype::f64 || type == dtype::c128; }

constexpr std::int64_t get_size(dtype type) {
  return std::array{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16}[static_cast<std::size_t>(type)];
}

/// One value of any element type.
struct scalar {
  scalar() = default;

  template <element T>
  explicit scalar(T value) : type(dtype_of<T>) {
    std::memcpy(bytes.data(), &value, sizeof value);
  }

  dtype type{};
  std::array<std::byte, 16> bytes{};
};

/// `static_cast`, which also takes any real number to a complex one.
template <element To, class From>
constexpr To convert(From value) {
  if constexpr (is_complex(dtype_of<To>) && std::is_arithmetic_v<From>)
    return To(static_cast<typename To::value_type>(value));
  else
    return static_cast<To>(value);
}

}  // namespace detail
}  // namespace quartet

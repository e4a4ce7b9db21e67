#include "runtime/scalars.hpp"

#include <cmath>

#include "runtime/format.hpp"

namespace quartet::detail {

namespace {

template <class Visitor>
auto visit_scalar(const scalar& value, const Visitor& visitor) {
  return visit_type(value.type, [&]<class T>(T typed) {
    std::memcpy(static_cast<void*>(&typed), value.bytes.data(), sizeof typed);
    return visitor(typed);
  });
}

// Unlike `std::real`, this keeps an integer's type.
template <class T>
auto get_real(T value) {
  if constexpr (std::is_arithmetic_v<T>)
    return value;
  else
    return value.real();
}

}  // namespace

exact_number to_exact(const scalar& value) {
  return visit_scalar(value, []<class T>(T typed) -> exact_number {
    if constexpr (std::integral<T> && sizeof(T) == 8) {
      const double high = static_cast<double>(typed >> 32) * 0x1p32;
      const auto low = static_cast<double>(typed & 0xffffffff);
      const double rounded = high + low;
      return {rounded, (high - rounded) + low};
    } else {
      return {static_cast<double>(get_real(typed))};
    }
  });
}

scalar get_real_part(const scalar& value) {
  return visit_scalar(value, [](auto typed) { return scalar(get_real(typed)); });
}

scalar get_imaginary_part(const scalar& value) {
  return visit_scalar(value, [](auto typed) { return scalar(std::imag(typed)); });
}

scalar saturate(const scalar& value, dtype type) {
  if (is_integer(type)) {
    const exact_number exact = to_exact(value);
    if (std::isnan(exact.rounded)) return make_scalar(type, 0);
    if (exact <= to_exact(get_lowest(type))) return get_lowest(type);
    if (exact >= to_exact(get_highest(type))) return get_highest(type);
  }
  return visit_scalar(value, [&](auto typed) {
    return visit_type(type, [&]<class T>(T) { return scalar(convert<T>(get_real(typed))); });
  });
}

std::optional<scalar> try_convert(const scalar& value, dtype type) {
  if (value.type == type) return value;
  if (is_complex(value.type)) {
    if (!is_complex(type)) return std::nullopt;
    std::optional<scalar> result = try_convert(get_real_part(value), type);
    const std::optional<scalar> imaginary = try_convert(get_imaginary_part(value), get_real_type(type));
    if (!result || !imaginary) return std::nullopt;
    std::copy_n(imaginary->bytes.begin(), get_size(imaginary->type), result->bytes.begin() + get_size(imaginary->type));
    return result;
  }
  const scalar result = saturate(value, type);
  const bool fits = is_integer(type) ? to_exact(result) == to_exact(value)
                                     : std::isinf(to_exact(result).rounded) == std::isinf(to_exact(value).rounded);
  return fits ? std::optional(result) : std::nullopt;
}

std::string to_string(const scalar& value) {
  return visit_scalar(value, []<class T>(T typed) {
    if constexpr (std::is_arithmetic_v<T>)
      return fmt::to_string(+typed);
    else
      return fmt::format("({},{})", typed.real(), typed.imag());
  });
}

}  // namespace quartet::detail

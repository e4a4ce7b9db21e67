#include "host/number_text.hpp"

#include <charconv>
#include <cmath>
#include <optional>

#include "runtime/format.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

using text_list = std::vector<std::string>;

constexpr int max_fraction_digits = 8;

// The digits before and after the point, and the exponent with its sign.
struct decimal {
  std::string whole, fraction, exponent;
};

// Without a precision, it has the fewest digits that identify the value.
template <std::floating_point T>
decimal to_decimal(T value, bool is_scientific, std::optional<int> precision = {}) {
  std::array<char, 64> buffer{};
  const auto notation = is_scientific ? std::chars_format::scientific : std::chars_format::fixed;
  char* const end = buffer.data() + buffer.size();
  const std::string text(buffer.data(), precision ? std::to_chars(buffer.data(), end, value, notation, *precision).ptr
                                                  : std::to_chars(buffer.data(), end, value, notation).ptr);
  const std::string mantissa = text.substr(0, text.find('e'));
  const std::size_t point = mantissa.find('.');
  return {mantissa.substr(0, point), point == std::string::npos ? "" : mantissa.substr(point + 1),
          is_scientific ? text.substr(mantissa.size() + 1) : ""};
}

template <std::floating_point T>
decimal to_short_decimal(T value, bool is_scientific) {
  decimal result = to_decimal(value, is_scientific);
  if (result.fraction.size() > max_fraction_digits) result = to_decimal(value, is_scientific, max_fraction_digits);
  result.fraction.erase(result.fraction.find_last_not_of('0') + 1);
  return result;
}

template <std::floating_point T>
bool needs_exponent(const std::vector<T>& values) {
  T min_magnitude = INFINITY, max_magnitude = 0;
  for (const T value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    min_magnitude = std::min(min_magnitude, std::abs(value));
    max_magnitude = std::max(max_magnitude, std::abs(value));
  }
  return max_magnitude >= (sizeof(T) == 4 ? 1e6 : 1e8) || min_magnitude < T(1e-4) ||
         max_magnitude / min_magnitude > 1000;
}

const char* get_special_name(double value) { return std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf"; }

std::string add_sign(const std::string& text, bool is_signed) {
  return is_signed && text[0] != '-' ? fmt::format("+{}", text) : text;
}

void align_right(text_list& texts, std::size_t min_width = 0) {
  for (const std::string& text : texts) min_width = std::max(min_width, text.size());
  for (std::string& text : texts) text = fmt::format("{:>{}}", text, min_width);
}

template <std::floating_point T>
text_list format_values(const std::vector<T>& values, bool is_signed = false) {
  const bool is_scientific = needs_exponent(values);
  std::size_t fraction_width = 0, exponent_width = 0;
  for (const T value : values) {
    if (!std::isfinite(value)) continue;
    const decimal digits = to_short_decimal(value, is_scientific);
    fraction_width = std::max(fraction_width, digits.fraction.size());
    exponent_width = std::max(exponent_width, digits.exponent.size());
  }

  text_list texts;
  for (const T value : values) {
    if (!std::isfinite(value)) {
      texts.push_back(add_sign(get_special_name(value), is_signed));
      continue;
    }
    decimal digits = to_short_decimal(value, is_scientific);
    if (is_scientific && digits.fraction.size() < fraction_width)
      digits = to_decimal(value, true, static_cast<int>(fraction_width));
    std::string& text =
        texts.emplace_back(fmt::format("{}.{:{}}", add_sign(digits.whole, is_signed), digits.fraction, fraction_width));
    if (is_scientific) append(text, "e{}{:0>{}}", digits.exponent[0], digits.exponent.substr(1), exponent_width - 1);
  }
  align_right(texts);
  return texts;
}

template <std::floating_point T>
text_list format_values(const std::vector<std::complex<T>>& values) {
  std::vector<T> real_parts, imaginary_parts;
  for (const std::complex<T>& value : values) {
    real_parts.push_back(value.real());
    imaginary_parts.push_back(value.imag());
  }
  text_list texts = format_values(real_parts);
  for (std::size_t i = 0; const std::string& text : format_values(imaginary_parts, true)) {
    const std::size_t end = text.find_last_not_of(' ') + 1;
    append(texts[i++], "{}j{}", text.substr(0, end), text.substr(end));
  }
  return texts;
}

template <std::floating_point T>
std::string format_real(T value, const char* whole_suffix) {
  if (!std::isfinite(value)) return get_special_name(value);
  const bool is_scientific = value != 0 && (std::abs(value) < 1e-4 || std::abs(value) >= (sizeof(T) == 4 ? 1e6 : 1e16));
  const auto [whole, fraction, exponent] = to_decimal(value, is_scientific);
  if (is_scientific) return fmt::format("{}{}{}e{}", whole, fraction.empty() ? "" : ".", fraction, exponent);
  return fraction.empty() ? whole + whole_suffix : fmt::format("{}.{}", whole, fraction);
}

template <class T>
std::vector<stored_type<T>> decode_elements(std::span<const std::byte> bytes) {
  std::vector<stored_type<T>> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

}  // namespace

text_list format_elements(dtype type, std::span<const std::byte> bytes) {
  return visit_type(type, [&]<class T>(T) {
    if constexpr (std::integral<T>) {
      text_list texts;
      for (const auto value : decode_elements<T>(bytes))
        texts.push_back(std::same_as<T, bool> ? (value != 0 ? "True" : "False") : fmt::to_string(+value));
      align_right(texts, std::same_as<T, bool> ? 5 : 0);
      return texts;
    } else {
      return format_values(decode_elements<T>(bytes));
    }
  });
}

std::string format_scalar(dtype type, std::span<const std::byte> bytes) {
  return visit_type(type, [&]<class T>(T) {
    if constexpr (std::integral<T>) {
      const std::string text = format_elements(type, bytes)[0];
      return text.substr(text.find_first_not_of(' '));
    } else if constexpr (std::floating_point<T>) {
      return format_real(decode_elements<T>(bytes)[0], ".0");
    } else {
      const T value = decode_elements<T>(bytes)[0];
      const std::string imaginary_part = format_real(value.imag(), "") + 'j';
      if (value.real() == 0 && !std::signbit(value.real())) return imaginary_part;
      return fmt::format("({}{})", format_real(value.real(), ""), add_sign(imaginary_part, true));
    }
  });
}

}  // namespace quartet::detail

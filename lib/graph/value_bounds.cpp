#include "graph/value_bounds.hpp"

namespace quartet::detail {

value_bounds value_bounds::from_type(dtype type) {
  static const auto table = [] {
    std::array<value_bounds, static_cast<std::size_t>(dtype::c128) + 1> all;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto each = static_cast<dtype>(i);
      all[i] = {each, to_exact(get_lowest(each)), to_exact(get_highest(each))};
    }
    return all;
  }();
  return table[static_cast<std::size_t>(type)];
}

value_bounds value_bounds::from_scalar(const scalar& value) {
  if (is_complex(value.type)) return from_type(value.type);
  const exact_number exact = to_exact(value);
  const auto is_exact_in = [&](dtype type) { return to_exact(saturate(value, type)) == exact; };
  if (is_integer(value.type)) return {value.type, exact, exact};
  if (is_exact_in(dtype::i32)) return {dtype::i32, exact, exact};
  return from_type(is_exact_in(dtype::f32) ? dtype::f32 : value.type);
}

bool value_bounds::fits_exactly(dtype target) const {
  if (!is_integer(type)) return widens(type, target);
  if (is_integer(target)) return low >= from_type(target).low && high <= from_type(target).high;
  const double limit = is_double(target) ? 0x1p53 : 0x1p24;
  return low >= exact_number{-limit} && high <= exact_number{limit};
}

value_bounds get_union(const value_bounds& a, const value_bounds& b) {
  if (is_integer(a.type) && is_integer(b.type)) return {dtype::i64, std::min(a.low, b.low), std::max(a.high, b.high)};
  const auto get_floating_type = [](const value_bounds& bounds) {
    return !is_integer(bounds.type) ? bounds.type : bounds.fits_exactly(dtype::f32) ? dtype::f32 : dtype::f64;
  };
  return value_bounds::from_type(get_common_type(get_floating_type(a), get_floating_type(b)));
}

value_bounds get_minimum(const value_bounds& a, const value_bounds& b) {
  value_bounds result = get_union(a, b);
  if (is_integer(result.type)) result.high = std::min(a.high, b.high);
  return result;
}

value_bounds get_maximum(const value_bounds& a, const value_bounds& b) {
  value_bounds result = get_union(a, b);
  if (is_integer(result.type)) result.low = std::max(a.low, b.low);
  return result;
}

}  // namespace quartet::detail

// The untyped filters. Not part of the interface.
#pragma once

#include <optional>
#include <quartet/detail/reduce.hpp>
#include <type_traits>
#include <vector>

namespace quartet {

/// What lies beyond the ends of `a b c d`.
enum class boundary {
  reflect,   ///< `b a | a b c d | d c`
  mirror,    ///< `c b | a b c d | c b`
  nearest,   ///< `a a | a b c d | d d`
  wrap,      ///< `c d | a b c d | a b`
  constant,  ///< the option `value`
  valid,     ///< nothing: each axis shrinks by the window less one
};

namespace detail {

/// Any real number, with every digit of a 64-bit integer.
struct number {
  template <class T>
  requires std::is_arithmetic_v<T> number(T given) : value(static_cast<long double>(given)) {}

  long double value;
};

/// One real number, a braced list of them or a vector.
struct numbers {
  template <class... T>
  requires(std::is_arithmetic_v<T>&&...) numbers(T... given) : values{static_cast<double>(given)...} {}
  numbers(std::vector<double> given) : values(std::move(given)) {}

  std::vector<double> values;
};

}  // namespace detail

struct filter_options {
  quartet::boundary boundary = boundary::reflect;
  detail::number value = 0;
  dims origin{};                                ///< a positive entry moves the window back along its axis
  std::optional<std::int64_t> channel_axis{};   ///< for weights: this axis picks a filter instead of being filtered
  detail::output out{};                         ///< may be the input
  dims order{};                                 ///< for a Gaussian: of the derivative along each axis
  std::optional<double> truncate{};             ///< for a Gaussian: the window's radius in sigmas, 4 by default
  std::vector<quartet::boundary> boundaries{};  ///< one for each axis, in place of `boundary`
  std::optional<std::int64_t> steps{};          ///< for `stencil`: the results replace the first fields, so many times
};

namespace detail {

/// A box's extents, or a footprint.
struct window_argument {
  dims extents{};
  std::optional<node_ptr> footprint{};
};

/// `rank` counts from the minimum, or from the maximum if it is negative. None is the median.
QUARTET_API tensor filter_by_rank(const char* name, const node_ptr& input, std::optional<std::int64_t> rank,
                                  const window_argument& window, const filter_options& options);
QUARTET_API tensor filter_by_percentile(const node_ptr& input, double percentile, const window_argument& window,
                                        const filter_options& options);
QUARTET_API tensor mean_filter(const node_ptr& input, const dims& window, const filter_options& options);
QUARTET_API tensor gaussian_filter(const node_ptr& input, const std::vector<double>& sigmas,
                                   const filter_options& options);
QUARTET_API std::vector<tensor> formula_stencil(const std::vector<node_ptr>& arguments, const dims& window,
                                                const std::vector<function_ptr>& formulas,
                                                const filter_options& options);
QUARTET_API tensor weighted_filter(const char* name, const node_ptr& input, const node_ptr& weights, bool flipped,
                                   const filter_options& options);

}  // namespace detail
}  // namespace quartet

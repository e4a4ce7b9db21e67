// Filters with scipy.ndimage's answers. A window has one extent for each axis, or one for all. An extent of 1 makes
// its axis a batch. NaN spreads to exactly the windows that hold one.
#pragma once

#include <quartet/detail/filter.hpp>
#include <quartet/map.hpp>
#include <tuple>

namespace quartet {

namespace detail {

template <class A, class W>
auto weighted(const char* name, const A& input, const W& weights, bool flipped, const filter_options& options) {
  return array<element_of<get_correlation_type(value_dtype<A>, value_dtype<W>)>>(
      weighted_filter(name, to_node(input), to_node(weights), flipped, options));
}

template <class F>
concept footprint_like = array_like<F> && widens(value_dtype<F>, dtype::u8);

/// A window's extents, or a footprint.
template <class W>
concept window_like = footprint_like<W> || std::convertible_to<W, dims>;

template <window_like W>
window_argument to_untyped_window(const W& window) {
  if constexpr (array_like<W>)
    return {.footprint = to_node(window)};
  else
    return {dims(window)};
}

template <class A, class W>
auto select_rank(const char* name, const A& input, std::optional<std::int64_t> rank, const W& window,
                 const filter_options& options) {
  return array<typename A::value_type>(filter_by_rank(name, to_node(input), rank, to_untyped_window(window), options));
}

struct rank_filter_function {
  template <real_operands A, window_like W = dims>
  auto operator()(const A& input, std::int64_t rank, const W& window, const filter_options& options = {}) const {
    return detail::select_rank("rank_filter", input, rank, window, options);
  }
};

struct percentile_filter_function {
  template <real_operands A, window_like W = dims>
  auto operator()(const A& input, double percentile, const W& window, const filter_options& options = {}) const {
    return array<typename A::value_type>(
        filter_by_percentile(to_node(input), percentile, to_untyped_window(window), options));
  }
};

}  // namespace detail

/// `window` is a box's extents, or a footprint: an array of `bool` or `std::uint8_t` with the input's rank, whose zeros
/// are holes. A footprint is read back to the host, so the call waits for it.
template <detail::real_operands A, detail::window_like W = dims>
auto minimum_filter(const A& input, const W& window, const filter_options& options = {}) {
  return detail::select_rank("minimum_filter", input, 0, window, options);
}

template <detail::real_operands A, detail::window_like W = dims>
auto maximum_filter(const A& input, const W& window, const filter_options& options = {}) {
  return detail::select_rank("maximum_filter", input, -1, window, options);
}

/// Of an even number of values, the upper middle one.
template <detail::real_operands A, detail::window_like W = dims>
auto median_filter(const A& input, const W& window, const filter_options& options = {}) {
  return detail::select_rank("median_filter", input, std::nullopt, window, options);
}

/// `rank_filter(input, rank, window, options)` gives the value that has `rank` lower ones in its window. A negative
/// rank counts from the maximum, which is -1. `percentile_filter` takes a percentage, from -100 to 100, in its place.
inline constexpr detail::rank_filter_function rank_filter;
inline constexpr detail::percentile_filter_function percentile_filter;

/// The mean of each window. That of integers is `float`.
template <array_like A>
auto uniform_filter(const A& input, const dims& window, const filter_options& options = {}) {
  return array<detail::element_of<get_floating_type(detail::value_dtype<A>)>>(
      detail::mean_filter(detail::to_node(input), window, options));
}

/// `sigma` has one entry for each axis, or one for all; 0 makes its axis a batch. It takes `.order` and `.truncate`.
template <array_like A>
auto gaussian_filter(const A& input, const detail::numbers& sigma, const filter_options& options = {}) {
  return array<detail::element_of<get_floating_type(detail::value_dtype<A>)>>(
      detail::gaussian_filter(detail::to_node(input), sigma.values, options));
}

/// The sum of each window times `weights`, in the type of `input * weights`, or in 64 bits for 16-bit integers.
/// Zero weights are skipped. The weights have the input's rank, and at most three filtered axes. Along `.channel_axis`
/// they have the input's extent. Complex weights are conjugated.
template <array_like A, array_like W>
auto correlate(const A& input, const W& weights, const filter_options& options = {}) {
  return detail::weighted("correlate", input, weights, false, options);
}

/// `correlate` with the weights reversed along each filtered axis, and not conjugated.
template <array_like A, array_like W>
auto convolve(const A& input, const W& weights, const filter_options& options = {}) {
  return detail::weighted("convolve", input, weights, true, options);
}

/// Each function of each window. Their parameters are the `arguments`: fields, which broadcast together, scalars and
/// `whole` tables. A function calls a field with one offset from the output for each axis, as in `u(0, -1)`. An offset
/// outside the window is thrown as a `range_error` when the result is read.
template <element... T, detail::argument... A>
requires((array_like<A> || ...) &&
         sizeof...(T) > 0) std::tuple<array<T>...> stencil(const std::tuple<A...>& arguments, const dims& window,
                                                           const std::tuple<formula<T>...>& functions,
                                                           const filter_options& options = {}) {
  const auto to_nodes = [](const A&... each) { return std::vector<detail::node_ptr>{detail::to_node(each)...}; };
  const auto to_functions = [](const formula<T>&... each) {
    return std::vector<detail::function_ptr>{each.untyped()...};
  };
  const std::vector<detail::tensor> results =
      detail::formula_stencil(std::apply(to_nodes, arguments), window, std::apply(to_functions, functions), options);
  return [&]<std::size_t... I>(std::index_sequence<I...>) { return std::tuple<array<T>...>(array<T>(results[I])...); }
  (std::index_sequence_for<T...>());
}

template <element T, detail::argument... A>
requires(array_like<A> || ...) array<T> stencil(const std::tuple<A...>& arguments, const dims& window,
                                                const formula<T>& function, const filter_options& options = {}) {
  return std::get<0>(quartet::stencil(arguments, window, std::tuple(function), options));
}

template <array_like A, class F>
auto stencil(const A& field, const dims& window, const F& functions, const filter_options& options = {}) {
  return quartet::stencil(std::tuple(field), window, functions, options);
}

}  // namespace quartet

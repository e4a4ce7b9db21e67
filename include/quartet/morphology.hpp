// Morphology and connected components with scipy.ndimage's answers. They are function objects, so that
// argument-dependent lookup cannot confuse them with a client's own.
#pragma once

#include <quartet/stencil.hpp>

namespace quartet {

struct components {
  array<std::int32_t> labels;  ///< 0 for the background, and else 1 to `count`
  std::int64_t count;
};

namespace detail {

QUARTET_API tensor filter_morphology(const node_ptr& input, const window_argument& window, bool is_closing,
                                     bool is_tophat, const filter_options& options);
QUARTET_API std::pair<tensor, std::int64_t> find_components(const node_ptr& mask, std::int64_t connectivity);

template <bool IsClosing, bool IsTophat>
struct morphology_function {
  template <real_operands A, window_like W = dims>
  auto operator()(const A& input, const W& window, const filter_options& options = {}) const {
    return array<typename A::value_type>(
        filter_morphology(to_node(input), to_untyped_window(window), IsClosing, IsTophat, options));
  }
};

struct label_function {
  template <array_like A>
  components operator()(const A& mask, std::int64_t connectivity = 1) const {
    const auto [labels, count] = find_components(to_node(mask), connectivity);
    return {array<std::int32_t>(labels), count};
  }
};

}  // namespace detail

/// Of `(input, window, options)`, as for `minimum_filter`. An opening is a minimum and then a maximum over the reversed
/// window, and a closing is those in the other order.
inline constexpr detail::morphology_function<false, false> grey_opening;
inline constexpr detail::morphology_function<true, false> grey_closing;

/// The input less its opening, and its closing less the input.
inline constexpr detail::morphology_function<false, true> white_tophat;
inline constexpr detail::morphology_function<true, true> black_tophat;

/// `label_components(mask, connectivity)` numbers the connected regions that are not zero, in the row-major order of
/// their first elements. Neighbours differ by 1 along at most `connectivity` axes, of the mask's one to three. It waits
/// for the count.
inline constexpr detail::label_function label_components;

}  // namespace quartet

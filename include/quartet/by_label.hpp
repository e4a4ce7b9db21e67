// Counts and reductions by label. They are function objects, so that argument-dependent lookup cannot confuse them with
// a client's own.
//
// A label outside `[0, label_count)` is thrown as a `range_error` when the result is read. Results repeat bit for bit,
// and a huge value or a NaN affects only its own label.
#pragma once

#include <quartet/reduce.hpp>

namespace quartet {
namespace detail {

QUARTET_API tensor count_labels(const node_ptr& labels, std::int64_t label_count);
QUARTET_API tensor compute_histogram(const node_ptr& input, std::int64_t bin_count, double low, double high);
QUARTET_API tensor reduce_by_label(reduce_kind kind, const node_ptr& values, const node_ptr& labels,
                                   std::int64_t label_count);

constexpr dtype get_by_label_type(reduce_kind kind, dtype type) {
  return kind == reduce_kind::sum ? get_sum_type(type) : kind == reduce_kind::mean ? get_floating_type(type) : type;
}

struct bincount_function {
  template <integer_operands L>
  auto operator()(const L& labels, std::int64_t label_count) const {
    return array<std::int64_t>(count_labels(to_node(labels), label_count));
  }
};

struct histogram_function {
  template <real_operands A>
  auto operator()(const A& input, std::int64_t bin_count, double low, double high) const {
    return array<std::int64_t>(compute_histogram(to_node(input), bin_count, low, high));
  }
};

template <reduce_kind Kind>
struct by_label_function {
  template <array_like A, integer_operands L>
  requires(Kind < reduce_kind::minimum || real_operands<A>) auto operator()(const A& values, const L& labels,
                                                                            std::int64_t label_count) const {
    return array<element_of<get_by_label_type(Kind, value_dtype<A>)>>(
        reduce_by_label(Kind, to_node(values), to_node(labels), label_count));
  }
};

}  // namespace detail

/// `bincount(labels, label_count)` gives how often each label occurs.
inline constexpr detail::bincount_function bincount;

/// `histogram(input, bin_count, low, high)` counts the values in equal bins, the last of which includes `high`. It
/// drops the others, and NaN. The edges are those of `numpy.linspace`, and are compared exactly.
inline constexpr detail::histogram_function histogram;

/// `sum_by_label(values, labels, label_count)`. The labels have the shape of the values' leading axes, which the result
/// replaces by one of `label_count`. Types and accuracy are those of `sum`, `mean`, `min` and `max`. A label without
/// values gives a sum of 0, and otherwise NaN or the integer type's identity.
inline constexpr detail::by_label_function<detail::reduce_kind::sum> sum_by_label;
inline constexpr detail::by_label_function<detail::reduce_kind::mean> mean_by_label;
inline constexpr detail::by_label_function<detail::reduce_kind::minimum> min_by_label;
inline constexpr detail::by_label_function<detail::reduce_kind::maximum> max_by_label;

}  // namespace quartet

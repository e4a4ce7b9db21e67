// Padding, rolling and joining. New names are function objects, so that argument-dependent lookup cannot confuse them
// with a client's own.
#pragma once

#include <quartet/detail/shapes.hpp>
#include <quartet/expression.hpp>
#include <tuple>

namespace quartet {
namespace detail {

template <array_like First, array_like... Rest>
inline constexpr dtype joined_dtype = [] {
  dtype type = value_dtype<First>;
  ((type = get_selection_type({type}, {value_dtype<Rest>})), ...);
  return type;
}();

/// The items in the type that `where` would give them.
template <array_like... A>
auto to_common_type(const std::tuple<A...>& items) {
  const auto convert_items = [](const A&... item) {
    return std::array{quartet::cast<element_of<joined_dtype<A...>>>(item)...};
  };
  return std::apply(convert_items, items);
}

struct pad_function {
  template <array_like A>
  auto operator()(const A& input, const dims& before, const dims& after, const pad_options& options = {}) const {
    return expression<typename A::value_type>(detail::pad(to_node(input), before, after, options));
  }
};

struct roll_function {
  template <array_like A>
  auto operator()(const A& input, const dims& shifts, const dims& axes = {}) const {
    return expression<typename A::value_type>(detail::roll(to_node(input), shifts, axes));
  }
};

struct concatenate_function {
  template <array_range R>
  auto operator()(const R& items, std::int64_t axis = 0) const {
    return array<typename range_value<R>::value_type>(detail::concatenate(to_nodes(items), axis));
  }

  template <array_like A>
  auto operator()(std::initializer_list<A> items, std::int64_t axis = 0) const {
    return operator()<std::initializer_list<A>>(items, axis);
  }

  template <array_like... A>
  auto operator()(const std::tuple<A...>& items, std::int64_t axis = 0) const {
    return (*this)(detail::to_common_type(items), axis);
  }
};

}  // namespace detail

/// `input` with `before` and `after` more elements along each axis, as an expression. One width serves all axes.
/// The default is zeros; the boundaries are those of the filters, and may be wider than the input.
inline constexpr detail::pad_function pad;

/// `input` moved forwards by `shifts` along `axes`, wrapping around, as an expression. One shift serves all axes.
/// Without axes, the elements move in row-major order.
inline constexpr detail::roll_function roll;

/// Copies a list, range or tuple of arrays or expressions into a new array, one after another along `axis`.
inline constexpr detail::concatenate_function concatenate;

/// The items of a tuple may have different types.
template <array_like... A>
auto stack(const std::tuple<A...>& items) {
  return quartet::stack(detail::to_common_type(items));
}

/// Random numbers in [0, 1), generated and never stored. Each is a function of `seed` and its row-major position, and
/// has the same bits on every device. They are not for cryptography.
template <std::floating_point T>
expression<T> sample_uniform(const context& ctx, const dims& shape, std::uint64_t seed) {
  return expression<T>(detail::sample_uniform(ctx.untyped(), detail::dtype_of<T>, shape, seed));
}

}  // namespace quartet

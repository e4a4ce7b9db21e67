// Comparisons by value, between any two types.
#include <cmath>
#include <quartet/detail/operators.hpp>

#include "graph/node.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

namespace {

using enum comparison;

const char* get_name(comparison kind) {
  constexpr std::array names{"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"};
  return names[static_cast<std::size_t>(kind)];
}

comparison swap_sides(comparison kind) {
  return std::array{equal, not_equal, greater, greater_equal, less, less_equal}[static_cast<std::size_t>(kind)];
}

bool holds_if_less(comparison kind) { return kind == less || kind == less_equal || kind == not_equal; }

node_ptr compare_as(dtype type, comparison kind, const node_ptr& a, const node_ptr& b) {
  return apply_operator(get_name(kind), dtype::boolean, type, {a, b});
}

node_ptr compare_parts(comparison kind, const node_ptr& a, const node_ptr& b) {
  const auto get_part = [](const node_ptr& input, bool is_imaginary) {
    const dtype type = is_complex(input->type) ? get_real_type(input->type) : input->type;
    if (input->kind == node_kind::scalar)
      return make_scalar_node(is_imaginary ? get_imaginary_part(input->value) : get_real_part(input->value));
    return is_imaginary ? make_operator_node("imag", type, {input}) : make_cast_node(input, type);
  };
  return apply_bitwise(kind == equal ? "bit_and" : "bit_or", dtype::boolean,
                       compare(kind, get_part(a, false), get_part(b, false)),
                       compare(kind, get_part(a, true), get_part(b, true)));
}

// The host replaces the scalar by an adjacent value of the array's type, so the kernel does one plain comparison.
node_ptr compare_with_scalar(comparison kind, const node_ptr& a, const scalar& value) {
  const scalar adjacent = saturate(value, a->type);
  const exact_number bound = to_exact(adjacent);
  const std::partial_ordering order = bound <=> to_exact(value);
  const bool is_rounded =
      !is_integer(a->type) && !is_integer(value.type) && std::isfinite(bound.rounded) && bound.rounded != 0;
  if (std::is_eq(order) || is_rounded) return compare_as(a->type, kind, a, make_scalar_node(adjacent));
  if (kind == equal || kind == not_equal || order == std::partial_ordering::unordered) {
    const node_ptr never = compare_as(a->type, less, a, make_scalar_node(get_lowest(a->type)));
    return kind == not_equal ? compare_as(dtype::boolean, equal, never, make_scalar_node(scalar(false))) : never;
  }
  const bool is_below = std::is_lt(order);
  const comparison adjusted =
      holds_if_less(kind) ? (is_below ? less_equal : less) : (is_below ? greater : greater_equal);
  return compare_as(a->type, adjusted, a, make_scalar_node(adjacent));
}

// `a` is an integer. Rounding it is monotonic, so only a tie needs another look.
node_ptr compare_with_floating(comparison kind, const node_ptr& a, const node_ptr& b) {
  const node_ptr rounded = make_cast_node(a, b->type);
  const node_ptr is_in_range = compare(less_equal, b, make_scalar_node(get_highest(a->type)));
  const node_ptr in_tie = select_where(dtype::boolean, is_in_range, compare_as(a->type, kind, a, b),
                                       make_scalar_node(scalar(holds_if_less(kind))));
  return select_where(dtype::boolean, compare_as(b->type, equal, rounded, b), in_tie,
                      compare_as(b->type, kind, rounded, b));
}

}  // namespace

node_ptr compare(comparison kind, const node_ptr& a, const node_ptr& b) {
  const operation scope(get_name(kind));
  const dtype common = get_common_type(get_node(a).type, get_node(b).type);
  if (a->type == b->type) return compare_as(common, kind, a, b);
  if (is_complex(common)) return compare_parts(kind, a, b);
  if (b->kind == node_kind::scalar) return compare_with_scalar(kind, a, b->value);
  if (a->kind == node_kind::scalar) return compare_with_scalar(swap_sides(kind), b, a->value);
  if (a->bounds.fits_exactly(common) && b->bounds.fits_exactly(common)) return compare_as(common, kind, a, b);
  if (a->type > b->type) return compare(swap_sides(kind), b, a);
  if (!is_integer(b->type)) return compare_with_floating(kind, a, b);
  // `a` is signed, and `b` is `uint64`.
  return select_where(dtype::boolean, compare(less, a, make_scalar_node(scalar(0))),
                      make_scalar_node(scalar(holds_if_less(kind))), compare_as(dtype::u64, kind, a, b));
}

}  // namespace quartet::detail

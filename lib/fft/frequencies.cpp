// The frequencies of a transform, and their order.
#include <quartet/detail/operators.hpp>
#include <quartet/detail/shapes.hpp>

#include "graph/node.hpp"
#include "quartet/spectral.hpp"
#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

node_ptr make_frequencies(const runtime_ptr& owner, dtype type, std::int64_t length, double spacing, bool is_real) {
  const operation scope(is_real ? "rfftfreq" : "fftfreq");
  if (length < 1) fail("the length {} is below 1", length);
  if (spacing == 0 || !std::isfinite(spacing)) fail("spacing = {}, but it must be finite and not zero", spacing);
  node_ptr index = make_iota_node(owner, dtype::i64, {is_real ? length / 2 + 1 : length}, 0);
  if (!is_real)
    index = select_where(dtype::i64, compare(comparison::less, index, make_scalar_node(scalar((length + 1) / 2))),
                         index, make_operator_node("subtract", dtype::i64, {index, make_scalar_node(scalar(length))}));
  const node_ptr step = make_scalar_node(make_scalar(type, 1 / (static_cast<double>(length) * spacing)));
  return make_operator_node("multiply", type, {make_cast_node(index, type), step});
}

node_ptr shift_frequencies(const node_ptr& input, const dims& axes, bool is_inverse) {
  const operation scope(is_inverse ? "ifftshift" : "fftshift");
  const dims& shape = get_shape(input);
  const dims shifted_axes = axes.empty() ? list_axes(shape.size()) : normalize_axes(axes, shape);
  dims shifts = select_entries(shape, shifted_axes);
  for (std::int64_t& shift : shifts) shift /= is_inverse ? -2 : 2;
  return shifts.empty() ? input : roll(input, shifts, shifted_axes);
}

}  // namespace quartet::detail

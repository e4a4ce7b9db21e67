#include "graph/destination.hpp"

#include "runtime/errors.hpp"

namespace quartet::detail {
namespace {

[[noreturn]] void throw_narrowing_error(dtype from, dtype to) {
  fail("the output holds {}, which would narrow the {} result; use cast", to, from);
}

}  // namespace

void check_writable(const tensor& target) {
  if (target.is_read_only) fail("the output's buffer is read-only");
  if (overlaps_itself(target))
    fail("the output overlaps itself: its shape is {} and its strides are {}", target.shape, target.strides);
}

void check_output(const runtime_ptr& owner, dtype type, const dims& shape, const output& out) {
  if (!out.array) return;
  check_same_owner(owner, get_owner(*out.array));
  if (out.array->shape != shape) fail("the output has the shape {}, and the result has {}", out.array->shape, shape);
  if (!widens(type, out.array->type)) throw_narrowing_error(type, out.array->type);
  check_writable(*out.array);
}

destination add_destination(operation_descriptor& descriptor, dtype working_type, dtype result_type, const dims& shape,
                            const output& out) {
  const dtype output_type = out.get_type().value_or(result_type);
  check_output(descriptor.owner, widens(working_type, output_type) ? working_type : result_type, shape, out);
  const auto choose_array = [&](dtype type) {
    return out.get_type() == type ? *out.array : declare_array(descriptor.owner, type, shape);
  };
  destination result{choose_array(working_type), {}};
  result.returned = working_type == result_type ? result.computed : choose_array(result_type);
  descriptor.outputs.push_back(result.returned);
  if (output_type != result_type) descriptor.outputs.push_back(*out.array);
  if (output_type != result_type && output_type != working_type) result.widened = out.array;
  return result;
}

node_ptr convert_for_output(const node_ptr& input, dtype type) {
  if (input->kind == node_kind::scalar) {
    if (const std::optional<scalar> value = try_convert(input->value, type)) return make_scalar_node(*value);
    fail("the output holds {}, which would narrow the scalar {}", type, input->value);
  }
  if (!widens(input->type, type) && !input->bounds.fits(type)) throw_narrowing_error(input->type, type);
  return make_cast_node(input, type);
}

dtype choose_selection_type(dtype type, const value_bounds& bounds, const output& out) {
  const dtype output_type = out.get_type().value_or(type);
  return !widens(type, output_type) && !is_complex(output_type) && bounds.fits(output_type) ? output_type : type;
}

}  // namespace quartet::detail

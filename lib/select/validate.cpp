#include "select/validate.hpp"

#include "reduce/validate.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

select_descriptor validate_select(const node_ptr& input, std::int64_t k, reduce_kind which,
                                  const arg_options& options) {
  const auto [values, axis, access] = choose_lines(input, options.axis);
  dims shape = values->shape;
  if (k < 0 || k > shape[axis]) fail("k = {}, but it must be from 0 to the axis's extent, {}", k, shape[axis]);
  if (options.keep_dims) fail("keep_dims = true, but the result has the axis anyway");
  select_descriptor descriptor{operation_descriptor(input->owner), values, axis, which == reduce_kind::maximum,
                               options.skip_nan && !is_integer(input->type)};
  descriptor.add_input(input, access);
  shape[axis] = k;
  for (const dtype type : {input->type, dtype::i64})
    descriptor.outputs.push_back(declare_array(input->owner, type, shape));
  return descriptor;
}

}  // namespace quartet::detail

#include "scatter/validate.hpp"

#include "quartet/by_label.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

scatter_descriptor validate_scatter(reduce_kind kind, const node_ptr& values, const node_ptr& labels,
                                    std::int64_t label_count) {
  const dims& label_shape = get_shape(labels);
  const dims& shape = values ? values->shape : label_shape;
  if (label_count < 0) fail("label_count = {}, but it must not be negative", label_count);
  if (shape.size() < label_shape.size() || !std::equal(label_shape.begin(), label_shape.end(), shape.begin()))
    fail("the labels have the shape {}, but they need that of the leading axes of the values, {}", label_shape, shape);
  dims result_shape = {label_count};
  for (std::size_t axis = label_shape.size(); axis < shape.size(); ++axis) result_shape.push_back(shape[axis]);

  scatter_descriptor descriptor{operation_descriptor(labels->owner), kind};
  const access_pattern access = make_global_access(list_axes(label_shape.size()), true);
  descriptor.add_input(labels, access);
  if (values) descriptor.add_input(values, access);
  descriptor.outputs.push_back(
      declare_array(labels->owner, values ? get_by_label_type(kind, values->type) : dtype::i64, result_shape));
  return descriptor;
}

}  // namespace quartet::detail

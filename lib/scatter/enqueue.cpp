// The entry points of reductions by label.
#include "quartet/by_label.hpp"
#include "runtime/errors.hpp"
#include "scatter/plan.hpp"

namespace quartet::detail {
namespace {

tensor run_scatter(reduce_kind kind, const node_ptr& values, const node_ptr& labels, std::int64_t label_count) {
  const scatter_descriptor descriptor = validate_scatter(kind, values, labels, label_count);
  run_operation(descriptor, plan_scatter);
  return descriptor.outputs[0];
}

node_ptr sum_parts(const node_ptr& values, const node_ptr& labels, std::int64_t label_count) {
  const auto sum_part = [&](const node_ptr& part) {
    return make_array_node(run_scatter(reduce_kind::sum, part, labels, label_count));
  };
  if (!is_complex(values->type)) return sum_part(values);
  const dtype real = get_real_type(values->type);
  return make_operator_node(
      "complex", values->type,
      {sum_part(make_cast_node(values, real)), sum_part(make_operator_node("imag", real, {values}))});
}

// The sum of 64-bit integers could overflow.
node_ptr average_by_label(const node_ptr& values, const node_ptr& labels, std::int64_t label_count) {
  const dtype type = get_floating_type(values->type);
  const node_ptr sums =
      sum_parts(get_size(values->type) < 8 ? values : make_cast_node(values, type), labels, label_count);
  dims count_shape = dims::filled(sums->shape.size(), 1);
  count_shape[0] = label_count;
  const node_ptr counts = make_array_node(reshape(count_labels(labels, label_count), count_shape));
  return make_operator_node("divide_real", type,
                            {make_cast_node(sums, type), make_cast_node(counts, get_real_type(type))});
}

}  // namespace

tensor count_labels(const node_ptr& labels, std::int64_t label_count) {
  const operation scope("bincount");
  return run_scatter(reduce_kind::sum, nullptr, labels, label_count);
}

tensor reduce_by_label(reduce_kind kind, const node_ptr& values, const node_ptr& labels, std::int64_t label_count) {
  constexpr std::array names{"sum_by_label", "", "mean_by_label", "", "min_by_label", "max_by_label"};
  const operation scope(names.at(static_cast<std::size_t>(kind)));
  if (is_complex(get_node(values).type) && kind == reduce_kind::sum)
    return evaluate(sum_parts(values, labels, label_count));
  if (kind == reduce_kind::mean) return evaluate(average_by_label(values, labels, label_count));
  return run_scatter(kind, values, labels, label_count);
}

}  // namespace quartet::detail

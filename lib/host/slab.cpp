#include "host/slab.hpp"

#include "graph/access_scope.hpp"
#include "graph/chunk_tracker.hpp"
#include "graph/node.hpp"
#include "map/enqueue.hpp"
#include "quartet/context.hpp"
#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {

namespace {

node_ptr apply_binary(const char* name, const node_ptr& a, const node_ptr& b) {
  return make_operator_node(name, a->type, {a, b});
}

}  // namespace

item_range item_range::intersect(const item_range& other) const {
  const std::int64_t begin = std::max(first, other.first);
  return {begin, std::max<std::int64_t>(std::min(end(), other.end()) - begin, 0)};
}

item_range item_range::add_halo(std::int64_t halo, std::int64_t total) const {
  const std::int64_t radius = count > 0 ? std::min(halo, total) : 0;
  return item_range{first - radius, count + 2 * radius}.intersect({0, total});
}

tensor slice_items(const tensor& array, std::int64_t first, const item_range& items) {
  return slice(array, 0, items.first - first, items.end() - first, 1);
}

void check_cuttable(const dims& shape, std::int64_t halo) {
  check_shape(shape);
  if (shape.empty()) fail("the shape needs a first axis to be cut along");
  if (halo < 0) fail("the halo {} is negative", halo);
}

chunk_function::chunk_function(const char* name, const chunk_callback& function, std::int64_t halo, bool is_fused)
    : name_(name),
      function_(function),
      halo_(halo),
      is_fused_(is_fused),
      tracker_(std::make_shared<chunk_tracker>(function.takes_index)) {}

node_ptr chunk_function::apply(const tensor& chunk, std::int64_t first, const item_range& own) {
  const tensor dense = chunk.offset == 0 && is_row_major(chunk) ? chunk : evaluate(make_array_node(chunk));
  const tensor input{dense.data, dense.type, dense.shape, get_row_major_strides(dense.shape), 0, dense.is_read_only};
  const std::int64_t item_count = input.shape[0];
  const bool is_tracked = item_count > (checks_single_items_ ? 0 : 1);
  if (item_count > 1) skip_single_item_checks();

  std::optional<tracker_registration> registration;
  if (is_tracked) {
    tracker_->begin_chunk(input);
    registration.emplace(*get_owner(input), tracker_);
  }
  const auto call = [&] { return function_.call(input, first); };
  const node_ptr result = is_fused_ ? context(get_owner(input)).fuse(call) : call();
  registration.reset();

  const operation scope(name_);
  check_same_owner(get_owner(input), get_node(result).owner);
  if (result->shape.empty() || result->shape[0] != item_count)
    fail("the function must keep the first axis, but made the shape {} from {}", result->shape, input.shape);
  if (is_tracked) tracker_->check_result(result, halo_);
  if (own.count == item_count) return result;
  return make_bounded_node(slice_items(materialize(result), first, own), result->bounds);
}

void running_reduction::add(const tensor& partial) {
  if (!values_.data)
    values_ = partial;
  else if (op_.kind == reduce_kind::sum && !is_integer(op_.type))
    add_compensated(partial);
  else  // Only an extreme's partial result is NaN for want of values.
    values_ = reduce(
        operation::get_current(), make_array_node(stack({make_array_node(values_), make_array_node(partial)})), op_,
        {.axes = {0}, .skip_nan = skip_nan_ && (op_.kind == reduce_kind::minimum || op_.kind == reduce_kind::maximum)});
}

// Knuth's two-sum, so that the error doesn't grow with the number of slabs. It works on each part of a complex number.
void running_reduction::add_compensated(const tensor& partial) {
  const node_ptr before = make_array_node(values_);
  const node_ptr term = make_array_node(partial);
  const node_ptr zero = make_scalar_node(make_scalar(op_.type, 0));
  const node_ptr total = apply_binary("add", before, term);
  const node_ptr taken = apply_binary("subtract", total, before);
  const node_ptr lost = apply_binary("add", apply_binary("subtract", before, apply_binary("subtract", total, taken)),
                                     apply_binary("subtract", term, taken));
  const node_ptr finite =
      make_operator_node("where", op_.type, {make_operator_node("isfinite", dtype::boolean, {lost}), lost, zero});
  error_ = evaluate(apply_binary("add", error_.data ? make_array_node(error_) : zero, finite));
  values_ = evaluate(total);
}

void running_reduction::add(const indexed_tensors& partial, std::int64_t first) {
  if (!values_.data) {
    values_ = partial.values;
    indices_ = partial.indices;
    return;
  }
  const indexed_tensors best = arg_reduce(
      operation::get_current(), make_array_node(stack({make_array_node(values_), make_array_node(partial.values)})),
      op_.kind, {.axis = 0, .skip_nan = skip_nan_});
  const node_ptr wins = make_operator_node("equal", dtype::boolean,
                                           {make_array_node(best.indices), make_scalar_node(scalar(std::int64_t{1}))});
  const node_ptr moved = apply_binary("add", make_array_node(partial.indices), make_scalar_node(scalar(first)));
  indices_ = evaluate(make_operator_node("where", dtype::i64, {wins, moved, make_array_node(indices_)}));
  values_ = best.values;
}

tensor running_reduction::get_values() const {
  return error_.data ? evaluate(apply_binary("add", make_array_node(values_), make_array_node(error_))) : values_;
}

std::int64_t get_first_index(const dims& shape, std::int64_t first, const arg_options& search) {
  return search.axis ? first : first * count_elements(remove_entry(shape, 0));
}

bool reduces_first_axis(const dims& shape, const dims& axes) {
  return axes.empty() || normalize_axes(axes, shape).contains(0);
}

bool reduces_first_axis(const dims& shape, const arg_options& search) {
  return !search.axis || normalize_axis(*search.axis, shape) == 0;
}

}  // namespace quartet::detail

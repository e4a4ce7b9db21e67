#include "graph/node.hpp"

#include <unordered_set>

#include "graph/formula/function.hpp"
#include "map/enqueue.hpp"
#include "runtime/errors.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/shapes.hpp"
#include "runtime/small_vector.hpp"

namespace quartet::detail {

namespace {

std::shared_ptr<node> make_node(node_kind kind, dtype type) {
  auto result = std::make_shared<node>();
  result->kind = kind;
  result->type = type;
  result->bounds = value_bounds::from_type(type);
  return result;
}

std::shared_ptr<node> make_reader(node_kind kind, const tensor& array) {
  auto result = make_node(kind, array.type);
  result->owner = get_owner(array);
  result->array = array;
  result->contents.emplace(result->array);
  return result;
}

std::shared_ptr<node> make_combination(node_kind kind, dtype type, const char* name, std::vector<node_ptr> inputs) {
  const operation scope(name);
  auto result = make_node(kind, type);
  for (const node_ptr& input : inputs) {
    const dims& shape = get_node(input).shape;
    if (kind != node_kind::gather || &input != inputs.data()) result->shape = broadcast(result->shape, shape);
    if (!result->owner) result->owner = input->owner;
    if (input->owner) check_same_owner(result->owner, input->owner);
  }
  check_shape(result->shape);
  result->name = name;
  result->inputs = std::move(inputs);

  small_vector<std::int32_t, 4> counts;
  for (const node_ptr& input : result->inputs)
    if (!input->inputs.empty()) counts.push_back(input->temporary_count);
  std::ranges::sort(counts, std::greater{});
  result->temporary_count = 1;
  for (std::int32_t i = 0; i < std::ssize(counts); ++i)
    result->temporary_count = std::max(result->temporary_count, counts[i] + i);
  return result;
}

}  // namespace

// A sum of many terms is a long chain, which recursion would unwind past the end of the stack. So the outermost
// destructor releases all the others' inputs, one at a time.
node::~node() {
  thread_local std::vector<node_ptr>* pending_inputs = nullptr;
  if (pending_inputs != nullptr) {
    std::ranges::move(inputs, std::back_inserter(*pending_inputs));
    return;
  }
  pending_inputs = &inputs;
  while (!inputs.empty()) {
    const node_ptr last = std::move(inputs.back());
    inputs.pop_back();
  }
  pending_inputs = nullptr;
}

const node& get_node(const node_ptr& input) {
  if (!input) fail("the expression is a placeholder: it was default-constructed or moved from");
  return *input;
}

void check_not_overwritten(const node_ptr& root) {
  for_each_operand(root, [](const node& operand) {
    if (operand.contents->is_overwritten())
      fail(
          "the expression's operand of shape {} was written to after the expression was made; evaluate the expression "
          "first, or make it again",
          operand.array.shape);
  });
}

bool is_current_array(const node& source) {
  return source.kind == node_kind::array && !source.contents->is_overwritten();
}

void check_same_owner(const runtime_ptr& a, const runtime_ptr& b) {
  if (a != b) fail("the arrays belong to different contexts");
}

const dims& get_shape(const node_ptr& input) { return get_node(input).shape; }

node_ptr make_bounded_node(const tensor& array, const value_bounds& bounds) {
  auto result = make_reader(node_kind::array, array);
  result->shape = array.shape;
  result->bounds = bounds;
  return result;
}

node_ptr make_array_node(const tensor& array) { return make_bounded_node(array, value_bounds::from_type(array.type)); }

node_ptr make_pointer_node(const tensor& array) { return make_reader(node_kind::pointer, array); }

node_ptr make_table_node(const node_ptr& table) {
  const operation scope("whole");
  if (get_node(table).shape.empty()) fail("a table needs at least one axis");
  return make_reader(node_kind::table, materialize(table));
}

node_ptr make_scalar_node(const scalar& value) {
  auto result = make_node(node_kind::scalar, value.type);
  result->value = value;
  result->bounds = value_bounds::from_scalar(value);
  return result;
}

node_ptr make_offset_node(const runtime_ptr& owner, const tensor& view) {
  auto result = make_node(node_kind::iota, view.type);
  result->owner = owner;
  result->shape = view.shape;
  result->array = view;
  result->array.data = nullptr;
  return result;
}

node_ptr make_operand_node(const node& source, const tensor& view) {
  return source.kind == node_kind::iota ? make_offset_node(source.owner, view) : make_bounded_node(view, source.bounds);
}

node_ptr make_gather_node(const node_ptr& source, std::vector<node_ptr> indices) {
  indices.insert(indices.begin(), source);
  auto result = make_combination(node_kind::gather, source->type, "gather", std::move(indices));
  result->bounds = source->bounds;
  return result;
}

node_ptr make_index_node(const runtime_ptr& owner, dtype type, const dims& shape, std::size_t axis) {
  tensor view{nullptr, type, dims::filled(shape.size(), 1), dims::filled(shape.size(), 1)};
  view.shape[axis] = shape[axis];
  return make_offset_node(owner, view);
}

node_ptr make_iota_node(const runtime_ptr& owner, dtype type, const dims& shape, std::int64_t axis) {
  const operation scope("iota");
  check_shape(shape);
  tensor view{nullptr, type, shape, dims::filled(shape.size(), 0)};
  view.strides[normalize_axis(axis, shape)] = 1;
  return make_offset_node(owner, view);
}

std::optional<std::size_t> find_indexed_axis(const node& index) {
  const dims& strides = index.array.strides;
  if (index.kind != node_kind::iota || index.array.offset != 0 || !strides.contains(1) ||
      std::ranges::count(strides, 0) + 1 != std::ssize(strides))
    return std::nullopt;
  return std::ranges::find(strides, 1) - strides.begin();
}

node_ptr make_cast_node(const node_ptr& input, dtype type) {
  if (get_node(input).type == type) return input;
  auto result = make_combination(node_kind::cast, type, "cast", {input});
  if (input->bounds.fits_exactly(type)) result->bounds = input->bounds;
  return result;
}

node_ptr make_lazy_sum_node(const node_ptr& input, std::int64_t axis, bool keep_dims) {
  const operation scope("lazy_sum");
  auto result = make_combination(node_kind::sum, get_node(input).type, "lazy_sum", {input});
  result->axis = normalize_axis(axis, input->shape);
  result->shape = remove_entry(input->shape, result->axis);
  if (keep_dims) {
    result->shape = input->shape;
    result->shape[result->axis] = 1;
  }
  return result;
}

node_ptr make_operator_node(const char* name, dtype result, std::vector<node_ptr> inputs,
                            const std::optional<value_bounds>& bounds) {
  auto applied = make_combination(node_kind::op, result, name, std::move(inputs));
  if (bounds) applied->bounds = *bounds;
  return applied;
}

node_ptr make_check_node(const char* message, const node_ptr& value, const node_ptr& is_invalid) {
  auto result = make_combination(node_kind::check, value->type, operation::get_current(), {value, is_invalid});
  result->name = message;
  return result;
}

node_ptr make_result_node(dtype type, std::size_t index, std::int32_t pass) {
  auto result = make_node(node_kind::result, type);
  result->axis = index;
  result->origin = pass;
  return result;
}

node_ptr make_broadcast_node(const node_ptr& input, const dims& shape) {
  if (input->shape == shape) return input;
  auto result = input->kind == node_kind::bundle
                    ? make_combination(input->kind, input->type, input->name, input->inputs)
                    : make_combination(node_kind::cast, input->type, "cast", {input});
  result->shape = shape;
  return result;
}

node_ptr replace_inputs(const node& source, std::vector<node_ptr> inputs, std::int32_t origin) {
  auto result = make_combination(source.kind, source.type, source.name, std::move(inputs));
  if (source.kind == node_kind::sum) result->shape = source.shape;
  result->bounds = source.bounds;
  result->callee = source.callee;
  result->axis = source.axis;
  result->origin = origin;
  return result;
}

node_ptr copy_table(const node& source, std::int32_t origin) {
  auto result = make_reader(node_kind::table, source.array);
  result->origin = origin;
  return result;
}

void for_each_operand(const node_ptr& root, const std::function<void(const node&)>& visit) {
  std::unordered_set<const node*> visited;
  for (small_vector<const node*, 16> stack{root.get()}; !stack.empty();) {
    const node& source = *stack.back();
    stack.pop_back();
    if (source.reads_memory()) visit(source);
    // Only a node with several owners can be reached twice.
    for (const node_ptr& input : source.inputs)
      if (input.use_count() == 1 || input->inputs.empty() || visited.insert(input.get()).second)
        stack.push_back(input.get());
  }
}

std::vector<const node_ptr*> sort_topologically(const node_ptr& root) {
  std::vector<const node_ptr*> order;
  std::unordered_set<const node*> visited;
  for (std::vector<std::pair<const node_ptr*, bool>> stack{{&root, false}}; !stack.empty();) {
    const auto [source, are_inputs_sorted] = stack.back();
    stack.pop_back();
    if (are_inputs_sorted) order.push_back(source);
    if (!visited.insert(source->get()).second) continue;
    stack.emplace_back(source, true);
    const auto first = std::ssize(stack);
    for (std::size_t i = (*source)->inputs.size(); i-- > 0;) stack.emplace_back(&(*source)->inputs[i], false);
    std::ranges::stable_sort(stack.begin() + first, stack.end(), {},
                             [](const auto& entry) { return (*entry.first)->temporary_count; });
  }
  return order;
}

node_ptr make_builtin_node(const char* name, dtype result, std::vector<node_ptr> inputs) {
  return make_combination(node_kind::builtin, result, name, std::move(inputs));
}

node_ptr make_bundle_node(std::vector<node_ptr> inputs) {
  const dtype type = get_node(inputs.front()).type;
  return make_combination(node_kind::bundle, type, "stencil", std::move(inputs));
}

node_ptr make_wide_bundle(std::vector<node_ptr> roots) {
  for (node_ptr& root : roots) root = make_cast_node(root, promote(root->type));
  return make_bundle_node(std::move(roots));
}

node_ptr make_call_node(const function_ptr& callee, std::vector<node_ptr> inputs) {
  const operation scope("map");
  convert_arguments(callee, inputs);
  auto result = make_combination(node_kind::call, callee->result, "map", std::move(inputs));
  result->callee = callee;
  for (const scalar& constant : callee->constants) result->inputs.push_back(make_scalar_node(constant));
  for (const auto& capture : callee->captures) result->inputs.push_back(make_pointer_node(capture(result->owner)));
  return result;
}

}  // namespace quartet::detail

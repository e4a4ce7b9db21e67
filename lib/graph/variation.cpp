#include "graph/variation.hpp"

namespace quartet::detail {
namespace {

constexpr std::int64_t max_cost = 1 << 30;
constexpr std::int64_t division_cost = 8;
constexpr std::int64_t function_cost = 16;

std::int64_t get_own_cost(const node& source) {
  if (source.kind == node_kind::call) return function_cost;
  if (source.kind != node_kind::op && source.kind != node_kind::builtin) return source.inputs.empty() ? 0 : 1;
  const std::string_view name = source.name;
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  if (is_among({"divide", "divide_real", "sqrt", "rsqrt", "modulo"})) return division_cost;
  if (source.kind == node_kind::builtin)
    return is_among({"fma", "floor", "ceil", "trunc", "rint", "fmin", "fmax", "copysign", "rotate", "popcount"})
               ? 1
               : function_cost;
  return is_among({"mod", "floor_divide", "pow", "exp", "log"}) || (name == "abs" && is_complex(source.inputs[0]->type))
             ? function_cost
             : 1;
}

class node_replacer {
 public:
  explicit node_replacer(const std::function<node_ptr(const node_ptr&)>& replace) : replace_(replace) {}

  node_ptr visit(const node_ptr& source) {
    if (const auto known = rebuilt_.find(source.get()); known != rebuilt_.end()) return known->second;
    return rebuilt_[source.get()] = rebuild(source);
  }

 private:
  node_ptr rebuild(const node_ptr& source) {
    if (node_ptr replacement = replace_(source)) return replacement;
    if (source->kind == node_kind::sum || source->kind == node_kind::gather) return source;
    std::vector<node_ptr> inputs = source->inputs;
    for (node_ptr& input : inputs) input = visit(input);
    return inputs == source->inputs ? source : replace_inputs(*source, std::move(inputs), source->origin);
  }

  const std::function<node_ptr(const node_ptr&)>& replace_;
  std::unordered_map<const node*, node_ptr> rebuilt_;
};

}  // namespace

axis_mask to_axis_mask(const dims& axes, std::size_t rank) {
  axis_mask mask;
  for (const std::int64_t axis : axes) mask.set(rank - 1 - axis);
  return mask;
}

dims list_masked_axes(axis_mask mask, std::size_t rank) {
  dims axes;
  for (std::size_t axis = 0; axis < rank; ++axis)
    if (mask[rank - 1 - axis]) axes.push_back(static_cast<std::int64_t>(axis));
  return axes;
}

axis_mask find_varying_axes(const dims& shape, const dims& strides) {
  axis_mask mask;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    mask[shape.size() - 1 - axis] = shape[axis] > 1 && strides[axis] != 0;
  return mask;
}

const variation_table::entry& variation_table::get_entry(const node& source) {
  if (const auto known = entries_.find(&source); known != entries_.end()) return known->second;
  entry result{{}, get_own_cost(source), source.kind != node_kind::result && source.kind != node_kind::pointer};
  if (source.kind == node_kind::array || source.kind == node_kind::iota)
    result.axes = find_varying_axes(source.shape, source.array.strides);
  for (const node_ptr& input : source.inputs) {
    const entry& own = get_entry(*input);
    if (source.kind != node_kind::gather || &input != source.inputs.data()) result.axes |= own.axes;
    // A shared input counts once for each use.
    result.cost = std::min(result.cost + own.cost, max_cost);
    result.is_movable &= own.is_movable;
  }
  if (source.kind == node_kind::sum) {
    const dims& shape = source.inputs[0]->shape;
    const std::size_t bit = shape.size() - 1 - source.axis;
    const axis_mask inner = result.axes & axis_mask((1U << bit) - 1);
    result.axes = inner | result.axes >> (bit + 1) << (source.shape.size() < shape.size() ? bit : bit + 1);
    result.cost = std::min(result.cost * std::min(shape[source.axis], max_cost), max_cost);
  }
  return entries_[&source] = result;
}

node_ptr replace_nodes(const node_ptr& root, const std::function<node_ptr(const node_ptr&)>& replace) {
  return node_replacer(replace).visit(root);
}

}  // namespace quartet::detail

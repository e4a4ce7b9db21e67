#include "graph/views.hpp"

#include <unordered_map>

#include "graph/indices.hpp"
#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {
namespace {

// A view copies a shorter expression, and gathers from a longer one. Repeated differences of slices would otherwise
// double the nodes each time.
constexpr std::size_t max_copied_node_count = 256;

bool is_operand(const node& source) { return source.kind == node_kind::array || source.kind == node_kind::iota; }

// Without any of these, a node has one value everywhere.
bool has_elements(const node& source) { return is_operand(source) || !source.inputs.empty(); }

// The inputs whose elements correspond to the node's own.
std::span<const node_ptr> get_elementwise_inputs(const node& source) {
  return std::span(source.inputs).subspan(source.kind == node_kind::sum || source.kind == node_kind::gather ? 1 : 0);
}

bool is_too_long(const node& source, std::vector<const node*>& visited) {
  if (std::ranges::count(visited, &source) > 0) return false;
  visited.push_back(&source);
  return visited.size() > max_copied_node_count ||
         std::ranges::any_of(get_elementwise_inputs(source),
                             [&](const node_ptr& input) { return is_too_long(*input, visited); });
}

class view_builder {
 public:
  /// `try_view` gives none where no strides describe the view. `make_indices` gives the index along each axis of
  /// `from`.
  view_builder(const dims& from, std::function<std::optional<tensor>(const tensor&)> try_view,
               std::function<std::vector<node_ptr>()> make_indices)
      : from_(from), try_view_(std::move(try_view)), make_indices_(std::move(make_indices)) {}

  node_ptr build(const node_ptr& root) {
    std::vector<const node*> visited;
    return is_too_long(*root, visited) ? gather(root) : visit(root);
  }

 private:
  node_ptr visit(const node_ptr& source) {
    if (!has_elements(*source)) return source;
    if (const auto known = viewed_.find(source.get()); known != viewed_.end()) return known->second;
    return viewed_[source.get()] = make_view(source);
  }

  node_ptr make_view(const node_ptr& source) {
    if (source->kind == node_kind::sum) return gather(source);
    if (is_operand(*source)) {
      const std::optional<tensor> view = try_view_(broadcast_operand(source->array));
      return view ? make_operand_node(*source, *view) : gather(source);
    }
    std::vector<node_ptr> inputs = source->inputs;
    for (node_ptr& input : std::span(inputs).last(get_elementwise_inputs(*source).size())) input = visit(input);
    return replace_inputs(*source, std::move(inputs), source->origin);
  }

  // The stride of an axis of extent 1 still tells a stream which axis its one item lies along.
  tensor broadcast_operand(const tensor& array) const {
    tensor result = broadcast_to(array, from_);
    for (std::size_t axis = 0, own_axis = from_.size() - array.shape.size(); own_axis < from_.size();
         ++axis, ++own_axis)
      if (from_[own_axis] == 1) result.strides[own_axis] = array.strides[axis];
    return result;
  }

  node_ptr gather(const node_ptr& source) {
    if (indices_.empty()) indices_ = make_indices_();
    return make_gather_node(source, indices_);
  }

  const dims& from_;
  std::function<std::optional<tensor>(const tensor&)> try_view_;
  std::function<std::vector<node_ptr>()> make_indices_;
  std::vector<node_ptr> indices_;
  std::unordered_map<const node*, node_ptr> viewed_;
};

node_ptr apply_public_view(const char* name, const node_ptr& input, const view_function& view) {
  const operation scope(name);
  const dims& shape = get_shape(input);
  check_not_overwritten(input);
  if (shape.empty()) view({nullptr, input->type, {}, {}});  // only to check its arguments
  return apply_view(input, shape, view);
}

}  // namespace

node_ptr apply_view(const node_ptr& root, const dims& from, const view_function& view) {
  if (from.empty()) return root;
  const auto make_indices = [&] {
    std::vector<node_ptr> indices = make_identity_indices(root->owner, from);
    for (node_ptr& index : indices) index = make_operand_node(*index, view(index->array));
    return indices;
  };
  return view_builder(from, view, make_indices).build(root);
}

node_ptr transpose(const node_ptr& input) {
  return apply_public_view("transpose", input, [](const tensor& operand) { return transpose(operand); });
}

node_ptr transpose(const node_ptr& input, const dims& axes) {
  return apply_public_view("transpose", input, [&](const tensor& operand) { return transpose(operand, axes); });
}

node_ptr slice(const node_ptr& input, std::int64_t axis, std::optional<std::int64_t> start,
               std::optional<std::int64_t> stop, std::int64_t step) {
  return apply_public_view("slice", input,
                           [&](const tensor& operand) { return slice(operand, axis, start, stop, step); });
}

node_ptr sliding_window_view(const node_ptr& input, const dims& window, const dims& steps) {
  return apply_public_view("sliding_window_view", input,
                           [&](const tensor& operand) { return sliding_window_view(operand, window, steps); });
}

node_ptr reshape(const node_ptr& input, const dims& shape) {
  const operation scope("reshape");
  const dims& from = get_shape(input);
  const dims to = resolve_reshape(from, shape);
  check_not_overwritten(input);
  const auto try_view = [&](const tensor& operand) { return try_reshape(operand, to); };
  return view_builder(from, try_view, [&] { return make_reshape_indices(input->owner, from, to); }).build(input);
}

}  // namespace quartet::detail

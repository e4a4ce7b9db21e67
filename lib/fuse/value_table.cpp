#include "fuse/value_table.hpp"

#include <cstring>

#include "fuse/expression_views.hpp"
#include "graph/formula/function.hpp"

namespace quartet::detail {
namespace {

bool is_same_value(const node_ptr& a, const node_ptr& b) {
  return a == b || (a->kind == node_kind::scalar && b->kind == node_kind::scalar && a->type == b->type &&
                    a->value.bytes == b->value.bytes);
}

bool is_named(const node& source, const char* name) { return std::strcmp(source.name, name) == 0; }

// Whether a function is called more than `count` times.
bool calls_function(const node_ptr& root, std::int64_t count) {
  return std::ranges::any_of(sort_topologically(root), [&](const node_ptr* entry) {
    const node& source = **entry;
    return (source.kind == node_kind::call || source.kind == node_kind::builtin) &&
           count_elements(source.shape) > count;
  });
}

}  // namespace

node_ptr value_table::import_elements(const node_ptr& root, const reader& by) {
  node_map imported;
  return import(root, by, false, imported);
}

node_ptr value_table::import_whole(const node_ptr& root, const reader& by) {
  node_map imported;
  return import(root, by, true, imported);
}

node_ptr value_table::import(const node_ptr& source, const reader& by, bool is_whole, node_map& imported) {
  if (source->kind == node_kind::scalar) return source;
  const auto known = std::ranges::find(imported, source.get(), &node_map::value_type::first);
  if (known != imported.end()) return known->second;
  if (++node_count_ > max_node_count_) throw not_fusable("the expression is too long for one kernel");
  if (source->inputs.empty()) return imported.emplace_back(source.get(), import_operand(source, by, is_whole)).second;

  const bool is_sum = source->kind == node_kind::sum;
  if (is_sum && !is_whole && by.shape != stages_[by.stage].shape) throw not_fusable("a lazy sum cannot be reshaped");
  const bool has_own_axes = is_sum || source->kind == node_kind::gather;
  std::vector<node_ptr> inputs;
  inputs.reserve(source->inputs.size());
  for (const node_ptr& input : source->inputs)
    inputs.push_back(has_own_axes && inputs.empty() && !is_whole ? import_whole(input, by)
                                                                 : import(input, by, is_whole, imported));

  const bool may_share = !is_whole && !has_own_axes && source->kind != node_kind::check;
  node_ptr result = may_share ? find_equal(*source, inputs) : nullptr;
  if (!result) {
    result = inputs == source->inputs && source->kind != node_kind::check
                 ? source
                 : replace_inputs(*source, std::move(inputs), by.origin);
    if (may_share) computed_.push_back(result);
  }
  return imported.emplace_back(source.get(), std::move(result)).second;
}

node_ptr value_table::find_equal(const node& source, const std::vector<node_ptr>& inputs) const {
  const auto found = std::ranges::find_if(computed_, [&](const node_ptr& other) {
    return other->kind == source.kind && other->type == source.type &&
           std::ranges::equal(other->inputs, inputs, is_same_value) && is_named(*other, source.name) &&
           (!source.callee || other->callee->id == source.callee->id);
  });
  return found == computed_.end() ? nullptr : *found;
}

node_ptr value_table::import_operand(const node_ptr& source, const reader& by, bool is_whole) {
  if (source->kind == node_kind::pointer) throw not_fusable("a closure may write to the vector that it captures");
  is_whole |= source->kind == node_kind::table;
  const dims& shape = stages_[by.stage].shape;
  const tensor view = is_whole ? source->array : reshape_view(source->array, by.shape, shape);
  if (source->kind != node_kind::iota) {
    const auto written = std::ranges::find_if(writes_.rbegin(), writes_.rend(),
                                              [&](const written_value& each) { return overlap(*each.output, view); });
    if (written != writes_.rend() && is_whole)
      throw not_fusable("the result is read as a table, as weights, in a lazy sum or at computed indices");
    if (written != writes_.rend()) return forward(*written, view, by);
  }

  const bool is_elementwise = !is_whole && !by.reads_windows;
  node_ptr operand;
  for (const memory_read& earlier : reads_) {
    if (is_whole || !earlier.operand || earlier.stage != by.stage || !is_same_mapping(earlier.view, view)) continue;
    if (earlier.is_elementwise == is_elementwise) return earlier.operand;
    operand = earlier.operand;
  }
  if (source->kind == node_kind::table) operand = copy_table(*source, by.origin);
  if (!operand) operand = is_whole || by.shape == shape ? source : make_operand_node(*source, view);
  reads_.push_back({view, by.stage, is_elementwise, is_whole ? nullptr : operand});
  return operand;
}

node_ptr value_table::forward(written_value& source, const tensor& view, const reader& by) {
  const bool is_broadcast_back = source.stage == 1 && by.stage == 0 && stages_[0].filters.empty() && !by.reads_windows;
  if ((source.stage != by.stage && !is_broadcast_back) || !is_same_mapping(source.view, view))
    throw not_fusable(by.reads_windows ? "a filter reads its neighbours' results"
                                       : "the result is broadcast, or read at other positions than it is written");
  stages_[0].reads_next_stage |= is_broadcast_back;
  if (std::exchange(source.last_consumer, by.origin) != by.origin) ++source.consumer_count;
  if (!source.rounded) source.rounded = round_to_type(source.values);
  return source.rounded;
}

// A compiler may contract a product and its consumer's sum into one operation, and that consumer would then see other
// bits than the rest. Adding a negative zero changes no value, and as an argument it cannot be optimised away.
node_ptr value_table::round_to_type(const node_ptr& values) {
  const dtype type = values->type;
  const bool is_sum = values->kind == node_kind::op && (is_named(*values, "add") || is_named(*values, "subtract"));
  if (is_integer(type) || is_sum || values->kind == node_kind::array || values->kind == node_kind::scalar)
    return values;
  auto zero = std::ranges::find(negative_zeros_, type, [](const node_ptr& each) { return each->type; });
  if (zero == negative_zeros_.end())
    zero = negative_zeros_.insert(
        zero, make_scalar_node(visit_type(type, []<class T>(T) { return scalar(static_cast<T>(-T{})); })));
  std::vector<node_ptr> inputs{values, *zero};
  node_ptr sum = make_operator_node("add", type, inputs);
  if (node_ptr equal = find_equal(*sum, inputs)) return equal;
  return computed_.emplace_back(std::move(sum));
}

void value_table::write(const tensor& output, const tensor& view, std::size_t stage, node_ptr values, bool is_stored) {
  writes_.push_back({&output, view, stage, std::move(values), is_stored});
}

void value_table::finish() {
  for (const written_value& value : writes_) {
    if (value.consumer_count + (value.is_stored ? 1 : 0) > 1 && value.stage == 0 && !stages_[0].reductions.empty())
      stages_[0].shares_function_value |= calls_function(value.values, count_elements(stages_[1].shape));
    if (!value.is_stored) continue;
    // The whole group reads what it broadcasts over a row, while one work-item stores it.
    const bool may_be_in_place = value.stage == 0 || !stages_[0].reads_next_stage;
    for (const memory_read& read : reads_)
      if (overlap(read.view, value.view) && read.view.data &&
          !(may_be_in_place && read.is_elementwise && read.stage == value.stage &&
            is_same_mapping(read.view, value.view)))
        throw not_fusable("an array is overwritten while other work-items may still read it");
    for (const fused_stage& stage : stages_)
      for (const fused_store& other : stage.stores)
        if (overlap(other.array, value.view)) throw not_fusable("two results overlap in memory");
    stages_[value.stage].stores.push_back({value.view, value.values});
  }
}

std::int32_t value_table::find_last_pass(const node_ptr& root) {
  std::int32_t pass = -1;
  for (const node_ptr* source : sort_topologically(root))
    if ((*source)->kind == node_kind::result) pass = std::max(pass, (*source)->origin);
  return pass;
}

}  // namespace quartet::detail

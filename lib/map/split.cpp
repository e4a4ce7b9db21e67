#include "map/split.hpp"

#include <unordered_map>

#include "map/hoist.hpp"
#include "map/plan.hpp"

namespace quartet::detail {
namespace {

// Rebuilds an expression from its leaves up. It evaluates a node's largest inputs whenever the node exceeds a kernel's
// limits, and each lazy sum that is broadcast in another.
class splitter {
 public:
  splitter(operation_plan& plan, const program_size& max_size) : plan_(plan), max_size_(max_size) {}

  node_ptr split(const node_ptr& root) {
    const std::vector<const node_ptr*> order = sort_topologically(root);
    for (auto user = order.rbegin(); user != order.rend(); ++user) {
      const node& source = ***user;
      const std::int64_t term_count =
          source.kind == node_kind::sum ? count_terms(source) : parts_[&source].enclosing_term_count;
      for (const node_ptr& input : source.inputs) {
        part& used = parts_[input.get()];
        ++used.use_count;
        used.enclosing_term_count = std::max(used.enclosing_term_count, term_count);
      }
    }
    for (const node_ptr* source : order) rebuild(*source);
    return parts_[root.get()].rebuilt;
  }

 private:
  struct part {
    node_ptr rebuilt;
    program_size size{};  ///< an upper bound
    std::size_t use_count = 0;
    std::int64_t enclosing_term_count = 0;  ///< of the largest sum that it is in
  };

  static program_size get_own_size(const node& source) { return {1, get_argument_bytes(source, source.shape.size())}; }

  // Sets `result`, and returns whether it fits.
  bool assemble(const node_ptr& source, part& result) {
    std::vector<node_ptr> inputs;
    result.size = get_own_size(*source);
    for (const node_ptr& input : source->inputs) {
      const part& known = parts_[input.get()];
      inputs.push_back(known.rebuilt);
      result.size.steps += known.size.steps;
      result.size.argument_bytes += known.size.argument_bytes;
    }
    result.rebuilt =
        inputs == source->inputs
            ? source
            : make_broadcast_node(replace_inputs(*source, std::move(inputs), source->origin), source->shape);
    if (result.size.is_within(max_size_)) return true;

    // The sum counts shared inputs twice.
    const auto exact = flatten(result.rebuilt, source->shape, max_size_);
    if (exact) result.size = {std::ssize(exact->steps), exact->argument_bytes};
    return exact.has_value();
  }

  part* find_largest_input(const node& source) {
    part* largest = nullptr;
    for (const node_ptr& input : source.inputs) {
      part& candidate = parts_[input.get()];
      if (candidate.rebuilt->inputs.empty()) continue;
      if (largest == nullptr || candidate.size.steps > largest->size.steps) largest = &candidate;
    }
    return largest;
  }

  void evaluate_part(part& cut) {
    const tensor values = plan_.add_temporary(cut.rebuilt->type, cut.rebuilt->shape);
    plan_store(plan_, *flatten(cut.rebuilt, values.shape, unlimited_program_size), {values});
    cut.rebuilt = make_array_node(values);
    cut.size = get_own_size(*cut.rebuilt);
  }

  void rebuild(const node_ptr& source) {
    part& result = parts_[source.get()];
    while (!assemble(source, result)) {
      part* input = find_largest_input(*source);
      if (input == nullptr) break;  // one function of many arrays: only the device's own limit can refuse it
      evaluate_part(*input);
    }
    if (source->kind == node_kind::sum && is_broadcast_in(*source, result.enclosing_term_count)) evaluate_part(result);
    for (const node_ptr& input : source->inputs)
      if (part& used = parts_[input.get()]; --used.use_count == 0) used.rebuilt.reset();
  }

  operation_plan& plan_;
  program_size max_size_;
  std::unordered_map<const node*, part> parts_;
};

}  // namespace

program plan_input(operation_plan& plan, const node_ptr& root, const dims& shape) {
  const auto max_size = program_size::get_limit(plan.device);
  if (auto whole = flatten(root, shape, max_size)) return plan_hoisting(plan, std::move(*whole));
  return plan_hoisting(plan, *flatten(splitter(plan, max_size).split(root), shape, unlimited_program_size));
}

}  // namespace quartet::detail

#include "graph/flush.hpp"

#include "runtime/runtime.hpp"

namespace quartet::detail {
namespace {

// As in "stencil + sum", or "assign x12".
std::string join_names(std::span<const deferred_operation> operations, const operation_group& group) {
  std::vector<std::pair<std::string_view, int>> counts;
  for (const scheduled_operation& member : group) {
    const std::string_view name = operations[member.index].name;
    const auto known = std::ranges::find(counts, name, &std::pair<std::string_view, int>::first);
    ++(known != counts.end() ? *known : counts.emplace_back(name, 0)).second;
  }
  std::string names;
  for (const auto& [name, count] : counts)
    append(names, "{}{}{}", names.empty() ? "" : " + ", name, count > 1 ? fmt::format(" x{}", count) : "");
  return names;
}

bool has_user_code(const deferred_operation& operation) {
  return operation.summary.has_function || std::ranges::any_of(operation.descriptor->inputs, [](const auto& input) {
           return std::ranges::any_of(sort_topologically(input.values),
                                      [](const node_ptr* source) { return (*source)->callee != nullptr; });
         });
}

class graph_runner {
 public:
  graph_runner(const runtime_ptr& owner, std::vector<deferred_operation> operations, group_planner plan_group)
      : owner_(owner), operations_(std::move(operations)), plan_group_(plan_group), errors_(operations_.size()) {}

  std::exception_ptr run() {
    std::shared_ptr<const graph_schedule> schedule;
    try {
      schedule = get_schedule();
    } catch (...) {
      for (std::size_t i = 0; i < operations_.size(); ++i) record_failure(i, std::current_exception());
      return errors_[0];
    }
    for (const auto& [first, second, reason] : schedule->separations) record_separation(first, second, reason);
    for (std::size_t i = 0; i < operations_.size(); ++i)
      if (schedule->omitted[i]) check_omitted(i);
    for (const operation_group& group : schedule->groups) {
      const bool is_fused = group.size() > 1 && try_enqueue_fused(group);
      for (const scheduled_operation& member : group) {
        if (!is_fused) enqueue_alone(member);
        operations_[member.index].descriptor.reset();  // an array is freed after its last reader
      }
    }
    const auto first_error = std::ranges::find_if(errors_, [](const std::exception_ptr& e) { return e != nullptr; });
    return first_error == errors_.end() ? nullptr : *first_error;
  }

 private:
  std::shared_ptr<const graph_schedule> get_schedule() {
    const std::uint64_t tuning_changes = owner_->tuning_changes;
    device_ = get_device_info(*owner_);
    const std::vector<output_set> referenced = find_referenced_outputs(operations_);
    std::string key = encode_structure(operations_, referenced);
    key.append(reinterpret_cast<const char*>(&tuning_changes), sizeof tuning_changes);
    if (const auto known = owner_->schedules.find(key)) return std::static_pointer_cast<const graph_schedule>(known);
    auto schedule =
        std::make_shared<const graph_schedule>(make_schedule(operations_, referenced, device_, plan_group_));
    owner_->schedules.insert(key, schedule, std::ssize(key));
    return schedule;
  }

  void record_separation(std::size_t first, std::size_t second, const char* reason) const {
    recorder::for_each(*owner_, [&](recorder& active) {
      const profile_report::separation entry{operations_[first].name, operations_[second].name, reason};
      if (std::ranges::count(active.report.separations, entry) == 0) active.report.separations.push_back(entry);
    });
  }

  void record_failure(std::size_t index, const std::exception_ptr& error) {
    errors_[index] = error;
    for (const tensor& output : operations_[index].descriptor->outputs)
      record_commands(output, {}, {}, {make_failed_slot(error)});
  }

  std::exception_ptr find_source_error(const scheduled_operation& member) const {
    for (std::size_t i = 0; i < member.index; ++i)
      if (member.sources[i] && errors_[i]) return errors_[i];
    return nullptr;
  }

  // Nothing is enqueued, but a mistake in a formula is still reported.
  void check_omitted(std::size_t index) {
    deferred_operation& next = operations_[index];
    try {
      const operation scope(next.name, operation::deferred{});
      if (has_user_code(next))
        built_plan(owner_, next.own_device != nullptr ? *next.own_device : device_, next.make_plan);
    } catch (...) {
      errors_[index] = std::current_exception();
    }
    next.descriptor.reset();
  }

  void enqueue_alone(const scheduled_operation& member) {
    if (const std::exception_ptr error = find_source_error(member)) return record_failure(member.index, error);
    const deferred_operation& next = operations_[member.index];
    try {
      const operation scope(next.name, operation::deferred{});
      enqueue_operation(*next.descriptor, next.operands, next.make_plan,
                        next.own_device != nullptr ? next.own_device : &device_);
    } catch (...) {
      record_failure(member.index, std::current_exception());
    }
  }

  // Returns false if nothing was enqueued, so that the operations can run separately.
  bool try_enqueue_fused(const operation_group& group) {
    if (std::ranges::any_of(group,
                            [&](const scheduled_operation& member) { return find_source_error(member) != nullptr; }))
      return false;
    const std::string names = recorder::is_active(*owner_) ? join_names(operations_, group) : "fuse";
    std::optional<built_plan> plan;
    try {
      const operation scope(names.c_str(), operation::deferred{});
      plan.emplace(owner_, device_, [&](operation_plan& commands) { plan_group_(commands, operations_, group); });
      record_results(group, plan->enqueue());
    } catch (...) {
      if (!plan) {
        record_separation(group.front().index, group.back().index, "the fused kernel did not build, or did not fit");
        return false;
      }
      for (const scheduled_operation& member : group) record_failure(member.index, std::current_exception());
    }
    return true;
  }

  // Errors propagate as if each operation had run alone, through results that were never stored too.
  void record_results(const operation_group& group, const enqueued_plan& enqueued) const {
    for (const error_slot_ptr& slot : enqueued.slots)
      slot->operation_name = slot->origin >= 0 ? operations_[slot->origin].name : "fuse";
    for (const scheduled_operation& member : group) {
      const deferred_operation& next = operations_[member.index];
      std::vector<error_slot_ptr> slots;
      std::ranges::copy_if(enqueued.slots, std::back_inserter(slots), [&](const error_slot_ptr& slot) {
        return slot->origin < 0 || std::cmp_equal(slot->origin, member.index);
      });
      for (const tensor& output : next.descriptor->outputs)
        record_commands(output, enqueued.last_event, {next.operands.read.data(), next.operands.read.size()}, slots);
    }
  }

  const runtime_ptr& owner_;
  std::vector<deferred_operation> operations_;
  group_planner plan_group_;
  device_info device_{};
  std::vector<std::exception_ptr> errors_;
};

}  // namespace

std::exception_ptr enqueue_graph(const runtime_ptr& owner, std::vector<deferred_operation> operations,
                                 group_planner plan_group) {
  return graph_runner(owner, std::move(operations), plan_group).run();
}

}  // namespace quartet::detail

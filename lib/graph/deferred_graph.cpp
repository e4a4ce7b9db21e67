#include "graph/deferred_graph.hpp"

#include "graph/flush.hpp"
#include "runtime/memory/memory_budget.hpp"
#include "runtime/runtime.hpp"

namespace quartet::detail {
namespace {

struct scope_entry {
  const runtime* owner;
  deferred_graph* graph;  ///< null for an eager scope
  const scope_entry* outer;
};

// A thread-local container would keep a plugin loaded until its destructor has run.
thread_local const scope_entry* innermost_scope = nullptr;

void push_scope(const runtime& owner, deferred_graph* graph) {
  innermost_scope = new scope_entry{&owner, graph, innermost_scope};
}

void pop_scope() { delete std::exchange(innermost_scope, innermost_scope->outer); }

// A flush may run an FFT's trial on arrays of its own. That must not wait for another flush, which may wait for this.
thread_local bool is_thread_flushing = false;

deferred_graph::access_list list_accesses(const operation_descriptor& descriptor, const operand_list& operands) {
  deferred_graph::access_list accesses;
  for (const tensor* array : operands.read) accesses.emplace_back(array->data.get(), false);
  for (const tensor* array : operands.captured) accesses.emplace_back(array->data.get(), true);
  for (const tensor& array : descriptor.outputs) accesses.emplace_back(array.data.get(), true);
  return accesses;
}

bool have_conflict(const deferred_graph::access_list& a, const deferred_graph::access_list& b) {
  return std::ranges::find_first_of(a, b, [](const auto& first, const auto& second) {
           return first.first == second.first && (first.second || second.second);
         }) != a.end();
}

void flush_other_graphs(runtime& owner, const deferred_graph::access_list& accesses) {
  if (is_thread_flushing) return;
  const deferred_graph* own = deferred_graph::find_current(owner);
  small_vector<std::shared_ptr<deferred_graph>, 4> others;
  std::unique_lock lock(owner.mutex);
  std::ranges::copy_if(owner.deferred_graphs, std::back_inserter(others),
                       [&](const auto& graph) { return graph.get() != own; });
  lock.unlock();
  for (const auto& graph : others) graph->flush_conflicts(accesses);
}

}  // namespace

deferred_graph* deferred_graph::open(const runtime_ptr& owner, group_planner plan_group) {
  const auto graph = std::make_shared<deferred_graph>(owner, plan_group);
  push_scope(*owner, graph.get());
  const std::scoped_lock lock(owner->mutex);
  owner->deferred_graphs.push_back(graph);
  owner->has_deferred_graphs = true;
  return graph.get();
}

void deferred_graph::close() noexcept {
  pop_scope();
  std::shared_ptr<deferred_graph> self;  // destroyed after the lock, since it may hold the context's last reference
  const std::scoped_lock lock(owner_->mutex);
  const auto entry = std::ranges::find(owner_->deferred_graphs, this, [](const auto& graph) { return graph.get(); });
  self = std::move(*entry);
  owner_->deferred_graphs.erase(entry);
  owner_->has_deferred_graphs = !owner_->deferred_graphs.empty();
}

deferred_graph* deferred_graph::find_current(const runtime& owner) {
  if (!owner.has_deferred_graphs) return nullptr;
  for (const scope_entry* scope = innermost_scope; scope != nullptr; scope = scope->outer)
    if (scope->owner == &owner) return scope->graph;
  return nullptr;
}

void deferred_graph::append(deferred_operation next) {
  if (appended_count_ == max_graph_size) flush();
  const access_list accesses = list_accesses(*next.descriptor, next.operands);
  flush_other_graphs(*owner_, accesses);
  ++appended_count_;
  const std::scoped_lock lock(mutex_);
  pending_accesses_.insert(pending_accesses_.end(), accesses.begin(), accesses.end());
  pending_.push_back(std::move(next));
}

void deferred_graph::count_allocation(std::int64_t bytes) {
  constexpr std::int64_t max_memory_fraction = 16;
  if (allocated_bytes_ > owner_->limits.memory_bytes / max_memory_fraction) flush();
  if (appended_count_ > 0) allocated_bytes_ += bytes;
}

void deferred_graph::enqueue_pending(std::unique_lock<std::mutex>& lock) {
  flush_ended_.wait(lock, [&] { return !is_flushing_; });
  if (pending_.empty()) return;
  std::vector<deferred_operation> operations = std::exchange(pending_, {});
  flushing_accesses_ = std::exchange(pending_accesses_, {});
  is_flushing_ = is_thread_flushing = true;
  lock.unlock();
  std::exception_ptr error;
  try {
    const eager_scope eager(*owner_);
    error = enqueue_graph(owner_, std::move(operations), plan_group_);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  if (!error_) error_ = error;
  is_flushing_ = is_thread_flushing = false;
  flushing_accesses_.clear();
  flush_ended_.notify_all();
}

void deferred_graph::flush() {
  appended_count_ = 0;
  allocated_bytes_ = 0;
  std::unique_lock lock(mutex_);
  enqueue_pending(lock);
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void deferred_graph::flush_conflicts(const access_list& accesses) {
  std::unique_lock lock(mutex_);
  flush_ended_.wait(lock, [&] { return !have_conflict(accesses, flushing_accesses_); });
  if (!have_conflict(accesses, pending_accesses_)) return;
  const memory_budget::pause unlimited;  // this thread's stream is not charged for another's arrays
  enqueue_pending(lock);
}

void flush_own_graph(const runtime& owner) {
  if (deferred_graph* graph = deferred_graph::find_current(owner)) graph->flush();
}

void flush_conflicting_graphs(const operation_descriptor& descriptor, const operand_list& operands) {
  if (descriptor.owner->has_deferred_graphs) flush_other_graphs(*descriptor.owner, list_accesses(descriptor, operands));
}

void flush_for_access(const tensor& array, bool is_written) {
  runtime& owner = *get_owner(array);
  if (!owner.has_deferred_graphs) return;
  flush_own_graph(owner);
  flush_other_graphs(owner, {{array.data.get(), is_written}});
}

eager_scope::eager_scope(const runtime& owner) { push_scope(owner, nullptr); }

eager_scope::~eager_scope() { pop_scope(); }

}  // namespace quartet::detail

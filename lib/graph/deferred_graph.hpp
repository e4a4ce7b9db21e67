// The operations that one thread has deferred on one context, and the events that flush them.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>

#include "graph/scheduler.hpp"

namespace quartet::detail {

class deferred_graph {
 public:
  /// Whether a storage is written, or only read.
  using access_list = small_vector<std::pair<const storage*, bool>, 8>;

  /// These make a new graph this thread's current one on `owner`, and end that. `plan_group` plans a fused kernel.
  static deferred_graph* open(const runtime_ptr& owner, group_planner plan_group);
  void close() noexcept;

  /// Null outside `fuse`.
  QUARTET_API static deferred_graph* find_current(const runtime& owner);

  deferred_graph(runtime_ptr owner, group_planner plan_group) : owner_(std::move(owner)), plan_group_(plan_group) {}

  /// These three are for the graph's own thread. They throw the first error of any flush, once.
  void append(deferred_operation next);
  void flush();

  /// Deferred operations keep their inputs, so a loop of uploads would otherwise hold them all.
  void count_allocation(std::int64_t bytes);

  /// For any thread. Afterwards, no deferred operation conflicts with `accesses`.
  void flush_conflicts(const access_list& accesses);

 private:
  void enqueue_pending(std::unique_lock<std::mutex>& lock);

  const runtime_ptr owner_;
  const group_planner plan_group_;
  std::size_t appended_count_ = 0;  ///< this and the next are the own thread's, and count since its last flush
  std::int64_t allocated_bytes_ = 0;

  std::mutex mutex_;  ///< not held during a flush, which may compile
  std::condition_variable flush_ended_;
  std::vector<deferred_operation> pending_;
  access_list pending_accesses_, flushing_accesses_;
  bool is_flushing_ = false;
  std::exception_ptr error_;
};

/// Flushes this thread's graph on `owner`, if it has one.
QUARTET_API void flush_own_graph(const runtime& owner);

/// Flushes the other graphs that write what the operation uses, or use what it writes.
void flush_conflicting_graphs(const operation_descriptor& descriptor, const operand_list& operands);

/// Before the host or the client uses an array: flushes this thread's graph, and the others that conflict.
void flush_for_access(const tensor& array, bool is_written);

/// Until the end of its scope, this thread's calls on `owner` are enqueued at once. They flush its graph only if they
/// conflict with it.
class eager_scope {
 public:
  QUARTET_API explicit eager_scope(const runtime& owner);
  QUARTET_API ~eager_scope();
  eager_scope(const eager_scope&) = delete;
  eager_scope& operator=(const eager_scope&) = delete;
};

/// For `stream` and `mpi`: flushes this thread's graph, and then acts as an `eager_scope`.
class flushed_scope {
 public:
  explicit flushed_scope(const runtime& owner) : was_fusing_(deferred_graph::find_current(owner) != nullptr) {
    flush_own_graph(owner);
    eager_.emplace(owner);
  }

  /// Whether the caller is inside `fuse`, and so expects its callbacks to be.
  bool was_fusing() const { return was_fusing_; }

 private:
  bool was_fusing_;
  std::optional<eager_scope> eager_;
};

}  // namespace quartet::detail

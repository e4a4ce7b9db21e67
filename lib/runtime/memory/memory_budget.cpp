#include "runtime/memory/memory_budget.hpp"

#include "runtime/runtime.hpp"

namespace quartet::detail {

namespace {
thread_local memory_budget::scope* innermost_budget = nullptr;
}  // namespace

memory_budget::scope::scope(pool& source_pool, std::int64_t limit_bytes)
    : budget_(std::make_shared<memory_budget>(source_pool, limit_bytes)),
      outer_(std::exchange(innermost_budget, this)) {}

memory_budget::scope::~scope() {
  innermost_budget = outer_;
  budget_->close();
}

memory_budget::pause::pause() : hidden_(std::exchange(innermost_budget, nullptr)) {}
memory_budget::pause::~pause() { innermost_budget = hidden_; }

std::shared_ptr<memory_budget> memory_budget::find_current(const pool& source_pool) {
  for (const scope* active = innermost_budget; active != nullptr; active = active->outer_)
    if (&active->budget_->source_pool_ == &source_pool) return active->budget_;
  return nullptr;
}

void memory_budget::add_live_bytes(std::int64_t bytes) {
  live_bytes_ += bytes;
  usage_.peak_bytes = std::max(usage_.peak_bytes, live_bytes_);
}

void memory_budget::evict_for(std::int64_t bytes) {
  if (live_bytes_ + bytes > limit_bytes_)
    fail<out_of_memory>("the stream's memory = {} bytes, but its function needs at least {} for this chunk",
                        limit_bytes_, live_bytes_ + bytes);
  if (usage_.held_bytes + bytes <= limit_bytes_) return;
  // A driver frees a buffer only once the queued commands are done with it.
  source_pool_.get_owner().queue.finish();
  while (usage_.held_bytes + bytes > limit_bytes_) {
    auto entry = idle_.extract(idle_.begin());
    usage_.held_bytes -= entry.key();
    source_pool_.release({std::move(entry.mapped()), entry.key()}, false);
  }
}

sized_buffer memory_budget::acquire(std::int64_t capacity) {
  const std::scoped_lock lock(mutex_);
  // A last, shorter chunk reuses the others' buffers.
  if (const auto fitting = idle_.lower_bound(capacity); fitting != idle_.end() && fitting->first <= 2 * capacity) {
    auto entry = idle_.extract(fitting);
    add_live_bytes(entry.key());
    return {std::move(entry.mapped()), entry.key(), source_pool_.get_owner().queue.get_command_count()};
  }
  evict_for(capacity);
  sized_buffer result = source_pool_.acquire(capacity, capacity);
  usage_.held_bytes += capacity;
  add_live_bytes(capacity);
  return result;
}

void memory_budget::add_plan(const std::shared_ptr<const void>& plan, std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (plans_.contains(plan)) return;
  evict_for(bytes);
  plans_.insert(plan);
  usage_.plan_bytes += bytes;
  usage_.held_bytes += bytes;
  add_live_bytes(bytes);
}

void memory_budget::release(sized_buffer memory, bool is_recyclable) {
  const std::scoped_lock lock(mutex_);
  live_bytes_ -= memory.capacity;
  if (is_recyclable && !is_closed_) {
    idle_.emplace(memory.capacity, std::move(memory.buffer));
    return;
  }
  usage_.held_bytes -= memory.capacity;
  source_pool_.release(std::move(memory), is_recyclable);
}

memory_budget::usage memory_budget::get_usage() {
  const std::scoped_lock lock(mutex_);
  return usage_;
}

void memory_budget::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (auto& [capacity, buffer] : std::exchange(idle_, {})) source_pool_.release({std::move(buffer), capacity}, true);
}

}  // namespace quartet::detail

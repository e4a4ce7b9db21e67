#include "runtime/memory/pool.hpp"

#include "runtime/memory/memory_budget.hpp"
#include "runtime/runtime.hpp"

namespace quartet::detail {

namespace {

constexpr std::size_t max_idle_buffer_count = 4096;
constexpr std::int64_t min_capacity = 256;

// How many uploads of one size a loop may be ahead of the device.
constexpr std::ptrdiff_t max_busy_buffer_count = 16;

// Live and idle buffers together stay under this multiple of the live peak, or under `min_pool_bytes`. A loop whose
// phases use different sizes needs more than its peak to run without allocating.
constexpr std::int64_t peak_multiple = 3;
constexpr std::int64_t min_pool_bytes = 16 << 20;

}  // namespace

pool::pool(runtime& owner, boost::compute::context context, const device_limits& limits)
    : owner_(owner), context_(std::move(context)), limits_(limits) {}

void pool::check_size(std::int64_t bytes) const {
  if (bytes > limits_.buffer_bytes)
    fail<out_of_memory>("an array of {} bytes is larger than the device's largest buffer, {}", bytes,
                        limits_.buffer_bytes);
}

// Eight sizes to each doubling: near sizes share buffers, and under an eighth is wasted.
std::int64_t pool::get_capacity(std::int64_t bytes) const {
  check_size(bytes);
  const std::int64_t step = std::max(floor_pow2(bytes) / 8, min_capacity);
  return std::min(round_up(std::max(bytes, step), step), limits_.buffer_bytes);
}

std::int64_t pool::get_max_idle_bytes(std::int64_t live_bytes) const {
  const std::int64_t total = std::max(peak_multiple * std::max(peak_live_bytes_, live_bytes), min_pool_bytes);
  return std::min(total - live_bytes, limits_.memory_bytes / 4);
}

void pool::add_live_bytes(std::int64_t bytes) {
  live_bytes_ += bytes;
  peak_live_bytes_ = std::max(peak_live_bytes_, live_bytes_);
}

void pool::evict_beyond(std::int64_t max_idle_bytes) {
  while (idle_.size() > max_idle_buffer_count || (idle_bytes_ > max_idle_bytes && idle_.size() > 1)) {
    idle_bytes_ -= idle_.front().capacity;
    evicted_bytes_ += idle_.front().capacity;
    idle_.pop_front();
  }
}

// Among those of this capacity. Returns the end where a new buffer is better.
pool::sorted_iterator pool::choose_idle_buffer(std::int64_t capacity, first_use use, bool may_grow) {
  auto& sorted = idle_.get<1>();
  const auto [oldest, end] = sorted.equal_range(capacity);
  const auto is_unused = [&](sorted_iterator idle) { return is_complete(owner_.queue.get_event(idle->last_command)); };
  // The most recently used one is the likeliest to be in a cache still.
  if (use == first_use::kernel || is_unused(std::prev(end))) return std::prev(end);
  return !may_grow || is_unused(oldest) || std::distance(oldest, end) >= max_busy_buffer_count ? oldest : sorted.end();
}

sized_buffer pool::acquire(std::int64_t capacity, std::int64_t max_capacity, first_use use) {
  std::unique_lock lock(mutex_);
  const std::int64_t max_idle_bytes = get_max_idle_bytes(live_bytes_ + capacity);
  auto& sorted = idle_.get<1>();
  const auto smallest = sorted.lower_bound(capacity);
  const bool is_full = idle_bytes_ > max_idle_bytes;
  const bool has_fitting = smallest != sorted.end() && smallest->capacity <= (is_full ? max_capacity : capacity);
  const auto chosen = has_fitting ? choose_idle_buffer(smallest->capacity, use, !is_full) : sorted.end();
  if (chosen != sorted.end()) {
    sized_buffer result = std::move(sorted.extract(chosen).value());
    idle_bytes_ -= result.capacity;
    add_live_bytes(result.capacity);
    return result;
  }

  evict_beyond(max_idle_bytes);
  const bool must_wait = evicted_bytes_ > std::max(peak_live_bytes_ / 4, min_pool_bytes);
  if (must_wait) evicted_bytes_ = 0;
  lock.unlock();
  if (must_wait) owner_.queue.finish();

  recorder::for_each(owner_, [&](recorder& active) {
    ++active.report.buffers_created;
    active.report.bytes_created += capacity;
  });
  const auto create = [&] { return boost::compute::buffer(context_, static_cast<std::size_t>(capacity)); };
  sized_buffer result{with_opencl([&] { return with_retry(create); }, "allocating {} bytes", capacity), capacity};
  lock.lock();
  add_live_bytes(capacity);
  return result;
}

void pool::release(sized_buffer memory, bool is_recyclable) {
  const std::scoped_lock lock(mutex_);
  live_bytes_ -= memory.capacity;
  if (!is_recyclable) {
    evicted_bytes_ += memory.capacity;
    return;
  }
  idle_bytes_ += memory.capacity;
  memory.last_command = owner_.queue.get_command_count();
  idle_.push_back(std::move(memory));
  evict_beyond(get_max_idle_bytes(live_bytes_));
}

void pool::clear() {
  const std::scoped_lock lock(mutex_);
  idle_.clear();
  idle_bytes_ = 0;
  peak_live_bytes_ = live_bytes_;
}

pool_lease::pool_lease(pool& source_pool, std::int64_t bytes, first_use use)
    : source_pool_(&source_pool), budget_(memory_budget::find_current(source_pool)) {
  const std::int64_t capacity = source_pool.get_capacity(bytes);
  memory_ = budget_ ? budget_->acquire(capacity) : source_pool.acquire(capacity, 2 * capacity, use);
  recorder::for_each(source_pool.get_owner(), [&](recorder& active) { active.report.bytes_requested += bytes; });
}

pool_lease::~pool_lease() {
  if (budget_)
    budget_->release(std::move(memory_), is_recyclable_);
  else if (source_pool_ != nullptr)
    source_pool_->release(std::move(memory_), is_recyclable_);
}

}  // namespace quartet::detail

#include "host/transfers.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cstring>
#include <latch>
#include <quartet/detail/stream.hpp>
#include <thread>

#include "runtime/device/process.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

namespace {

constexpr std::int64_t max_kept_staging_bytes = 256 << 20;
constexpr std::size_t max_idle_resource_count = 4;
constexpr std::int64_t block_bytes = 256 << 10;

class pinned_block {
 public:
  pinned_block(runtime_ptr owner, std::int64_t bytes)
      : owner_(std::move(owner)), memory_(owner_->queue.get(), static_cast<std::size_t>(bytes)) {
    std::memset(data(), 0, static_cast<std::size_t>(bytes));
    const std::scoped_lock lock(owner_->mutex);
    owner_->pinned.emplace(data(), bytes);
  }

  ~pinned_block() {
    const std::scoped_lock lock(owner_->mutex);
    owner_->pinned.erase(data());
  }

  pinned_block(const pinned_block&) = delete;
  pinned_block& operator=(const pinned_block&) = delete;

  std::byte* data() const { return static_cast<std::byte*>(memory_.data()); }

 private:
  runtime_ptr owner_;
  pinned_memory memory_;
};

// A worker that starts late finds no block left, so it shares this instead of the caller's stack.
struct shared_copy {
  void work() {
    for (std::int64_t first = next_block++ * block_bytes; first < bytes; first = next_block++ * block_bytes) {
      (*copy_block)(first, std::min(block_bytes, bytes - first));
      remaining_blocks.count_down();
    }
  }

  std::int64_t bytes;
  const std::function<void(std::int64_t, std::int64_t)>* copy_block;
  std::atomic<std::int64_t> next_block = 0;
  std::latch remaining_blocks{ceil_div(bytes, block_bytes)};
};

}  // namespace

std::shared_ptr<void> pin(const runtime_ptr& owner, dtype type, std::size_t count) {
  const operation scope("pinned");
  if (std::cmp_greater(count, owner->limits.buffer_bytes / get_size(type)))
    fail<out_of_memory>("{} elements are more than the device's largest buffer, of {} bytes", count,
                        owner->limits.buffer_bytes);
  const std::int64_t bytes = std::max<std::int64_t>(static_cast<std::int64_t>(count) * get_size(type), 1);
  const auto make = [&] { return std::make_shared<pinned_block>(owner, bytes); };
  const auto block = with_opencl([&] { return owner->memory.with_retry(make); }, "pinning {} bytes", bytes);
  return {block, block->data()};
}

bool is_pinned(const runtime& owner, const void* first, std::int64_t bytes) {
  const auto* begin = static_cast<const std::byte*>(first);
  const std::scoped_lock lock(owner.mutex);
  const auto after = owner.pinned.upper_bound(begin);
  return after != owner.pinned.begin() &&
         std::less_equal{}(begin + bytes, std::prev(after)->first + std::prev(after)->second);
}

// A forked child has none of the threads to join.
std::shared_ptr<boost::asio::thread_pool> make_thread_pool(std::int64_t threads) {
  return {new boost::asio::thread_pool(threads), [](const boost::asio::thread_pool* pool) {
            if (!is_forked_child()) delete pool;
          }};
}

transfer_resources::transfer_resources(runtime& owner)
    : uploads(owner, owner.memory, make_side_queue(owner), 1),
      downloads(owner, owner.memory, make_side_queue(owner), 2) {}

transfer_lease::transfer_lease(runtime& owner, std::int64_t threads) : owner_(owner) {
  std::unique_lock lock(owner.mutex);
  if (!owner.idle_transfers.empty()) {
    resources_ = std::static_pointer_cast<transfer_resources>(owner.idle_transfers.back());
    owner.idle_transfers.pop_back();
  }
  lock.unlock();
  if (!resources_)
    resources_ = with_opencl([&] { return std::make_shared<transfer_resources>(owner); }, "making queues");
  resources_->threads_ = std::min<std::int64_t>(threads, std::thread::hardware_concurrency());
}

transfer_lease::~transfer_lease() {
  for (profiled_queue* queue : {&resources_->uploads, &resources_->downloads}) queue->drain();
  std::int64_t bytes = 0;
  for (const auto& buffer : resources_->staging_) bytes += buffer.bytes;
  if (bytes > max_kept_staging_bytes) resources_->staging_.clear();
  const std::scoped_lock lock(owner_.mutex);
  if (owner_.idle_transfers.size() < max_idle_resource_count) owner_.idle_transfers.push_back(std::move(resources_));
}

void* transfer_resources::get_staging(std::size_t index, std::int64_t bytes) {
  if (index >= staging_.size()) staging_.resize(index + 1);
  staging_buffer& buffer = staging_[index];
  if (buffer.bytes < bytes) {
    buffer = {};
    const auto make = [&] { return std::make_unique<pinned_memory>(uploads.get(), static_cast<std::size_t>(bytes)); };
    buffer = {with_opencl(make, "pinning {} bytes", bytes), bytes};
  }
  return buffer.memory->data();
}

void transfer_resources::copy_in_blocks(std::int64_t bytes,
                                        const std::function<void(std::int64_t, std::int64_t)>& copy_block) {
  const std::int64_t helpers = std::min(threads_, ceil_div(bytes, block_bytes) / 2) - 1;
  if (helpers > helper_count_) {
    helper_count_ = threads_ - 1;
    helpers_ = make_thread_pool(helper_count_);
  }
  const std::shared_ptr<shared_copy> shared(new shared_copy{bytes, &copy_block});
  for (std::int64_t i = 0; i < helpers; ++i) boost::asio::post(*helpers_, [shared] { shared->work(); });
  shared->work();
  shared->remaining_blocks.wait();
}

void transfer_resources::copy(std::span<const host_copy> copies) {
  std::int64_t total_bytes = 0;
  for (const host_copy& each : copies) total_bytes += each.bytes;
  copy_in_blocks(total_bytes, [&](std::int64_t first, std::int64_t count) {
    for (const auto& [to, from, bytes] : copies) {
      const std::int64_t begin = std::max<std::int64_t>(first, 0), end = std::min(first + count, bytes);
      if (begin < end)
        std::memcpy(static_cast<std::byte*>(to) + begin, static_cast<const std::byte*>(from) + begin,
                    static_cast<std::size_t>(end - begin));
      first -= bytes;
    }
  });
}

}  // namespace quartet::detail

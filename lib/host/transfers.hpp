// What streams and large copies move their data with: two more queues, pinned staging buffers, and threads that fill
// them.
#pragma once

#include <span>
#include <vector>

#include "runtime/runtime.hpp"

namespace boost::asio {
class thread_pool;
}

namespace quartet::detail {

/// Whether the bytes lie in a range that `pin` made on this context.
bool is_pinned(const runtime& owner, const void* first, std::int64_t bytes);

std::shared_ptr<boost::asio::thread_pool> make_thread_pool(std::int64_t threads);

struct host_copy {
  void* to = nullptr;
  const void* from = nullptr;
  std::int64_t bytes = 0;
};

class transfer_resources {
 public:
  explicit transfer_resources(runtime& owner);
  transfer_resources(const transfer_resources&) = delete;
  transfer_resources& operator=(const transfer_resources&) = delete;

  /// Staging buffer `index`, which has at least this size. It must not be in use.
  void* get_staging(std::size_t index, std::int64_t bytes);

  /// One thread moves a fifth of what the bus does, so all share the work. `copy_block` gets a range of the bytes.
  void copy_in_blocks(std::int64_t bytes,
                      const std::function<void(std::int64_t first, std::int64_t count)>& copy_block);
  void copy(std::span<const host_copy> copies);

  profiled_queue uploads;
  profiled_queue downloads;

 private:
  friend class transfer_lease;

  struct staging_buffer {
    std::unique_ptr<pinned_memory> memory;
    std::int64_t bytes = 0;
  };

  std::int64_t threads_ = 0;
  std::int64_t helper_count_ = 0;
  std::vector<staging_buffer> staging_;
  std::shared_ptr<boost::asio::thread_pool> helpers_;
};

/// Making resources takes longer than a small stream, so a context keeps the last few.
class transfer_lease {
 public:
  transfer_lease(runtime& owner, std::int64_t threads);

  /// Waits for their queues.
  ~transfer_lease();
  transfer_lease(const transfer_lease&) = delete;
  transfer_lease& operator=(const transfer_lease&) = delete;

  transfer_resources* operator->() const { return resources_.get(); }

 private:
  runtime& owner_;
  std::shared_ptr<transfer_resources> resources_;
};

}  // namespace quartet::detail

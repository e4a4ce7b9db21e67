// A limit on the device memory that one thread's calls hold, for a stream.
#pragma once

#include <set>

#include "runtime/memory/pool.hpp"

namespace quartet::detail {

/// It keeps the buffers that its leases release, since those still occupy the device.
class memory_budget {
 public:
  /// While it exists, this thread's allocations from `source_pool` count against a new budget.
  class scope {
   public:
    scope(pool& source_pool, std::int64_t limit_bytes);
    ~scope();
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;

    memory_budget* operator->() const { return budget_.get(); }

   private:
    friend class memory_budget;
    std::shared_ptr<memory_budget> budget_;
    scope* outer_;
  };

  /// Exempts this thread's allocations until the end of its scope.
  class pause {
   public:
    pause();
    ~pause();
    pause(const pause&) = delete;
    pause& operator=(const pause&) = delete;

   private:
    scope* hidden_;
  };

  memory_budget(pool& source_pool, std::int64_t limit_bytes) : source_pool_(source_pool), limit_bytes_(limit_bytes) {}

  /// Null if there is none.
  static std::shared_ptr<memory_budget> find_current(const pool& source_pool);

  /// These two throw `out_of_memory` where the limit would be exceeded.
  sized_buffer acquire(std::int64_t capacity);
  /// Counts what an FFT plan keeps outside the pool, once for each plan.
  void add_plan(const std::shared_ptr<const void>& plan, std::int64_t bytes);

  void release(sized_buffer memory, bool is_recyclable);

  /// The most that was in use at once, what plans keep of that, and all that is held now.
  struct usage {
    std::int64_t peak_bytes = 0;
    std::int64_t plan_bytes = 0;
    std::int64_t held_bytes = 0;
  };
  usage get_usage();

 private:
  void evict_for(std::int64_t bytes);
  void add_live_bytes(std::int64_t bytes);
  void close();

  pool& source_pool_;
  const std::int64_t limit_bytes_;
  std::mutex mutex_;
  std::multimap<std::int64_t, boost::compute::buffer> idle_;
  std::set<std::weak_ptr<const void>, std::owner_less<>> plans_;
  std::int64_t live_bytes_ = 0;
  usage usage_;
  bool is_closed_ = false;
};

}  // namespace quartet::detail

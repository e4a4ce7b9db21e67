// Recycles buffers. The queue is in-order, so a buffer may be reused as soon as the host releases it.
#pragma once

#include <boost/compute/buffer.hpp>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index/sequenced_index.hpp>
#include <boost/multi_index_container.hpp>
#include <cstdint>
#include <mutex>

#include "runtime/device/opencl_errors.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

class memory_budget;

struct sized_buffer {
  boost::compute::buffer buffer;
  std::int64_t capacity = 0;
  std::uint64_t last_command = 0;  ///< of the context's queue, that may use it for an earlier array
};

/// A transfer runs beside the context's queue, so it would wait for a buffer that earlier commands still use.
enum class first_use { kernel, transfer };

class pool {
 public:
  pool(runtime& owner, boost::compute::context context, const device_limits& limits);

  runtime& get_owner() const { return owner_; }

  /// These two throw if no buffer can have that many bytes.
  void check_size(std::int64_t bytes) const;
  std::int64_t get_capacity(std::int64_t bytes) const;

  /// Where the pool is full, and `max_capacity` allows, this is a larger idle buffer.
  sized_buffer acquire(std::int64_t capacity, std::int64_t max_capacity, first_use use = first_use::kernel);
  void release(sized_buffer memory, bool is_recyclable);

  /// Frees the idle buffers, and forgets the peak.
  void clear();

  /// Runs `action`; if memory is short, frees the idle buffers and runs it once more.
  /// Some drivers allocate at first use, so commands need this too.
  template <class Action>
  auto with_retry(const Action& action) {
    try {
      return action();
    } catch (const boost::compute::opencl_error& failure) {
      if (!is_memory_failure(failure.error_code())) throw;
    }
    clear();
    return action();
  }

 private:
  /// From the least recently released, and by capacity.
  using by_capacity = boost::multi_index::member<sized_buffer, std::int64_t, &sized_buffer::capacity>;
  using idle_list =
      boost::multi_index_container<sized_buffer,
                                   boost::multi_index::indexed_by<boost::multi_index::sequenced<>,
                                                                  boost::multi_index::ordered_non_unique<by_capacity>>>;

  std::int64_t get_max_idle_bytes(std::int64_t live_bytes) const;
  using sorted_iterator = idle_list::nth_index<1>::type::iterator;

  sorted_iterator choose_idle_buffer(std::int64_t capacity, first_use use, bool may_grow);
  void evict_beyond(std::int64_t max_idle_bytes);
  void add_live_bytes(std::int64_t bytes);

  runtime& owner_;
  boost::compute::context context_;
  const device_limits& limits_;
  std::mutex mutex_;
  idle_list idle_;
  std::int64_t idle_bytes_ = 0;
  std::int64_t live_bytes_ = 0;
  std::int64_t peak_live_bytes_ = 0;
  std::int64_t evicted_bytes_ = 0;  ///< since the last wait for the queue, whose commands may still hold them
};

/// A buffer that goes back to its pool, which must outlive it. It counts against this thread's `memory_budget`.
class pool_lease {
 public:
  pool_lease(pool& source_pool, std::int64_t bytes, first_use use = first_use::kernel);
  pool_lease(boost::compute::buffer foreign, std::int64_t bytes) : memory_{std::move(foreign), bytes} {}
  ~pool_lease();
  pool_lease(const pool_lease&) = delete;
  pool_lease& operator=(const pool_lease&) = delete;

  const boost::compute::buffer& get_buffer() const { return memory_.buffer; }
  std::int64_t get_capacity() const { return memory_.capacity; }
  std::uint64_t get_last_command() const { return memory_.last_command; }
  void never_recycle() { is_recyclable_ = false; }

 private:
  pool* source_pool_ = nullptr;
  std::shared_ptr<memory_budget> budget_;
  sized_buffer memory_;
  bool is_recyclable_ = true;
};

}  // namespace quartet::detail

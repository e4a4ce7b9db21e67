// The one way by which commands reach a device.
#pragma once

#include <atomic>
#include <boost/compute/command_queue.hpp>
#include <mutex>

#include "runtime/device/recorder.hpp"
#include "runtime/memory/pool.hpp"

namespace quartet::detail {

/// A null event counts as complete, and so does one that failed.
bool is_complete(const boost::compute::event& event);

/// An in-order queue that can be profiled whether or not it was created for that.
class profiled_queue {
 public:
  /// `number` is what a profile calls this queue.
  profiled_queue(const runtime& owner, pool& memory, boost::compute::command_queue queue, int number);

  boost::compute::command_queue& get() { return queue_; }

  /// `enqueue` puts one command on the queue that it is given, and returns its event.
  template <class Enqueue>
  boost::compute::event submit(const char* name, const Enqueue& enqueue) {
    return run(name, [&](boost::compute::command_queue& queue, recorder::pending*) { return enqueue(queue); });
  }

  /// The same for a library that enqueues any number of commands, and gives no event for them all.
  template <class Enqueue>
  boost::compute::event submit_span(const char* name, const Enqueue& enqueue) {
    return run(name, [&](boost::compute::command_queue& queue, recorder::pending* record) {
      if (record != nullptr) record->first = queue.enqueue_marker();
      enqueue(queue);
      return queue.enqueue_marker();
    });
  }

  /// Completes after all that is queued so far. Other queues may wait for it.
  boost::compute::event enqueue_marker();

  /// Commands are numbered from 1. The event completes no sooner than the command `number` and those before it, and is
  /// null for 0.
  std::uint64_t get_command_count() const { return command_count_; }
  boost::compute::event get_event(std::uint64_t number);
  bool is_idle() { return is_complete(get_event(get_command_count())); }

  void flush();
  void finish();

  /// `finish` for a destructor, which has nobody to throw to.
  void drain() noexcept;

 private:
  template <class Enqueue>
  boost::compute::event run(const char* name, const Enqueue& enqueue) {
    const auto attempt = [&] {
      if (!recorder::is_active(owner_)) return enqueue(queue_, nullptr);
      recorder::pending record{recorder::make_label(name), number_, {}, {}};
      record.last = enqueue(begin_timed(), &record);
      end_timed(record);
      return record.last;
    };
    const std::uint64_t earlier_count = command_count_;
    return with_opencl([&] { return start(memory_.with_retry(attempt), earlier_count); }, "running {}", name);
  }

  /// Sends the newest command to the device, and waits if the host is thousands of commands ahead of it.
  boost::compute::event start(boost::compute::event newest, std::uint64_t earlier_count);

  void keep_command_pending() noexcept;
  boost::compute::command_queue& begin_timed();
  void end_timed(const recorder::pending& record);

  const runtime& owner_;
  pool& memory_;
  boost::compute::command_queue queue_;
  int number_;
  bool has_timestamps_;
  bool is_rusticl_;
  std::mutex profiling_queue_mutex_;
  boost::compute::command_queue profiling_queue_;
  std::atomic<std::uint64_t> command_count_ = 0;
  std::mutex history_mutex_;
  std::array<boost::compute::event, 64> history_;  ///< of the latest commands, by their numbers
  std::array<boost::compute::event, 4> checkpoints_;
};

}  // namespace quartet::detail

// Errors that only a kernel can detect. It writes them to a slot on the device. The host logs what each operation reads
// and writes, and replays that log once it needs the slots, so propagating an error costs a call constant time.
#pragma once

#include <boost/compute/event.hpp>
#include <deque>
#include <mutex>
#include <span>

#include "runtime/memory/error_map.hpp"
#include "runtime/small_vector.hpp"

namespace quartet::detail {

class pool_lease;
struct storage_errors;

/// Makes the message from the non-zero code and the value that the kernel wrote.
using error_describer = std::function<std::string(std::uint32_t code, std::int64_t value)>;

struct device_error_slot {
  error_describer describe;
  bool is_device_error = false;  ///< else it is a `range_error`
  std::int32_t origin = -1;      ///< which of a fused kernel's operations reports here, or -1 for all
  const char* operation_name = nullptr;
  std::shared_ptr<pool_lease> page{};  ///< null until a kernel that uses it is enqueued
  std::int32_t index = 0;
  deferred_error_ptr error{};  ///< once the host has found one
};
using error_slot_ptr = std::shared_ptr<device_error_slot>;

/// For the running operation. It doesn't touch the device.
error_slot_ptr make_error_slot(error_describer describe, std::int32_t origin = -1, bool is_device_error = false);

/// A slot without device memory, for a result that was never written. `finish` doesn't report it.
error_slot_ptr make_failed_slot(std::exception_ptr exception);

class error_log {
 public:
  explicit error_log(runtime& owner) : owner_(owner) {}

  /// Gives `slot` cleared device memory.
  void bind_slot(device_error_slot& slot);

  /// Call it once an operation is enqueued. The output gets the first error of its inputs, or else of its slots.
  void record(std::span<const tensor* const> inputs, const tensor& output, std::vector<error_slot_ptr> slots,
              const boost::compute::event& done);

  /// The second waits for the operations up to its last write if that is needed to tell, and throws the error of any
  /// element of `array`.
  bool may_have_error(const tensor& array);
  void throw_error(const tensor& array);

  /// For buffers that the client may read without quartet. `throw_unreported` throws the first of their errors that
  /// has not been thrown, and forgets them all.
  void report_errors_of(storage& data);
  void throw_unreported();

 private:
  using access = std::pair<std::shared_ptr<storage_errors>, region>;

  struct entry {
    small_vector<access, 1> inputs;
    access output;
    std::vector<error_slot_ptr> slots;
    boost::compute::event done;  ///< if there are slots
  };

  /// Of the entries that are numbered below `end`, so that it waits for no later operation.
  void replay(std::uint64_t end = UINT64_MAX);
  void add_unreported(const deferred_error_ptr& error);

  runtime& owner_;
  std::mutex mutex_;  ///< also guards each `storage_errors`. It is never held while waiting for the device
  std::shared_ptr<pool_lease> page_;
  std::int32_t used_slot_count_ = 0;
  std::deque<entry> entries_;
  std::uint64_t replayed_count_ = 0;
  std::vector<deferred_error_ptr> unreported_;
};

}  // namespace quartet::detail

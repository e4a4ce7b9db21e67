// What an array and its views share. It exists apart from its buffer, which it gets when a command first needs one.
#pragma once

#include <boost/compute/event.hpp>

#include "runtime/memory/error_log.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/memory/value.hpp"

namespace quartet::detail {

class storage {
 public:
  storage(runtime_ptr context, std::int64_t size) : owner(std::move(context)), bytes(size) {}
  storage(runtime_ptr context, const boost::compute::buffer& client_buffer);
  ~storage();
  storage(const storage&) = delete;
  storage& operator=(const storage&) = delete;

  /// For quartet's own commands: unlike `expose_buffer`, this leaves the buffer recyclable.
  const boost::compute::buffer& get_buffer(first_use use = first_use::kernel) {
    if (!has_buffer_) acquire_buffer(use);
    return lease->get_buffer();
  }

  const runtime_ptr owner;  ///< null in a test of a planner
  const std::int64_t bytes;
  const bool is_from_client = false;
  const bool is_aligned = true;        ///< to 16 bytes
  const bool is_host_readable = true;  ///< the client may make a buffer that only kernels can read
  const bool is_host_writable = true;
  std::optional<pool_lease> lease;
  std::atomic<bool> is_exposed = false;  ///< the client has the buffer
  value_index values;
  std::shared_ptr<storage_errors> errors;  ///< the `error_log` creates and guards it

  std::atomic<std::uint64_t> last_command = 0;  ///< of the context's queue, that reads or writes it

  std::mutex mutex;                  ///< guards the next two, and the acquisition of the buffer
  boost::compute::event last_write;  ///< on the context's queue
  std::vector<std::pair<boost::compute::event, bool>> transfers;  ///< asynchronous ones, and whether each writes
  std::atomic<bool> has_transfers = false;

 private:
  void acquire_buffer(first_use use);

  std::atomic<bool> has_buffer_ = false;
};

/// Throws if the device cannot compute in this type.
void check_type(const runtime& owner, dtype type);

/// A new array without a buffer. It is row-major, or its axes lie in memory in `order`, from the outermost.
tensor declare_array(const runtime_ptr& owner, dtype type, const dims& shape, const dims& order = {});

inline const boost::compute::buffer& get_buffer(const tensor& array) { return array.data->get_buffer(); }

/// Whether the buffer can be read to its end in aligned words of `word_bytes`. The pool's sizes are multiples of 256.
inline bool is_padded(const tensor& array, std::int64_t word_bytes = 4) {
  return array.data->is_aligned && (!array.data->is_from_client || array.data->bytes % word_bytes == 0);
}

/// Whether nothing else, of quartet's or of the client's, refers to the buffer.
inline bool is_unshared(const tensor& array) { return array.data.use_count() == 1 && !array.data->is_exposed; }

/// Records that the commands up to `event` compute `output` from `inputs`, and may report errors in `slots`.
void record_commands(const tensor& output, const boost::compute::event& event, std::span<const tensor* const> inputs,
                     std::vector<error_slot_ptr> slots);

/// After a command of the context's queue that writes to it.
void record_queued_write(storage& data);

/// Before a copy from the host: ends the values that it overwrites, and their errors.
void discard_contents(const tensor& output);

/// Waits if a kernel may have reported an error for `array`, and throws that.
QUARTET_API void throw_deferred_error(const tensor& array);

}  // namespace quartet::detail

#include "runtime/memory/storage.hpp"

#include "runtime/runtime.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

storage::storage(runtime_ptr context, const boost::compute::buffer& client_buffer)
    : owner(std::move(context)),
      bytes(static_cast<std::int64_t>(client_buffer.size())),
      is_from_client(true),
      is_aligned(reinterpret_cast<std::uintptr_t>(client_buffer.get_host_ptr()) % 16 == 0),
      is_host_readable((client_buffer.get_memory_flags() & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0),
      is_host_writable((client_buffer.get_memory_flags() & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY)) == 0),
      lease(std::in_place, client_buffer, bytes),
      is_exposed(true) {}

storage::~storage() {
  if (!is_exposed) return;
  const std::scoped_lock lock(owner->mutex);
  const auto entry = owner->exposed_buffers.find(lease->get_buffer().get());
  if (entry != owner->exposed_buffers.end() && entry->second.expired()) owner->exposed_buffers.erase(entry);
}

// A result whose kernel failed has no buffer, and several threads may then use it.
void storage::acquire_buffer(first_use use) {
  const std::scoped_lock lock(mutex);
  if (!lease) lease.emplace(owner->memory, bytes, use);
  has_buffer_ = true;
}

void check_type(const runtime& owner, dtype type) {
  if (is_double(type) && !owner.limits.has_double)
    fail<device_error>("{} needs double precision, which {} lacks", type, owner.device.name());
}

const runtime_ptr& get_owner(const tensor& array) {
  if (!array.data) fail("the array is a placeholder: it was default-constructed or moved from");
  return array.data->owner;
}

tensor declare_array(const runtime_ptr& owner, dtype type, const dims& shape, const dims& order) {
  check_shape(shape);
  const std::int64_t bytes = count_elements(shape) * get_size(type);
  if (owner) {
    check_type(*owner, type);
    owner->memory.check_size(bytes);
  }
  return {std::make_shared<storage>(owner, bytes), type, shape,
          order.empty() ? get_row_major_strides(shape) : get_ordered_strides(shape, order)};
}

void record_commands(const tensor& output, const boost::compute::event& event, std::span<const tensor* const> inputs,
                     std::vector<error_slot_ptr> slots) {
  runtime& owner = *get_owner(output);
  const std::uint64_t count = owner.queue.get_command_count();
  const auto record_use = [&](storage& data) {
    std::uint64_t known = data.last_command;
    while (known < count && !data.last_command.compare_exchange_weak(known, count)) {
    }
  };
  for (const tensor* input : inputs) record_use(*input->data);
  record_use(*output.data);
  owner.errors.record(inputs, output, std::move(slots), event);
  if (event.get() != nullptr) record_queued_write(*output.data);
}

// Not the command's own event: another thread may already have recorded a later write to other elements.
void record_queued_write(storage& data) {
  const std::scoped_lock lock(data.mutex);
  data.last_write = data.owner->queue.get_event(data.owner->queue.get_command_count());
}

void discard_contents(const tensor& output) {
  output.data->values.overwrite(output);
  get_owner(output)->errors.record({}, output, {}, {});
}

void throw_deferred_error(const tensor& array) { get_owner(array)->errors.throw_error(array); }

}  // namespace quartet::detail

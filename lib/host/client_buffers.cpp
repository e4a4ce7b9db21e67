// Exchanges buffers and events with the client's own OpenCL code.
#include "graph/deferred_graph.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/memory/transfer_order.hpp"
#include "runtime/runtime.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {
namespace {

namespace compute = boost::compute;

std::shared_ptr<storage> find_storage(const runtime_ptr& owner, const compute::buffer& buffer) {
  // Made first, and so destroyed last: its destructor takes the lock.
  auto fresh = std::make_shared<storage>(owner, buffer);
  const std::scoped_lock lock(owner->mutex);
  std::weak_ptr<storage>& known = owner->exposed_buffers[buffer.get()];
  if (auto existing = known.lock()) return existing;
  known = fresh;
  return fresh;
}

}  // namespace

tensor view(const runtime_ptr& owner, dtype type, const compute::buffer& buffer, std::optional<std::size_t> capacity,
            const dims& shape, std::int64_t offset, const dims& strides) {
  const operation scope("view");
  check_type(*owner, type);
  check_shape(shape);
  if (!strides.empty() && strides.size() != shape.size()) fail("the strides {} don't fit the shape {}", strides, shape);
  if (count_elements(shape) == 0) return allocate(owner, type, shape);
  if (buffer.get() == nullptr) fail("the buffer is null");

  tensor result{nullptr, type, shape, strides.empty() ? get_row_major_strides(shape) : strides, offset};
  const auto attach = [&] {
    if (buffer.get_context() != owner->context) fail("the buffer belongs to another OpenCL context");
    if ((buffer.get_memory_flags() & CL_MEM_WRITE_ONLY) != 0)
      fail("the buffer is write-only, and kernels may need to read it");
    const auto elements = static_cast<std::int64_t>(capacity.value_or(buffer.size() / get_size(type)));
    if (const byte_range part = get_byte_range(result); part.begin < 0 || part.end > elements * get_size(type))
      fail("the shape {} with strides {} and offset {} leaves the buffer's {} elements", shape, result.strides, offset,
           elements);

    result.is_read_only = (buffer.get_memory_flags() & CL_MEM_READ_ONLY) != 0;

    // A sub-buffer is viewed through its parent, so that overlaps between the two are seen.
    cl_mem parent = buffer.get_memory_info<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT);
    result.offset += static_cast<std::int64_t>(buffer.get_memory_info<std::size_t>(CL_MEM_OFFSET)) / get_size(type);
    result.data = find_storage(owner, parent != nullptr ? compute::buffer(parent) : buffer);
  };
  with_opencl(attach, "inspecting the buffer");
  return result;
}

const compute::buffer& expose_buffer(const tensor& array) {
  const operation scope("buffer");
  flush_for_access(array, true);
  runtime& owner = *get_owner(array);
  const compute::buffer& buffer = get_buffer(array);
  array.data->is_exposed = true;
  order_after_transfers(*array.data, true);
  owner.errors.report_errors_of(*array.data);
  const std::scoped_lock lock(owner.mutex);
  array.data->lease->never_recycle();
  owner.exposed_buffers[buffer.get()] = array.data;
  return buffer;
}

compute::event get_ready_event(const tensor& array) {
  const operation scope("event");
  flush_for_access(array, false);
  runtime& owner = *get_owner(array);
  order_after_transfers(*array.data, false);
  std::unique_lock lock(array.data->mutex);
  compute::event last_write = array.data->last_write;
  lock.unlock();
  if (last_write.get() == nullptr || array.data->has_transfers) return owner.queue.enqueue_marker();
  owner.queue.flush();
  return last_write;
}

}  // namespace quartet::detail

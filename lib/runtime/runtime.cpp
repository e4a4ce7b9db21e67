#include "runtime/runtime.hpp"

#include <boost/compute/cl_ext.hpp>
#include <cstdlib>

#include "runtime/device/process.hpp"
#include "runtime/tuning/tuning_file.hpp"

namespace quartet::detail {

namespace compute = boost::compute;

namespace {

// Mesa's llvmpipe runs a CPU's vector lanes as a GPU's work-items, and ends a work-item's loops after 65,535
// iterations in all. So it gets a GPU's kernels, in many short groups. It also miscompiles 64-bit indices.
bool is_llvmpipe(const compute::device& device) { return device.name().starts_with("llvmpipe"); }

device_limits query_limits(const compute::device& device) {
  const auto item_sizes = device.get_info<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  return {
      .max_group_size = static_cast<std::int64_t>(std::min(device.max_work_group_size(), item_sizes.front())),
      .local_bytes = static_cast<std::int64_t>(device.local_memory_size()),
      .constant_bytes = static_cast<std::int64_t>(device.get_info<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)),
      .argument_bytes = static_cast<std::int64_t>(device.get_info<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE)),
      .compute_units = device.compute_units(),
      .buffer_bytes = static_cast<std::int64_t>(device.max_memory_alloc_size()),
      .memory_bytes = static_cast<std::int64_t>(device.global_memory_size()),
      .has_double = device.supports_extension("cl_khr_fp64"),
      .has_wide_indices = !is_llvmpipe(device),
      .truncates_loops = is_llvmpipe(device),
  };
}

// A display's watchdog resets a GPU after about two seconds. This is a tenth of that at 5 operations in a nanosecond.
constexpr std::int32_t watchdog_launch_work = 1'000'000;

// Only NVIDIA's driver tells.
bool may_have_watchdog(const compute::device& device) {
  return !device.supports_extension("cl_nv_device_attribute_query") ||
         device.get_info<cl_bool>(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV) != CL_FALSE;
}

tuning get_default_tuning(const compute::device& device) {
  tuning result = tuning::from_device_class((device.type() & CL_DEVICE_TYPE_CPU) == 0 || is_llvmpipe(device));
  if (is_llvmpipe(device)) result.limit_compute_units = 64;
  if ((device.type() & CL_DEVICE_TYPE_GPU) == 0) return result;
  result.apply(get_vendor_tuning(device.get_info<cl_uint>(CL_DEVICE_VENDOR_ID)));
  if (may_have_watchdog(device)) result.limit_launch_work = watchdog_launch_work;
  return result;
}

}  // namespace

pinned_memory::pinned_memory(compute::command_queue queue, std::size_t bytes)
    : queue_(std::move(queue)),
      buffer_(queue_.get_context(), bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR),
      data_(queue_.enqueue_map_buffer(buffer_, CL_MAP_READ | CL_MAP_WRITE, 0, bytes)) {}

// The C calls, since a destructor has nobody to throw to.
pinned_memory::~pinned_memory() {
  if (is_forked_child()) return;
  clEnqueueUnmapMemObject(queue_.get(), buffer_.get(), data_, 0, nullptr, nullptr);
  clFinish(queue_.get());
}

runtime::runtime(const compute::command_queue& adopted)
    : device(adopted.get_device()),
      context(adopted.get_context()),
      limits(query_limits(device)),
      memory(*this, context, limits),
      queue(*this, memory, adopted, 0),
      programs(*this, context, device),
      default_tuning(get_default_tuning(device)),
      tuned(default_tuning) {
  if ((adopted.get_properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    fail("the queue is out-of-order; quartet needs one that runs commands in the order issued");
  load_tuning(device, tuned);
  if (const char* settings = std::getenv("QUARTET_TUNING")) tuned.apply(settings);
}

// A driver's threads may still be compiling or running a kernel when `main` returns.
runtime::~runtime() { queue.drain(); }

device_info get_device_info(const runtime& owner) {
  const std::scoped_lock lock(owner.mutex);
  device_info result{owner.limits, owner.tuned};
  result.limits.max_group_size = std::min<std::int64_t>(result.limits.max_group_size, result.tuned.limit_group_size);
  result.limits.local_bytes = std::min<std::int64_t>(result.limits.local_bytes, result.tuned.limit_local_bytes);
  if (result.tuned.limit_compute_units > 0) result.limits.compute_units = result.tuned.limit_compute_units;
  return result;
}

}  // namespace quartet::detail

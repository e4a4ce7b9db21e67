#include <quartet/context.hpp>

#include "graph/deferred_graph.hpp"
#include "runtime/device/devices.hpp"
#include "runtime/device/process.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tuning/tuning_file.hpp"

namespace quartet {

namespace compute = boost::compute;
using detail::operation;
using detail::with_opencl;

namespace {

detail::runtime_ptr open(const compute::command_queue& queue) {
  if (queue.get() == nullptr) detail::fail("the queue is null");
  detail::watch_for_fork();
  const detail::runtime_ptr owner(new detail::runtime(queue), [](const detail::runtime* last) {
    if (!detail::is_forked_child()) delete last;
  });
  detail::drain_at_exit(owner);
  return owner;
}

// Intel's runtime voids a context whose last handle has gone, though a queue still uses it.
detail::runtime_ptr open(const compute::device& device) {
  if (device.id() == nullptr) detail::fail("the device is null");
  const compute::context shared(device);
  return open(compute::command_queue(shared, device));
}

// `choose` returns a device or a queue.
template <class Choose>
detail::runtime_ptr start(const Choose& choose) {
  const operation scope("context");
  return with_opencl([&] { return open(choose()); }, "opening the device");
}

// On a copy, so that a refused change leaves nothing half done.
void retune(detail::runtime& owner, const std::function<void(detail::tuning&)>& change) {
  const operation scope("tune");
  detail::flush_own_graph(owner);
  const std::scoped_lock lock(owner.mutex);
  detail::tuning values = owner.tuned;
  change(values);
  owner.tuned = values;
  ++owner.tuning_changes;
}

profile_report::command get_timestamps(const detail::recorder::pending& record) {
  record.last.wait();
  const bool spans = record.first.get() != nullptr;
  const compute::event& first = spans ? record.first : record.last;
  const auto time = [](const compute::event& event, cl_profiling_info which) {
    return event.get_profiling_info<cl_ulong>(which);
  };
  return {record.name,
          time(first, CL_PROFILING_COMMAND_QUEUED),
          time(first, CL_PROFILING_COMMAND_SUBMIT),
          time(first, spans ? CL_PROFILING_COMMAND_END : CL_PROFILING_COMMAND_START),
          time(record.last, CL_PROFILING_COMMAND_END),
          record.queue};
}

}  // namespace

context::context() : runtime_(start(detail::find_default_device)) {}

context::context(std::string_view platform) : runtime_(start([&] { return detail::parse_device(platform); })) {}

context::context(std::string_view platform, std::int64_t index)
    : runtime_(start([&] { return detail::find_device(platform, index); })) {}

context::context(const compute::device& device) : runtime_(start([&] { return device; })) {}

context::context(const compute::command_queue& queue) : runtime_(start([&] { return queue; })) {}

const compute::device& context::device() const { return runtime_->device; }

compute::command_queue& context::queue() const {
  detail::flush_own_graph(*runtime_);
  return runtime_->queue.get();
}

void context::finish() const {
  const operation scope("finish");
  detail::flush_own_graph(*runtime_);
  runtime_->queue.finish();
  runtime_->transfer_queues.finish();
  runtime_->errors.throw_unreported();
}

void context::release_idle_memory() const {
  const operation scope("release_idle_memory");
  detail::flush_own_graph(*runtime_);
  runtime_->plans.clear();
  std::unique_lock lock(runtime_->mutex);
  const auto transfers = std::exchange(runtime_->idle_transfers, {});
  lock.unlock();
  runtime_->memory.clear();
  runtime_->queue.finish();
}

profile_report context::profile(const std::function<void()>& calls) const {
  detail::flush_own_graph(*runtime_);
  detail::recorder active(*runtime_);
  calls();
  detail::flush_own_graph(*runtime_);
  const operation scope("profile");
  for (const auto& record : active.commands)
    active.report.commands.push_back(with_opencl([&] { return get_timestamps(record); }, "timing {}", record.name));
  return std::move(active.report);
}

std::map<std::string, std::int64_t> context::tuning() const {
  return detail::get_device_info(*runtime_).tuned.to_map();
}

void context::tune(std::string_view name, std::int64_t value) const {
  retune(*runtime_, [&](detail::tuning& values) { values.set(name, value); });
}

void context::tune(device_class kind) const { tune(kind == device_class::gpu ? "gpu" : "cpu"); }

void context::tune(std::string_view settings) const {
  retune(*runtime_, [&](detail::tuning& values) { values.apply(settings); });
}

std::filesystem::path context::save_tuning() const {
  const operation scope("save_tuning");
  return detail::save_tuning(device(), detail::get_device_info(*runtime_).tuned, runtime_->default_tuning);
}

}  // namespace quartet

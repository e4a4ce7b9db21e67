#include "runtime/launch/operation_plan.hpp"

#include "runtime/memory/transfer_order.hpp"
#include "runtime/runtime.hpp"

namespace quartet::detail {
namespace {

namespace compute = boost::compute;

std::size_t get_argument_bytes(const kernel_launch& launch, const kernel_launch::argument& passed) {
  if (passed.data || passed.slot) return sizeof(cl_ulong) + (passed.slot ? sizeof(cl_int) : 0);
  return launch.get_values(passed).size() / (passed.holds_indices && !launch.has_wide_index() ? 2 : 1);
}

void check_device_supports(const runtime& owner, const kernel_launch& launch) {
  if (launch.needs_double()) check_type(owner, dtype::f64);
  if (launch.has_wide_index() && !owner.limits.has_wide_indices)
    fail<device_error>("the work needs 64-bit indices, which {} computes incorrectly", owner.device.name());
  if (const std::int64_t bytes = count_argument_bytes(launch); bytes > owner.limits.argument_bytes)
    fail<device_error>(
        "the kernel {} needs {} bytes of arguments, and {} takes {}; stack some of the function's operands and pass "
        "that as a whole table",
        launch.get_key().name, bytes, owner.device.name(), owner.limits.argument_bytes);
}

// Returns null, having lowered `limits`, if the kernel doesn't fit the device.
std::shared_ptr<compiled_kernel> build_kernel(runtime& owner, const kernel_launch& launch, device_limits& limits) {
  check_device_supports(owner, launch);
  auto compiled = owner.programs.get_kernel(launch.get_key(), launch.get_functions());
  const auto lower_limit = [&](std::int64_t& limit, std::int64_t value, std::int64_t min_value) {
    if (value >= limit || value < min_value)
      fail<device_error>("the kernel {} doesn't fit {}", launch.get_key().name, owner.device.name());
    limit = value;
    return nullptr;
  };
  if (compiled->max_group_size < launch.get_group_size())
    return lower_limit(limits.max_group_size, compiled->max_group_size, 1);
  if (compiled->local_bytes > owner.limits.local_bytes)
    return lower_limit(limits.local_bytes, limits.local_bytes * 3 / 4, 1024);
  return compiled;
}

void set_arguments(compute::kernel& kernel, const kernel_launch& launch) {
  std::size_t position = 0;
  for (const auto& passed : launch.get_arguments()) {
    if (passed.data) {
      kernel.set_arg(position++, passed.data->get_buffer());
      continue;
    }
    if (passed.slot) {
      kernel.set_arg(position++, passed.slot->page->get_buffer());
      kernel.set_arg(position++, passed.slot->index);
      continue;
    }
    const std::span<const std::byte> bytes = launch.get_values(passed);
    small_vector<std::int32_t, 64> narrow;
    for (std::size_t i = 0; passed.holds_indices && !launch.has_wide_index() && i < bytes.size(); i += 8) {
      std::int64_t index = 0;
      std::memcpy(&index, &bytes[i], sizeof index);
      narrow.push_back(static_cast<std::int32_t>(index));
    }
    kernel.set_arg(position++, get_argument_bytes(launch, passed),
                   narrow.empty() ? static_cast<const void*>(bytes.data()) : narrow.data());
  }
}

void enqueue_kernel(runtime& owner, const kernel_launch& launch, compiled_kernel& compiled, enqueued_plan& result) {
  // Acquiring memory may wait for the device, so it comes before the lock.
  for (const auto& passed : launch.get_arguments()) {
    if (passed.data) passed.data->get_buffer();
    if (!passed.slot || passed.slot->page) continue;
    owner.errors.bind_slot(*passed.slot);
    result.slots.push_back(passed.slot);
  }
  for (std::size_t i = 0; i < launch.get_arguments().size(); ++i)
    if (launch.get_key().parameters[i].kind == parameter_kind::output)
      result.writes.emplace_back(launch.get_arguments()[i].data.get(), result.slots.size());

  const auto to_items = [&](std::int64_t group_count) {
    return static_cast<std::size_t>(group_count * launch.get_group_size());
  };
  std::int64_t first = 0;
  do {
    const std::int64_t count = std::min(launch.get_groups_per_launch(), launch.get_group_count() - first);
    result.last_event = owner.queue.submit(launch.get_key().name, [&](compute::command_queue& queue) {
      const std::scoped_lock lock(compiled.arguments);
      set_arguments(compiled.kernel, launch);
      compute::event event =
          queue.enqueue_1d_range_kernel(compiled.kernel, to_items(first), to_items(count), to_items(1));
      // A watchdog times what the driver submits together.
      if (count < launch.get_group_count()) queue.flush();
      return event;
    });
    first += count;
  } while (first < launch.get_group_count());
}

}  // namespace

tensor operation_plan::add_upload(dtype type, const dims& shape, std::vector<std::byte> bytes) {
  tensor array = add_temporary(type, shape);
  commands.emplace_front([array, bytes = std::move(bytes)](runtime& context) {
    const compute::buffer& buffer = array.data->get_buffer(first_use::transfer);
    context.transfer_queues.write(buffer, 0, bytes,
                                  list_transfer_dependencies(*array.data, transfer_direction::to_device));
    return compute::event();  // a kernel follows
  });
  return array;
}

std::vector<error_slot_ptr> enqueued_plan::get_slots(const tensor& output) const {
  std::size_t count = slots.size();
  for (const auto& [data, slot_count] : writes)
    if (data == output.data.get()) count = slot_count;
  return {slots.begin(), slots.begin() + static_cast<std::ptrdiff_t>(count)};
}

std::int64_t count_argument_bytes(const kernel_launch& launch) {
  std::size_t bytes = 0;
  for (const auto& passed : launch.get_arguments()) bytes += get_argument_bytes(launch, passed);
  return static_cast<std::int64_t>(bytes);
}

built_plan::built_plan(const runtime_ptr& owner, const device_info& device, const planner& make_plan)
    : device_(device), plan_{owner, device_} {
  const auto build = [&](const auto& command) {
    const auto* launch = std::get_if<kernel_launch>(&command);
    return launch == nullptr || kernels_.emplace_back(build_kernel(*owner, *launch, device_.limits)) != nullptr;
  };
  do {
    plan_.commands.clear();
    kernels_.clear();
    make_plan(plan_);
  } while (!std::ranges::all_of(plan_.commands, build));
}

enqueued_plan built_plan::enqueue() {
  enqueued_plan result;
  try {
    for (auto kernel = kernels_.begin(); !plan_.commands.empty(); plan_.commands.pop_front()) {
      if (const auto* launch = std::get_if<kernel_launch>(&plan_.commands.front()))
        enqueue_kernel(*plan_.owner, *launch, **kernel++, result);
      else
        result.last_event = std::get<external_command>(plan_.commands.front())(*plan_.owner);
    }
  } catch (...) {
    plan_.owner->queue.drain();  // nothing will record which arrays the earlier commands use
    throw;
  }
  return result;
}

}  // namespace quartet::detail

// What a planner makes of an operation: a flat list of commands, on arrays that need not have buffers yet.
#pragma once

#include <list>
#include <variant>

#include "runtime/launch/kernel_launch.hpp"
#include "runtime/memory/storage.hpp"

namespace quartet::detail {

/// A command other than one of quartet's kernels: an upload, or a library's transform.
using external_command = std::function<boost::compute::event(runtime&)>;

struct compiled_kernel;

struct operation_plan {
  kernel_launch& add_kernel(const char* file, const char* name) {
    return std::get<kernel_launch>(commands.emplace_back(std::in_place_type<kernel_launch>, device, file, name));
  }

  /// Its buffer is acquired for its first command, and released after its last.
  tensor add_temporary(dtype type, const dims& shape, const dims& order = {}) const {
    return declare_array(owner, type, shape, order);
  }

  /// A temporary that holds these bytes. It is written before any other command runs.
  tensor add_upload(dtype type, const dims& shape, std::vector<std::byte> bytes);

  const runtime_ptr& owner;  ///< planners only pass it on
  const device_info& device;
  std::list<std::variant<kernel_launch, external_command>> commands{};
};

/// A planner throws this for fused work that one kernel cannot do, or would do slowly. A profile shows the reason.
class not_fusable : public std::exception {
 public:
  explicit not_fusable(const char* reason) : reason_(reason) {}
  const char* what() const noexcept override { return reason_; }

 private:
  const char* reason_;  ///< a literal
};

using planner = std::function<void(operation_plan&)>;

struct enqueued_plan {
  /// The slots of the kernels up to the last one that writes `output`.
  std::vector<error_slot_ptr> get_slots(const tensor& output) const;

  boost::compute::event last_event;  ///< null if there was no command
  std::vector<error_slot_ptr> slots;
  small_vector<std::pair<const storage*, std::size_t>, 4> writes;  ///< each with the count of slots so far
};

/// A plan whose kernels are all built.
class built_plan {
 public:
  /// If a compiled kernel exceeds its own limits on group size or local memory, `make_plan` is called again for a
  /// device with smaller ones.
  built_plan(const runtime_ptr& owner, const device_info& device, const planner& make_plan);
  built_plan(const built_plan&) = delete;
  built_plan& operator=(const built_plan&) = delete;

  /// Once only, since it releases each command's arrays.
  enqueued_plan enqueue();

 private:
  device_info device_;
  operation_plan plan_;
  small_vector<std::shared_ptr<compiled_kernel>, 4> kernels_;
};

/// What the kernel's arguments take of the device's limit.
std::int64_t count_argument_bytes(const kernel_launch& launch);

}  // namespace quartet::detail

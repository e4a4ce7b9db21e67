#pragma once

#include <quartet/detail/config.hpp>

#include <boost/compute/command_queue.hpp>
#include <boost/compute/device.hpp>
#include <boost/compute/platform.hpp>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <quartet/detail/fusion_scope.hpp>
#include <quartet/detail/tensor.hpp>
#include <quartet/error.hpp>
#include <quartet/profile.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace quartet {

/// Every device of every platform, in the platforms' order. Empty where OpenCL has no driver.
QUARTET_API std::vector<boost::compute::device> devices();

/// The columns of the tuning table.
enum class device_class { gpu, cpu };

/// A device, its in-order queue, a memory pool and the compiled kernels. Copies share all of them, arrays keep
/// them alive, and any number of threads may use them at once.
class context {
 public:
  /// The best device: a GPU before a CPU. `QUARTET_DEVICE=name` or `name:index` overrides the choice.
  QUARTET_API context();

  /// The best device of the platforms whose name or vendor holds `platform`, in any case.
  /// "pocl" stands for "Portable Computing Language".
  QUARTET_API explicit context(std::string_view platform);

  /// The device at `index` among those platforms' devices.
  QUARTET_API context(std::string_view platform, std::int64_t index);

  QUARTET_API explicit context(const boost::compute::device& device);

  /// Adopts `queue`, so that quartet's commands and the client's run in the order issued. It must be in-order.
  QUARTET_API explicit context(const boost::compute::command_queue& queue);

  explicit context(std::shared_ptr<detail::runtime> runtime) : runtime_(std::move(runtime)) {}

  // No moves, so that a context is never empty.
  context(const context&) = default;
  context& operator=(const context&) = default;

  QUARTET_API const boost::compute::device& device() const;
  QUARTET_API boost::compute::command_queue& queue() const;

  /// Waits for everything queued so far. Throws, once, a `range_error` that no read has thrown, if its result is in a
  /// buffer that the client passed in or took out.
  QUARTET_API void finish() const;

  /// Waits, and frees the buffers and FFT plans that are kept for reuse.
  QUARTET_API void release_idle_memory() const;

  /// Returns `calls()`, whose operations on this context are deferred and then fused into fewer kernels. A result that
  /// nothing refers to afterwards is not stored. A `build_error` or `device_error` is thrown when they are enqueued:
  /// on return, or before anything that could observe them, such as a read.
  template <std::invocable F>
  std::invoke_result_t<F> fuse(F&& calls) const {
    using result_type = std::invoke_result_t<F>;
    detail::fusion_scope scope(runtime_);
    if constexpr (std::is_void_v<result_type>) {
      std::invoke(std::forward<F>(calls));
      scope.flush();
    } else {
      result_type result = std::invoke(std::forward<F>(calls));
      scope.flush();
      return std::forward<result_type>(result);
    }
  }

  /// Runs `calls`, waits, and reports what this thread did on this context meanwhile.
  QUARTET_API profile_report profile(const std::function<void()>& calls) const;

  /// The tuning table's current values, by name.
  QUARTET_API std::map<std::string, std::int64_t> tuning() const;

  /// Overrides one value. Any accepted value gives right results, since it is clamped to the device's limits.
  QUARTET_API void tune(std::string_view name, std::int64_t value) const;

  /// Resets every value to that of a class of devices, whatever this device is.
  QUARTET_API void tune(device_class kind) const;

  /// Applies a comma-separated list of `name=value`, `gpu` and `cpu`, as `QUARTET_TUNING` does.
  QUARTET_API void tune(std::string_view settings) const;

  /// Writes the current values to this device's tuning file, which every later context on it reads.
  QUARTET_API std::filesystem::path save_tuning() const;

  const std::shared_ptr<detail::runtime>& untyped() const { return runtime_; }

  friend bool operator==(const context&, const context&) = default;

 private:
  std::shared_ptr<detail::runtime> runtime_;
};

}  // namespace quartet

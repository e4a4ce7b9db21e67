// What clFFT and VkFFT have in common: they transform row-major arrays at the start of their buffers.
#pragma once

#include <boost/compute/command_queue.hpp>
#include <mutex>

#include "fft/problem.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

/// What a planner needs to know of a library.
struct library_traits {
  double applied_scale = 1;  ///< the rest of the problem's scale is applied afterwards
  bool overwrites_input = false;
};

inline library_traits get_library_traits(const fft_problem& problem, fft_engine engine) {
  // clFFT's scale is a float, and VkFFT can only divide an inverse by its count.
  if (engine == fft_engine::clfft)
    return {!is_double(problem.precision) || static_cast<float>(problem.scale) == problem.scale ? problem.scale : 1};
  const double by_count = 1 / static_cast<double>(count_elements(problem.get_lengths()));
  return {problem.is_inverse() && problem.scale == by_count ? by_count : 1, problem.kind == fft_kind::real_inverse};
}

bool is_safe_on_clfft(const fft_problem& problem, const device_limits& limits);

class library_plan {
 public:
  library_plan() = default;
  library_plan(const library_plan&) = delete;
  library_plan& operator=(const library_plan&) = delete;
  virtual ~library_plan() = default;

  virtual void enqueue(boost::compute::command_queue& queue, cl_mem input, cl_mem output) = 0;
  /// About how much device memory it keeps between runs.
  virtual std::int64_t get_kept_bytes() const = 0;

  /// A plan has one scratch buffer, and a profiled run is on another queue. So this covers that run's fences too.
  std::mutex mutex;
};

/// Null if the library refuses the problem.
std::shared_ptr<library_plan> make_clfft_plan(runtime& owner, const fft_problem& problem);
std::shared_ptr<library_plan> make_vkfft_plan(runtime& owner, const fft_problem& problem);

}  // namespace quartet::detail

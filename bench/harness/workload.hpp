// What the bench runs. A workload uses quartet's public interface alone.
#pragma once

#include <cstdint>
#include <functional>
#include <quartet/dims.hpp>
#include <string>
#include <vector>

namespace quartet {
class context;
}

namespace bench {

namespace q = quartet;
using i64 = std::int64_t;
using action = std::function<void()>;

/// Another way to get the same result, timed on the host's clock.
struct baseline {
  std::string name;
  std::function<action()> prepare;
};

inline constexpr const char* plain_loop = "plain loop";
inline constexpr const char* eager_calls = "eager";  ///< a job's calls without `fuse`

/// Inputs on the device, ready to be timed. Making a job doesn't run its operation.
struct job {
  action run;
  std::function<double()> check;  ///< runs once, throws if the result is wrong, and returns the result's bytes
  double input_bytes = 0;
  std::string variant{};
  std::vector<baseline> baselines{};
};

enum class timing {
  device,  ///< between two markers on the queue, from a cold cache
  wall,    ///< until the result is on the host
  call,    ///< until the call returns
};

struct workload {
  std::string id;
  std::string description;
  std::function<std::vector<job>(const q::context&)> prepare;  ///< with several jobs, the slowest counts
  timing clock = timing::device;
};

using workloads = std::vector<workload>;

/// The workloads that `list` shows.
void add_expression_workloads(workloads& all);
void add_call_workloads(workloads& all);
void add_reduce_workloads(workloads& all);
void add_argmin_workloads(workloads& all);
void add_scan_workloads(workloads& all);
void add_fft_workloads(workloads& all);
void add_stencil_workloads(workloads& all);
void add_image_workloads(workloads& all);
void add_transfer_workloads(workloads& all);
void add_job_workloads(workloads& all);
void add_pair_job_workloads(workloads& all);
void add_fft_job_workloads(workloads& all);
void add_simulation_job_workloads(workloads& all);
void add_imaging_job_workloads(workloads& all);
void add_pipeline_workloads(workloads& all);

/// One for each kernel, of about this many elements. An id begins with the area of the tuning table that it depends on.
void add_expression_probes(workloads& all, i64 elements);
void add_reduce_probes(workloads& all, i64 elements);
void add_argmin_probes(workloads& all, i64 elements);
void add_fft_probes(workloads& all, i64 elements);
void add_stencil_probes(workloads& all, i64 elements);

inline workloads make_probes(i64 elements) {
  workloads all;
  for (const auto add :
       {add_expression_probes, add_reduce_probes, add_argmin_probes, add_fft_probes, add_stencil_probes})
    add(all, elements);
  return all;
}

/// The four reference jobs on a user's shape and type. They throw for a shape that the job cannot take.
workload make_custom_roots(const std::string& type, const q::dims& shape);
workload make_custom_argmin(const std::string& type, const q::dims& shape);
workload make_custom_fft(const std::string& type, const q::dims& shape);
workload make_custom_minimum(const std::string& type, const q::dims& shape);

/// Seeded random calls of every public operation, of up to this many elements. Their results are not checked.
workloads make_random_workloads(int count, std::uint32_t seed, i64 max_element_count);

/// One such call, from its description.
workload parse_workload(const std::string& description);

}  // namespace bench

// Times workloads on a device.
#pragma once

#include <quartet/context.hpp>

#include "harness/result.hpp"
#include "harness/workload.hpp"

namespace bench {

struct measure_options {
  std::vector<std::string> tunings{""};  ///< each is `name=value,…`, and gets its own result
  bool first_calls = false;
  bool baselines = false;
  bool phases = false;
  bool commands = false;
  q::profile_report* trace = nullptr;  ///< gets the commands of one warm call of each job
};

/// Runs `action`, and notes in `row` what it throws: a skip if the device is too small or lacks double precision.
void record_failure(result& row, const action& work);

class bench_device {
 public:
  bench_device(const boost::compute::device& device, measure_options options);

  /// Checks and times `work` under each tuning. A wrong result or an error is in the result.
  results measure(const workload& work);

  /// The same in two steps, for timing one set of inputs again and again.
  std::vector<job> prepare(const workload& work) const { return work.prepare(get_context(work)); }
  result measure(const workload& work, const std::vector<job>& jobs, const std::string& tuning);

  /// Bytes read and written in a microsecond by OpenCL's own copy.
  double get_copy_rate();

  const q::context& context() const { return plain_; }

 private:
  const q::context& get_context(const workload& work) const {
    return work.clock == timing::device ? profiled_ : plain_;
  }
  void time_job(const workload& work, const job& timed_job, result& row);
  void time_phases(const workload& work, const job& timed_job, double output_bytes, result& row);
  times time_first_calls(const workload& work, const std::string& tuning) const;
  double measure_device_time(const action& run);

  measure_options options_;
  q::context plain_;     ///< as a user has it
  q::context profiled_;  ///< with timestamps on every command
  std::map<std::string, i64> default_tuning_;
  action evict_;
  double copy_rate_ = 0;
};

/// A directory that lasts as long as the program, for caches that must start empty.
std::string get_temporary_path(const std::string& name);

}  // namespace bench

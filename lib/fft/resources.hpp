// What a transform keeps on the device between calls: its tables, and the plans of libraries.
#pragma once

#include "fft/library.hpp"
#include "fft/passes.hpp"
#include "fft/validate.hpp"

namespace quartet::detail {

/// A context caches these, so they must not hold its arrays: those would keep it alive for ever.
class fft_resources {
 public:
  /// Creates all that the problem needs under the context's current tuning, which later calls keep.
  fft_resources(const runtime_ptr& owner, const fft_problem& problem, fft_engine engine);

  const fft_problem& get_problem() const { return problem_; }
  const device_info& get_device() const { return device_; }
  /// Never `automatic`.
  fft_engine get_engine() const { return resolved_engine_; }
  std::int64_t get_kept_bytes() const { return kept_bytes_; }

  /// `input` and `output` don't overlap. If the plan's device has smaller limits, this may create more resources.
  void add_commands(operation_plan& plan, const node_ptr& input, const tensor& output) const;

  /// The two steps of that. The first plans again whenever a library refuses a pass, and gives the tables their
  /// buffers.
  fft_pass_list plan_passes(const runtime_ptr& owner, const device_info& device, const node_ptr& input,
                            const tensor& output) const;
  void add_pass(operation_plan& plan, const fft_pass& pass) const;

 private:
  std::shared_ptr<library_plan> get_library_plan(const runtime_ptr& owner, const fft_pass& pass) const;
  boost::compute::buffer get_table(const runtime_ptr& owner, const fft_table& table, fft_engine engine) const;

  fft_problem problem_;
  fft_engine engine_;
  fft_engine resolved_engine_{};
  device_info device_;
  mutable std::atomic<std::int64_t> kept_bytes_ = 0;

  mutable std::mutex mutex_;  ///< it is not held while a resource is created
  mutable refusal_list refusals_;
  mutable std::vector<std::pair<refusal_list::value_type, std::shared_ptr<library_plan>>> library_plans_;
  mutable std::vector<std::pair<fft_table, boost::compute::buffer>> tables_;
};

struct planned_fft : fft_descriptor {
  void summarize(descriptor_summary& summary) const {
    fft_descriptor::summarize(summary);
    summary.add_settings(problem.kind, resources->get_engine());
    summary.settings.insert(summary.settings.end(), problem.axes.begin(), problem.axes.end());
  }

  std::shared_ptr<const fft_resources> resources;
};

}  // namespace quartet::detail

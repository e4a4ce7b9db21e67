// The commands that list, time or check fixed workloads.
#include <fmt/format.h>

#include <cstdlib>
#include <quartet/fft.hpp>

#include "commands/commands.hpp"
#include "harness/environment.hpp"
#include "harness/plot.hpp"
#include "harness/report.hpp"
#include "harness/selection.hpp"

namespace bench {

namespace {

// The jobs that quartet was made for, at their users' sizes.
constexpr const char* reference_jobs =
    "^(reduce/(sqrt-16k|broadcast-500)|argmin/columns-2000|(fft|stream)/images-128|stencil/(min-small|channels-128))$";

workloads select_workloads(const std::string& filter) {
  workloads all;
  for (const auto add : {add_reduce_workloads, add_argmin_workloads, add_scan_workloads, add_fft_workloads,
                         add_stencil_workloads, add_image_workloads, add_transfer_workloads, add_expression_workloads,
                         add_call_workloads, add_job_workloads, add_pair_job_workloads, add_fft_job_workloads,
                         add_simulation_job_workloads, add_imaging_job_workloads, add_pipeline_workloads})
    add(all);
  return filter_workloads(all, filter, "workload; see `quartet-bench list`");
}

std::string describe_call(const boost::compute::device& device) {
  const auto siblings = device.platform().devices();
  return fmt::format("{}:{}  {}\n    {}, {} compute units, {} MiB, {}double precision, driver {}",
                     device.platform().name(), std::ranges::find(siblings, device) - siblings.begin(), device.name(),
                     (device.type() & CL_DEVICE_TYPE_CPU) != 0 ? "CPU" : "GPU", device.compute_units(),
                     device.global_memory_size() >> 20, device.supports_extension("cl_khr_fp64") ? "" : "no ",
                     device.driver_version());
}

void print_bug_report(const q::context& ctx) {
  const boost::compute::device& device = ctx.device();
  print_line(fmt::format("quartet {}, built by {} with Boost {}, {} VkFFT", QUARTET_VERSION, QUARTET_COMPILER,
                         BOOST_LIB_VERSION, q::has_engine(q::fft_engine::vkfft) ? "with" : "without"));
  print_line(fmt::format("{}\n    {}\n    {}\n    groups of {}, {} KiB of local memory, buffers of {} MiB",
                         describe_call(device), device.platform().version(), device.version(),
                         device.max_work_group_size(), device.local_memory_size() >> 10,
                         device.max_memory_alloc_size() >> 20));
  const q::context untuned(device);
  untuned.tune((device.type() & CL_DEVICE_TYPE_CPU) != 0 && ctx.tuning().at("load.vectors") == 0
                   ? q::device_class::cpu
                   : q::device_class::gpu);
  const auto table = untuned.tuning();
  for (const auto& [name, value] : ctx.tuning())
    if (value != table.at(name)) print_line(fmt::format("    tuned: {}={}", name, value));
}

}  // namespace

boost::compute::device select_device(const arguments& given) {
  return given.platform.empty() ? q::context().device() : q::context(given.platform).device();
}

std::vector<boost::compute::device> select_devices(const arguments& given) {
  // This also explains what to install where there is no device.
  const auto best = select_device(given);
  return given.platform.empty() && std::getenv("QUARTET_DEVICE") == nullptr ? q::devices() : std::vector{best};
}

int list_devices(const arguments& given) {
  for (const auto& device : select_devices(given)) print_line(describe_call(device));
  return 0;
}

int list_workloads(const arguments& given) {
  for (const workload& w : select_workloads(given.filter)) print_line(fmt::format("{:<28}{}", w.id, w.description));
  return 0;
}

int run_workloads(const arguments& given) {
  const workloads chosen = select_workloads(given.filter.empty() ? reference_jobs : given.filter);
  q::profile_report trace;
  const measure_options options{.tunings = given.tunings,
                                .first_calls = !given.brief,
                                .baselines = !given.brief || given.baselines || !given.plot.empty(),
                                .phases = !given.brief,
                                .commands = given.commands,
                                .trace = given.trace.empty() ? nullptr : &trace};
  // A first call is cold only if the driver has not kept its kernels either.
  if (options.first_calls)
    for (const char* variable : {"POCL_CACHE_DIR", "CUDA_CACHE_PATH", "MESA_SHADER_CACHE_DIR"})
      set_variable(variable, get_temporary_path(variable).c_str());

  results rows;
  for (const auto& device : select_devices(given)) {
    bench_device timer(device, options);
    print_heading({"", device.platform().name(), device.name()});
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      show_progress(i, chosen.size(), chosen[i].id);
      for (const result& row : timer.measure(chosen[i])) print_result(rows.emplace_back(row));
    }
  }
  if (!given.json.empty()) write_file(given.json, to_json_text(rows));
  if (!given.trace.empty()) trace.write_trace(given.trace);
  if (!given.plot.empty()) write_file(given.plot, plot_ratios(rows));
  return std::ranges::all_of(rows, [](const result& row) { return row.error.empty() && !row.is_slower_than_eager(); })
             ? 0
             : 1;
}

int check(const arguments& given) {
  const q::context ctx(select_device(given));
  ctx.tune(given.tunings.front());
  print_bug_report(ctx);
  const workloads all = make_probes(200'000);
  int failures = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    show_progress(i, all.size(), all[i].id);
    result row{all[i].id};
    record_failure(row, [&] {
      for (const job& timed_job : all[i].prepare(ctx)) timed_job.check();
    });
    row.is_measured() ? print_line(fmt::format("{:<28}right   {:.64}", row.id, all[i].description)) : print_result(row);
    failures += row.error.empty() ? 0 : 1;
  }
  print_line(failures == 0 ? "No wrong answers."
                           : fmt::format("{} failed. Please put all of this in a bug report.", failures));
  return failures == 0 ? 0 : 1;
}

}  // namespace bench

#include "harness/measure.hpp"

#include <chrono>
#include <cstdlib>
#include <quartet/reduce.hpp>
#include <random>

#include "harness/environment.hpp"

namespace bench {

namespace {

namespace compute = boost::compute;

struct sample {
  double median;
  double spread;  ///< half the range of the middle half, as a share of the median
};

sample take_samples(std::size_t count, const std::function<double()>& take) {
  std::vector<double> values(count);
  std::ranges::generate(values, take);
  std::ranges::sort(values);
  const double median = values[count / 2];
  return {median, median > 0 ? (values[count - 1 - count / 4] - values[count / 4]) / 2 / median : 0};
}

std::size_t choose_sample_count(double microseconds) { return microseconds < 300'000 ? 7 : 3; }

double measure_host_time(const action& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

double measure_finished_time(const q::context& ctx, const action& run) {
  return measure_host_time([&] {
    run();
    ctx.finish();
  });
}

// Short runs are noisy, so they get more samples.
sample measure_wall_time(const q::context& ctx, timing clock, const action& run) {
  const auto take = [&] {
    const double time = clock == timing::device ? measure_finished_time(ctx, run) : measure_host_time(run);
    ctx.finish();
    return time;
  };
  const double first = std::min(take(), take());
  return take_samples(first < 100 ? 501 : choose_sample_count(first), take);
}

double get_microseconds(std::uint64_t from, std::uint64_t to) {
  return to > from ? static_cast<double>(to - from) / 1e3 : 0;
}

double get_busy_time(const q::profile_report& report) {
  double total = 0;
  for (const auto& command : report.commands) total += get_microseconds(command.started, command.ended);
  return total;
}

// A context reads the variable once, when it is made.
q::context make_context_with_cache(const compute::device& device, const std::string& directory) {
  const char* name = "QUARTET_CACHE_DIR";
  const char* given = std::getenv(name);
  const auto before = given != nullptr ? std::optional<std::string>(given) : std::nullopt;
  set_variable(name, directory.c_str());
  const q::context ctx(device);
  set_variable(name, before ? before->c_str() : nullptr);
  return ctx;
}

}  // namespace

std::string get_temporary_path(const std::string& name) {
  static const struct root {
    const std::filesystem::path path =
        std::filesystem::temp_directory_path() / ("quartet-bench-" + std::to_string(std::random_device()()));
    root() {
      if (!std::filesystem::create_directory(path)) throw std::runtime_error(path.string() + " exists already");
      std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    }
    ~root() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  } scratch;
  return (scratch.path / name).string();
}

void record_failure(result& row, const action& work) {
  try {
    work();
  } catch (const q::out_of_memory& failure) {
    row.skipped = failure.what();
  } catch (const std::bad_alloc&) {
    row.skipped = "the host has too little memory";
  } catch (const std::exception& failure) {
    const bool needs_double = std::string_view(failure.what()).find("needs double precision") != std::string_view::npos;
    (needs_double ? row.skipped : row.error) = failure.what();
  }
}

bench_device::bench_device(const compute::device& device, measure_options options)
    : options_(std::move(options)),
      plain_(device),
      profiled_(compute::command_queue(plain_.queue().get_context(), device, CL_QUEUE_PROFILING_ENABLE)),
      default_tuning_(plain_.tuning()) {
  for (const std::string& settings : options_.tunings) q::context(plain_.queue()).tune(settings);

  // Reading a large array evicts the inputs from the cache. On a GPU it also keeps the queue busy while the host
  // issues the timed call, so that the markers see the device's time alone.
  const bool cpu = (device.type() & CL_DEVICE_TYPE_CPU) != 0;
  const q::context own(profiled_.queue());
  const auto bytes = std::min<cl_ulong>(cpu ? 64 << 20 : 256 << 20, device.max_memory_alloc_size());
  evict_ = [cpu, filler = q::full(own, {bytes / sizeof(float)}, 1.F)] {
    for (int i = 0; i < (cpu ? 1 : 4); ++i) q::sum(filler);
  };
}

double bench_device::get_copy_rate() {
  if (copy_rate_ > 0) return copy_rate_;
  const auto count = std::min<cl_ulong>(512 << 20, profiled_.device().max_memory_alloc_size() / 2) / sizeof(int);
  const auto from = q::full(profiled_, {count}, 1);
  const auto to = q::full(profiled_, {count}, 2);
  const auto copy = [&] {
    profiled_.queue().enqueue_copy_buffer(from.buffer(), to.buffer(), 0, 0, count * sizeof(int));
  };
  return copy_rate_ = 2.0 * sizeof(int) * static_cast<double>(count) /
                      take_samples(5, [&] { return measure_device_time(copy); }).median;
}

double bench_device::measure_device_time(const action& run) {
  evict_();
  const compute::event before = profiled_.queue().enqueue_marker();
  run();
  const compute::event after = profiled_.queue().enqueue_marker();
  profiled_.finish();
  const auto end = [](const compute::event& marker) {
    return marker.get_profiling_info<cl_ulong>(CL_PROFILING_COMMAND_END);
  };
  // Rusticl's markers have no time.
  const double time = get_microseconds(end(before), end(after));
  return time > 0 ? time : measure_finished_time(profiled_, run);
}

times bench_device::time_first_calls(const workload& work, const std::string& tuning) const {
  static int count = 0;
  const std::string cache = get_temporary_path(std::to_string(++count));
  times found;
  for (const char* phase : {"cold", "cached"}) {
    const q::context ctx = make_context_with_cache(plain_.device(), cache);
    ctx.tune(tuning);
    const std::vector<job> jobs = work.prepare(ctx);
    ctx.finish();
    found[phase] = measure_finished_time(ctx, jobs.front().run);
  }
  return found;
}

void bench_device::time_phases(const workload& work, const job& timed_job, double output_bytes, result& row) {
  // A command's wait for the one before it is no part of a call's latency.
  const auto report = get_context(work).profile(timed_job.run);
  if (report.commands.empty()) return;
  const auto& first = report.commands.front();
  row.phases["queued"] = get_microseconds(first.queued, first.submitted);
  row.phases["submitted"] = get_microseconds(first.submitted, first.started);
  row.phases["running"] = get_busy_time(report);

  std::vector<std::uint8_t> in(static_cast<std::size_t>(timed_job.input_bytes), 1);
  std::vector<std::uint8_t> out(static_cast<std::size_t>(output_bytes), 1);
  const auto on_device = q::full<std::uint8_t>(plain_, {std::max(in.size(), out.size())}, 0);
  // A job that is timed to the host has its download in it already.
  const bool downloads = work.clock == timing::device && !out.empty();
  row.phases["transfer"] = measure_wall_time(plain_, timing::device, [&] {
                             if (!in.empty())
                               plain_.queue().enqueue_write_buffer(on_device.buffer(), 0, in.size(), in.data());
                             if (downloads)
                               plain_.queue().enqueue_read_buffer(on_device.buffer(), 0, out.size(), out.data());
                           }).median;
}

void bench_device::time_job(const workload& work, const job& timed_job, result& row) {
  const q::context& ctx = get_context(work);
  const double output_bytes = timed_job.check();
  const sample wall = measure_wall_time(ctx, work.clock, timed_job.run);
  const sample device = take_samples(choose_sample_count(wall.median), [&] {
    return work.clock == timing::device ? measure_device_time(timed_job.run)
                                        : get_busy_time(ctx.profile(timed_job.run));
  });
  if (options_.trace != nullptr)
    std::ranges::copy(ctx.profile(timed_job.run).commands, std::back_inserter(options_.trace->commands));
  if (!timed_job.variant.empty()) row.variants[timed_job.variant] = device.median;
  if (device.median < row.device_us) return;
  row.device_us = device.median;
  row.wall_us = wall.median;
  row.spread = work.clock == timing::device ? device.spread : wall.spread;
  row.bytes = timed_job.input_bytes + output_bytes;
  if (options_.commands) {
    evict_();
    row.commands.clear();
    for (const auto& command : ctx.profile(timed_job.run).commands)
      row.commands[command.name] += get_microseconds(command.started, command.ended);
  }
  if (options_.phases) {
    time_phases(work, timed_job, output_bytes, row);
    row.copy_share = row.bytes / row.get_time() / get_copy_rate();
  }
  if (!options_.baselines) return;
  for (const baseline& other : timed_job.baselines)
    row.baselines[other.name] =
        measure_wall_time(ctx, work.clock == timing::call ? work.clock : timing::wall, other.prepare()).median;
}

result bench_device::measure(const workload& work, const std::vector<job>& jobs, const std::string& tuning) {
  const q::context& ctx = get_context(work);
  result row{work.id, ctx.device().platform().name(), ctx.device().name(), tuning,
             work.clock == timing::device ? "device_us" : "wall_us"};
  record_failure(row, [&] {
    ctx.tune(tuning);
    for (const job& timed_job : jobs) time_job(work, timed_job, row);
  });
  for (const auto& [name, value] : default_tuning_) ctx.tune(name, value);
  return row;
}

results bench_device::measure(const workload& work) {
  results rows;
  std::vector<job> jobs;
  for (const std::string& tuning : options_.tunings) {
    result setup{work.id, plain_.device().platform().name(), plain_.device().name(), tuning};
    record_failure(setup, [&] {
      if (options_.first_calls) setup.phases = time_first_calls(work, tuning);
      if (jobs.empty()) jobs = prepare(work);
    });
    rows.push_back(setup.is_measured() ? measure(work, jobs, tuning) : setup);
    rows.back().phases.merge(setup.phases);
  }
  return rows;
}

}  // namespace bench

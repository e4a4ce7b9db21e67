// Searches the tuning table on the user's device, one value at a time.
#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <valarray>

#include "commands/commands.hpp"
#include "harness/report.hpp"

namespace bench {

namespace {

// A candidate must gain this much on average, and lose no more on any probe.
constexpr double min_gain = 0.03;
constexpr double max_loss = 0.05;

// Noise alone then passes once in 924 candidates.
constexpr int rounds = 6;

// The likeliest to matter come first, since time may run out.
constexpr std::array searched{"fft.engine",         "rows.group",
                              "columns.group",      "stencil.group",
                              "segments.run",       "map.group",
                              "fft.points",         "short_rows.group",
                              "wide.across",        "rows.lanes",
                              "columns.lanes",      "stencil.span",
                              "segments.long_run",  "map.lanes",
                              "fft.group",          "short_rows.item_bytes",
                              "wide.block",         "rows.depth",
                              "columns.depth",      "stencil.rows",
                              "segments.group",     "map.depth",
                              "fft.tile_bytes",     "short_rows.bytes",
                              "wide.lanes",         "rows.fill",
                              "columns.fill",       "stencil.width",
                              "segments.span",      "transpose.bytes",
                              "narrow.fill",        "transpose.bias",
                              "narrow.depth",       "transpose.group",
                              "fft.large_group",    "stream.part_bytes",
                              "wide.group",         "rows.item_loads",
                              "columns.across",     "stencil.fill",
                              "segments.lanes",     "fft.vector_bytes",
                              "stream.threads",     "columns.item_loads",
                              "stencil.registers",  "fft.across_bytes",
                              "formula.cells",      "formula.group",
                              "formula.width",      "columns.shared_outputs",
                              "stencil.deep_width", "stencil.deep_registers"};

std::string get_area(const std::string& name) { return name.substr(0, name.find_first_of("./")); }

class tuner {
 public:
  tuner(const boost::compute::device& device, double seconds)
      : deadline_(std::chrono::steady_clock::now() +
                  std::chrono::duration_cast<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds))),
        device_(device, {}),
        values_(device_.context().tuning()) {
    // Long enough to stand out from a launch, and out of the cache.
    probes_ = make_probes(std::clamp<i64>(std::llround(device_.get_copy_rate() * 50), 4'000'000, 64'000'000));
  }

  /// Returns the settings that were kept.
  std::string search() {
    for (std::size_t i = 0; i < searched.size(); ++i) {
      if (is_late()) {
        print_line(fmt::format("Time ran out after {} of {} values.", i, searched.size()));
        break;
      }
      show_progress(i, searched.size(), searched[i]);
      improve(searched[i]);
    }
    return settings_;
  }

 private:
  bool is_late() const { return std::chrono::steady_clock::now() > deadline_; }

  void improve(const std::string& name) {
    prepare(get_area(name));
    if (name == "fft.engine") {
      for (const i64 engine : {3, 2, 1, 0})
        if (engine != values_[name]) try_value(name, engine);
      return;
    }
    bool grew = false;
    while (values_[name] > 0 && try_value(name, 2 * values_[name])) grew = true;
    while (!grew && values_[name] > 1 && try_value(name, values_[name] / 2)) continue;
  }

  // Only one area's inputs are on the device at a time.
  void prepare(const std::string& area) {
    prepared_.clear();
    for (const workload& probe : probes_) {
      result row{probe.id};
      if (get_area(probe.id) == area && !is_late())
        record_failure(row, [&] {
          std::vector<job> jobs = device_.prepare(probe);
          if (device_.measure(probe, jobs, settings_).skipped.empty()) prepared_.emplace_back(&probe, std::move(jobs));
        });
    }
  }

  // The logarithm of each probe's time, or none if one is wrong or time has run out.
  std::optional<std::valarray<double>> measure_log_times(const std::string& settings) {
    std::valarray<double> times(prepared_.size());
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (is_late()) return std::nullopt;
      const result row = device_.measure(*prepared_[i].first, prepared_[i].second, settings);
      if (!row.is_measured()) return std::nullopt;
      times[i] = std::log(row.get_time());
    }
    return times;
  }

  // The mean gain in speed, as a logarithm. Times drift by more than one run's samples spread, so the two take turns,
  // and the candidate's worst round must beat the best one without it.
  std::optional<double> measure_gain(const std::string& candidate) {
    if (prepared_.empty()) return std::nullopt;
    const auto count = static_cast<double>(prepared_.size());
    std::valarray<double> gains(prepared_.size());
    double best_before = HUGE_VAL;
    double worst_after = -HUGE_VAL;
    for (int round = 0; round < rounds; ++round) {
      const bool new_first = round % 2 == 1;
      const auto first = measure_log_times(new_first ? candidate : settings_);
      const auto second = first ? measure_log_times(new_first ? settings_ : candidate) : std::nullopt;
      if (!first || !second) return std::nullopt;
      const auto& before = new_first ? *second : *first;
      const auto& after = new_first ? *first : *second;
      best_before = std::min(best_before, before.sum() / count);
      worst_after = std::max(worst_after, after.sum() / count);
      if (worst_after >= best_before) return std::nullopt;
      gains += (before - after) / double{rounds};
    }
    const double gain = gains.sum() / count;
    return gain > min_gain && gains.min() > -max_loss ? std::optional(gain) : std::nullopt;
  }

  bool try_value(const std::string& name, i64 value) {
    const std::string candidate = fmt::format("{}{}{}={}", settings_, settings_.empty() ? "" : ",", name, value);
    const auto gain = measure_gain(candidate);
    if (!gain) return false;
    print_line(fmt::format("{:<28}{:>9} -> {:<9}{:.0f}% faster", name, values_[name], value, 100 * std::expm1(*gain)));
    values_[name] = value;
    settings_ = candidate;
    return true;
  }

  std::chrono::steady_clock::time_point deadline_;
  bench_device device_;
  std::map<std::string, i64> values_;
  workloads probes_;
  std::vector<std::pair<const workload*, std::vector<job>>> prepared_;
  std::string settings_;
};

}  // namespace

int tune(const arguments& given) {
  const q::context ctx(select_device(given));
  // Saved now too, so that a directory that can't be written shows before the search.
  ctx.save_tuning();
  print_line(fmt::format("Tuning {} for up to {:.0f} s.", ctx.device().name(), given.seconds));
  const std::string settings = tuner(ctx.device(), given.seconds).search();
  ctx.tune(settings);
  print_line(fmt::format("{} in {}", settings.empty() ? "Nothing was faster. The tuning is" : "Saved",
                         ctx.save_tuning().string()));
  return 0;
}

}  // namespace bench

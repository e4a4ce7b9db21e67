#include "harness/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/workload.hpp"

namespace bench {

namespace {

constexpr std::size_t columns = 100;

// Less than this is within the noise of two runs, however tight each one's spread.
constexpr double min_change = 0.03;

void print_wrapped(const std::vector<std::string>& items) {
  std::string line;
  for (const std::string& item : items) {
    if (!line.empty() && line.size() + item.size() + 2 > columns) print_line(std::exchange(line, {}));
    line += (line.empty() ? "    " : ", ") + item;
  }
  if (!line.empty()) print_line(line);
}

std::string format_ratio(double ratio) { return fmt::format("{:.{}f}x", ratio, ratio < 10 ? 2 : 0); }

}  // namespace

std::string format_duration(double microseconds) {
  const int power = microseconds < 1e3 ? 0 : microseconds < 1e6 ? 1 : 2;
  const double value = microseconds / std::pow(1e3, power);
  return fmt::format("{:.{}f} {}", value, value < 10 ? 2 : value < 100 ? 1 : 0, std::array{"us", "ms", "s"}[power]);
}

void show_progress(std::size_t index, std::size_t count, const std::string& work) {
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "\r\033[K[{}/{}] {:.70}", index + 1, count, work);
}

void print_line(const std::string& line) {
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "\r\033[K");
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void print_heading(const result& first) {
  print_line(fmt::format("\n{}: {}\n{:<28}{:>12}{:>12}{:>8}{:>9}{:>9}{:>10}{:>10}", first.platform, first.device,
                         "workload", "device us", "wall us", "spread", "GB/s", "of copy", "vs loop", "vs stock"));
}

void print_result(const result& row) {
  if (!row.is_measured())
    return print_line(
        fmt::format("{:<28}{}", row.id, row.error.empty() ? "skipped: " + row.skipped : "FAILED: " + row.error));
  const auto versus = [&](std::initializer_list<const char*> names) -> std::string {
    for (const char* name : names)
      if (row.baselines.contains(name)) return format_ratio(row.baselines.at(name) / row.wall_us);
    return "-";
  };
  print_line(fmt::format("{:<28}{:>12.1f}{:>12.1f}{:>7.1f}%{:>9.1f}{:>9}{:>10}{:>10}{}", row.id, row.device_us,
                         row.wall_us, 100 * row.spread, row.bytes / row.get_time() / 1e3,
                         row.copy_share > 0 ? fmt::format("{:.0f}%", 100 * row.copy_share) : "-", versus({plain_loop}),
                         versus({"Boost.Compute", "clFFT"}), row.tuning.empty() ? "" : "  " + row.tuning));
  if (row.baselines.contains(eager_calls))
    print_line(fmt::format("    without fuse {:.1f} us: {}{}", row.baselines.at(eager_calls), versus({eager_calls}),
                           row.is_slower_than_eager() ? ", so fusion is SLOWER" : ""));
  print_details(row);
}

void print_details(const result& row) {
  std::vector<std::string> items;
  const auto add = [&](const std::string& label, const char* phase) {
    if (row.phases.contains(phase)) items.push_back(label + ' ' + format_duration(row.phases.at(phase)));
  };
  add("first call", "cold");
  add("from the cache", "cached");
  for (const char* phase : {"queued", "submitted", "running", "transfer"}) add(phase, phase);
  for (const times* others : {&row.variants, &row.baselines, &row.commands})
    for (const auto& [name, microseconds] : *others) items.push_back(name + ' ' + format_duration(microseconds));
  print_wrapped(items);
}

void print_comparison(const results& before, const results& after) {
  print_line(fmt::format("{:<28}{:>12}{:>12}{:>9}", "workload", "before", "after", "speed"));
  const auto partner = [](const results& rows, const result& row) {
    // Two devices are compared with each other if that is all there is.
    const auto same = std::ranges::find_if(
        rows, [&](const result& r) { return r.id == row.id && r.device == row.device && r.tuning == row.tuning; });
    return same != rows.end() || std::ranges::count(rows, row.id, &result::id) != 1
               ? same
               : std::ranges::find(rows, row.id, &result::id);
  };
  const auto format_time = [](const result& row) {
    return row.is_measured() ? format_duration(row.get_time()) : row.error.empty() ? "skipped" : "FAILED";
  };
  for (const result& row : after) {
    const auto old = partner(before, row);
    std::string line =
        fmt::format("{:<28}{:>12}{:>12}", row.id, old == before.end() ? "-" : format_time(*old), format_time(row));
    if (old != before.end() && old->is_measured() && row.is_measured()) {
      const double speed = old->get_time() / row.get_time();
      const bool changed = std::abs(std::log(speed)) > std::max(min_change, 2 * (old->spread + row.spread));
      line += fmt::format("{:>9}  {}", format_ratio(speed), !changed ? "same" : speed > 1 ? "faster" : "SLOWER");
    }
    print_line(line);
  }
  for (const result& row : before)
    if (partner(after, row) == after.end())
      print_line(fmt::format("{:<28}{:>12}{:>12}", row.id, format_time(row), "-"));
}

}  // namespace bench

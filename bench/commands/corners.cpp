// Ranks random calls by their distance from the device's limits.
#include <fmt/format.h>

#include "commands/commands.hpp"
#include "harness/report.hpp"
#include "harness/selection.hpp"

namespace bench {

int rank_corners(const arguments& given) {
  const auto device = select_device(given);
  const i64 default_element_count = (device.type() & CL_DEVICE_TYPE_CPU) != 0 ? 20'000'000 : 300'000'000;
  workloads all;
  std::ranges::transform(given.calls, std::back_inserter(all), parse_workload);
  if (all.empty())
    all = make_random_workloads(given.count, given.seed, given.elements > 0 ? given.elements : default_element_count);
  all = filter_workloads(all, given.filter, "call");

  bench_device timer(device, {.tunings = given.tunings, .commands = given.commands});
  const double launch = timer.measure(make_custom_argmin("float", {1})).front().device_us;
  const double rate = timer.get_copy_rate();
  print_line(fmt::format("{}: a launch takes {}, and a copy moves {:.0f} GB/s", device.name(), format_duration(launch),
                         rate / 1e3));

  results rows;
  for (std::size_t i = 0; i < all.size(); ++i) {
    show_progress(i, all.size(), all[i].description);
    for (result& row : timer.measure(all[i])) {
      if (row.is_measured()) row.copy_share = row.bytes / row.get_time() / rate;
      rows.push_back(row);
    }
  }
  const auto distance = [&](const result& row) {
    return row.is_measured() ? row.get_time() / (launch + row.bytes / rate) : HUGE_VAL;
  };
  std::ranges::sort(rows, std::greater{}, distance);
  print_line(fmt::format("{:<68}{:>10}{:>11}{:>11}", "call", "MB", "time", "of limit"));
  for (const result& row : rows) {
    if (!row.is_measured()) {
      print_result(row);
      continue;
    }
    print_line(fmt::format("{:<68}{:>10.1f}{:>11}{:>10.2f}x{}", row.id, row.bytes / 1e6,
                           format_duration(row.get_time()), distance(row),
                           row.tuning.empty() ? "" : "  " + row.tuning));
    print_details(row);
  }
  if (!given.json.empty()) write_file(given.json, to_json_text(rows));
  return std::ranges::all_of(rows, &std::string::empty, &result::error) ? 0 : 1;
}

}  // namespace bench

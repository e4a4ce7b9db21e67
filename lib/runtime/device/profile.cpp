#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <quartet/profile.hpp>

#include "runtime/errors.hpp"

namespace quartet {

namespace {

double to_microseconds(std::uint64_t from, std::uint64_t to) {
  return to > from ? static_cast<double>(to - from) / 1e3 : 0;
}

struct table_row {
  std::string name;
  std::size_t count = 0;
  double queued = 0;
  double submitted = 0;
  double running = 0;
};

std::vector<table_row> sum_by_name(const profile_report& report) {
  std::vector<table_row> rows;
  for (const auto& command : report.commands) {
    auto row = std::ranges::find(rows, command.name, &table_row::name);
    if (row == rows.end()) row = rows.insert(row, {command.name});
    ++row->count;
    row->queued += to_microseconds(command.queued, command.submitted);
    row->submitted += to_microseconds(command.submitted, command.started);
    row->running += to_microseconds(command.started, command.ended);
  }
  return rows;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const profile_report& report) {
  const std::vector<table_row> rows = sum_by_name(report);
  std::size_t width = 44;
  for (const table_row& row : rows) width = std::max(width, row.name.size());
  std::string table = fmt::format("{:<{}}{:>6}{:>14}{:>14}{:>14}\n", "command", width, "count", "queued us",
                                  "submitted us", "running us");
  for (const table_row& row : rows)
    detail::append(table, "{:<{}}{:>6}{:>14.1f}{:>14.1f}{:>14.1f}\n", row.name, width, row.count, row.queued,
                   row.submitted, row.running);
  for (const auto& [first, second, reason] : report.separations)
    detail::append(table, "not fused: {} and {}: {}\n", first, second, reason);
  for (const bool from_cache : {false, true}) {
    std::size_t count = 0;
    std::chrono::duration<double, std::milli> total{};
    for (const auto& built : report.compilations) {
      if (built.from_cache != from_cache) continue;
      ++count;
      total += built.duration;
    }
    detail::append(table, "{}: {} in {:.1f} ms; ", from_cache ? "loaded from the cache" : "programs compiled", count,
                   total.count());
  }
  return out << fmt::format("{}buffers created: {}\n", table, report.buffers_created);
}

void profile_report::write_trace(const std::filesystem::path& file) const {
  const detail::operation scope("write_trace");
  const std::uint64_t origin = commands.empty() ? 0 : std::ranges::min(commands, {}, &command::queued).queued;
  nlohmann::json events = nlohmann::json::array();
  for (const command& entry : commands)
    events.push_back({{"ph", "X"},
                      {"pid", 0},
                      {"tid", entry.queue},
                      {"name", entry.name},
                      {"ts", to_microseconds(origin, entry.started)},
                      {"dur", to_microseconds(entry.started, entry.ended)},
                      {"args",
                       {{"queued", to_microseconds(origin, entry.queued)},
                        {"submitted", to_microseconds(origin, entry.submitted)}}}});
  for (const auto& [first, second, reason] : separations)
    events.push_back({{"ph", "i"},
                      {"pid", 0},
                      {"tid", 0},
                      {"name", fmt::format("not fused: {} and {}", first, second)},
                      {"ts", 0},
                      {"args", {{"reason", reason}}}});
  std::ofstream out(file);
  out << nlohmann::json{{"traceEvents", std::move(events)}}.dump(-1, ' ', false,
                                                                 nlohmann::json::error_handler_t::replace)
      << '\n';
  out.close();
  if (!out) detail::fail<error>("cannot write {}", file.string());
}

}  // namespace quartet

// A measurement, and how it is saved.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/workload.hpp"

namespace bench {

using times = std::map<std::string, double>;

/// Times are in microseconds. docs/bench.md describes each member.
struct result {
  std::string id;
  std::string platform{};
  std::string device{};
  std::string tuning{};
  std::string judged_by = "device_us";
  double device_us = 0;
  double wall_us = 0;
  double spread = 0;
  double bytes = 0;
  double copy_share = 0;
  times phases{};
  times variants{};
  times baselines{};
  times commands{};
  std::string skipped{};
  std::string error{};

  bool is_measured() const { return skipped.empty() && error.empty(); }

  /// Fusion must not cost a job of over 100 us more than 5 %.
  bool is_slower_than_eager() const {
    return baselines.contains(eager_calls) && wall_us > 100 && wall_us > 1.05 * baselines.at(eager_calls);
  }

  double get_time() const { return judged_by == "wall_us" ? wall_us : device_us; }
};

using results = std::vector<result>;

std::string to_json_text(const results& rows);
results read_results(const std::string& file);

/// Throws now if `file` could not be written later. What it holds stays until then.
void check_writable(const std::string& file);
/// Whether both paths name one file, which need not exist.
bool is_same_file(const std::string& a, const std::string& b);
void write_file(const std::string& file, const std::string& contents);

}  // namespace bench

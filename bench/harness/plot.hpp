// Results as SVG pictures.
#pragma once

#include "harness/result.hpp"

namespace bench {

/// A bar for each workload with a baseline: how many times faster quartet is than the fastest of them.
std::string plot_ratios(const results& rows);

struct curve {
  std::string name;
  std::vector<std::pair<double, double>> points;  ///< elements, and microseconds
};

std::string plot_curves(const std::string& title, const std::vector<curve>& curves);

}  // namespace bench

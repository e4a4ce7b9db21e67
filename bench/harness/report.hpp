// Results as text, in 100 columns.
#pragma once

#include "harness/result.hpp"

namespace bench {

/// "850 us", "1.20 ms", "3.05 s".
std::string format_duration(double microseconds);

/// Shows on a terminal what is running, until the next line is printed.
void show_progress(std::size_t index, std::size_t count, const std::string& work);
void print_line(const std::string& line);

void print_heading(const result& first);
void print_result(const result& row);

/// The phases, variants, baselines and commands, which `print_result` ends with.
void print_details(const result& row);

/// What changed from one run to another, for the workloads and devices that both have.
void print_comparison(const results& before, const results& after);

}  // namespace bench

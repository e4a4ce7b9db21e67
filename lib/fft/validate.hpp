// Checks a transform's arguments: first its shape and options, as for a plan, and then each call's arrays.
#pragma once

#include "fft/problem.hpp"
#include "graph/destination.hpp"

namespace quartet::detail {

/// `precision` is `float` or `double`, `shape` the input's, and `length` the real length of a `real_inverse`.
fft_problem validate_fft_problem(fft_kind kind, dtype precision, const dims& shape, std::int64_t length,
                                 const fft_options& options, const device_limits& limits);

struct fft_descriptor : operation_descriptor {
  void summarize(descriptor_summary& summary) const {
    summary.nodes.push_back(&values);
    results.summarize(summary);
  }

  fft_problem problem;
  node_ptr values;  ///< of the problem's input type and shape
  destination results{};
};

fft_descriptor validate_fft(const runtime_ptr& owner, const fft_problem& problem, const node_ptr& input,
                            dtype result_type, const output& out);

}  // namespace quartet::detail

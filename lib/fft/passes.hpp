// Decomposes a transform into a flat list of passes. Pure.
#pragma once

#include "fft/table.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

/// Where a pass stores. The array may be shorter than the result, which is then cropped.
struct fft_output {
  tensor array;
  std::optional<tensor> factors{};  ///< they broadcast to the result, and multiply it
};

struct fft_pass {
  node_ptr input;
  fft_output output;
  std::optional<fft_problem> transform{};  ///< none for element-wise work
  fft_engine engine{};  ///< a library's input and output are plain arrays of the shape (batch, lengths…)
  tensor roots{};       ///< for `on_chip`
  /// For `on_chip`: it multiplies the spectrum, and the inverse transform follows in the same kernel.
  std::optional<tensor> response{};
};

struct fft_pass_list {
  std::vector<fft_pass> passes;
  std::vector<std::pair<fft_table, tensor>> tables;  ///< the arrays have no buffers yet
  fft_engine engine = fft_engine::automatic;         ///< what the request resolves to
};

/// The problems for which a library's plan has failed.
using refusal_list = std::vector<std::pair<fft_engine, fft_problem>>;

/// `input` has the problem's type and shape. It doesn't overlap `output`.
fft_pass_list plan_fft_passes(const runtime_ptr& owner, const device_info& device, const refusal_list& refusals,
                              const fft_problem& problem, fft_engine engine, const node_ptr& input,
                              const tensor& output);

/// `values` times the scale and the factors.
node_ptr scale_values(const node_ptr& values, double scale, const std::optional<tensor>& factors = {});

}  // namespace quartet::detail

// quartet's own engine: tile.cl and mixed.cl on a GPU, and lines.cl on a CPU. All read any expression and write any
// view. Pure.
#pragma once

#include "codegen/epilogue.hpp"
#include "fft/passes.hpp"
#include "runtime/launch/operation_plan.hpp"

namespace quartet::detail {

/// With `is_joined`, the kernel must hold the opposite transform too.
bool fits_on_chip(const device_info& device, const fft_problem& problem, bool is_joined = false);

/// What `fuse` adds to a pass. Each expression takes a transform's result, with its scale.
struct pass_fusion {
  const epilogue* outputs = nullptr;  ///< in place of the last pass's output
  const fft_pass* second = nullptr;   ///< the opposite transform of the same axes, which takes `between`
  node_ptr between{};
};

/// Throws `not_fusable` where one kernel cannot do the fusion.
void plan_on_chip(operation_plan& plan, const fft_pass& pass, const pass_fusion& fusion = {});

}  // namespace quartet::detail

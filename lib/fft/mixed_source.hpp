// The generated parts of mixed.cl and butterfly.cl.
#pragma once

#include "fft/mixed_plan.hpp"
#include "runtime/launch/kernel_launch.hpp"

namespace quartet::detail {

void add_mixed_steps(kernel_launch& kernel, const mixed_plan& tile);
void add_small_roots(kernel_launch& kernel, dtype precision);

/// A `complex_t` of exp(-2 pi i k / n), and a comma.
std::string write_root(std::int64_t k, std::int64_t n, dtype precision);

}  // namespace quartet::detail

// A rank filter's window as runs, for chords.cl and histogram.cl. Pure.
#pragma once

#include "filter/filter_layout.hpp"

namespace quartet::detail {

/// The footprint, or the box, along a kernel's z, y and x.
class arranged_footprint {
 public:
  arranged_footprint(const filter_descriptor& descriptor, const zyx_axes& axes);

  bool contains(const zyx& tap) const {
    return marks_.empty() || marks_[tap[0] * strides_[0] + tap[1] * strides_[1] + tap[2] * strides_[2]] != 0;
  }

 private:
  const std::vector<std::uint8_t>& marks_;
  zyx strides_{};
};

/// Adds the parameters of chords.cl for the part of the window from `start` on.
void add_chords(operation_plan& plan, kernel_launch& kernel, const arranged_footprint& taps, const zyx& start,
                const zyx& extents, const tile_plan& tile);

/// The same for histogram.cl.
void add_histogram_runs(operation_plan& plan, kernel_launch& kernel, const arranged_footprint& taps, const zyx& extents,
                        const tile_plan& tile);

}  // namespace quartet::detail

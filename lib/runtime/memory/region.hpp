// The exact set of bytes that a view occupies in its buffer. Pure.
#pragma once

#include <boost/container/static_vector.hpp>
#include <functional>
#include <quartet/detail/tensor.hpp>

namespace quartet::detail {

/// Runs of `run_bytes` contiguous bytes, which start at `begin` plus a multiple of each axis's stride.
struct region {
  struct axis {
    std::int64_t stride;  ///< in bytes, and positive
    std::int64_t extent;

    std::int64_t get_span() const { return stride * (extent - 1); }
  };

  explicit region(const tensor& array);

  void for_each_run(const std::function<void(std::int64_t begin, std::int64_t end)>& visit) const;

  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t run_bytes = 0;                                  ///< 0 for a view without elements
  boost::container::static_vector<axis, dims::capacity> axes;  ///< by ascending stride
};

/// Whether the regions have a byte in common. It is true too where a bounded search cannot decide.
bool intersect(const region& a, const region& b);

}  // namespace quartet::detail

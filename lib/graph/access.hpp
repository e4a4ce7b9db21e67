// Which input elements an operation reads for one output element, along each axis.
#pragma once

#include <array>
#include <quartet/detail/node.hpp>

namespace quartet::detail {

struct axis_access {
  enum class category : std::uint8_t {
    elementwise,
    radius,    ///< output `i` reads the inputs from `i - low` to `i + high`
    segments,  ///< output `i` reads the inputs from `offsets[i]` to `offsets[i + 1]`
    periodic,  ///< a radius that wraps around, and so reads the far end
    global,
  };

  category kind = category::elementwise;
  bool is_removed = false;   ///< the output lacks this axis
  bool has_boundary = true;  ///< a radius may pass the ends
  std::int64_t low = 0;
  std::int64_t high = 0;
  const node* offsets = nullptr;  ///< another input of the operation
};

/// One entry for each axis of an input. The default is element-wise.
using access_pattern = std::array<axis_access, dims::capacity>;

/// Global along `axes`, and element-wise along the others.
inline access_pattern make_global_access(const dims& axes, bool removes_axes) {
  access_pattern pattern;
  for (const std::int64_t axis : axes) pattern[axis] = {axis_access::category::global, removes_axes};
  return pattern;
}

}  // namespace quartet::detail

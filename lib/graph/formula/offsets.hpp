// Finds the offsets at which a formula calls its parameters, through loops with constant bounds. It is conservative.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace quartet::detail {

/// The values that an integer may have. The default is any that matters.
struct offset_range {
  static constexpr std::int64_t unbounded = std::int64_t{1} << 31;

  bool is_known() const { return low > -unbounded && high < unbounded; }

  std::int64_t low = -unbounded;
  std::int64_t high = unbounded;
};

struct offset_analysis {
  struct call {
    std::size_t parameter;
    std::vector<offset_range> offsets;
  };

  std::vector<call> calls;
  bool is_complete = false;  ///< else any parameter may be called with any offsets
  /// Once its loops are unrolled, each known offset is a constant, and there are `call_count` calls.
  bool is_constant = false;
  std::int64_t call_count = 0;
  std::string unrolled_body;  ///< with a pragma before each of those loops, or empty
  bool is_total = false;      ///< it ends and stays in its own memory for any values, an integer division aside
};

offset_analysis analyse_offsets(const std::string& helpers, const std::string& body,
                                const std::vector<std::string>& parameters);

}  // namespace quartet::detail

// Everything a planner may know of a device: its limits and its tuned numbers.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <quartet/detail/tensor.hpp>
#include <string>
#include <string_view>

namespace quartet::detail {

struct tuning {
#define QUARTET_TUNING_PARAMETER(key, member, gpu, cpu, min_value, max_value) std::int32_t member = 0;
#include "runtime/tuning/tuning_table.def"
#undef QUARTET_TUNING_PARAMETER

  static tuning from_device_class(bool gpu);
  void set(std::string_view name, std::int64_t value);
  std::map<std::string, std::int64_t> to_map() const;

  /// Applies a comma-separated list of `gpu`, `cpu` and `name=value`, in order.
  void apply(std::string_view settings);
};

/// What a GPU of this PCI vendor changes in the table, for `tuning::apply`.
std::string_view get_vendor_tuning(std::uint32_t vendor_id);

struct device_limits {
  std::int64_t max_group_size = 1;
  std::int64_t local_bytes = 0;
  std::int64_t constant_bytes = 0;
  std::int64_t argument_bytes = 0;
  std::int64_t compute_units = 1;
  std::int64_t buffer_bytes = 0;
  std::int64_t memory_bytes = 0;
  bool has_double = false;
  bool has_wide_indices = true;
  bool truncates_loops = false;  ///< it silently ends a work-item's loops after 65,535 iterations in all
};

/// The most that a work-item loads or stores at once.
inline constexpr std::int64_t vector_bytes = 16;

/// The least that a GPU moves to or from its memory.
inline constexpr std::int64_t sector_bytes = 32;

/// The most work-items that a GPU's compute unit runs at once.
inline constexpr std::int64_t resident_item_count = 2048;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

/// The nearest power of two below or above, and at least 1.
constexpr std::int64_t floor_pow2(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(n, 1))));
}
constexpr std::int64_t ceil_pow2(std::int64_t n) { return floor_pow2(2 * n - 1); }
constexpr bool is_pow2(std::int64_t n) { return n == floor_pow2(n); }
constexpr std::int64_t get_log2(std::int64_t power) { return std::countr_zero(static_cast<std::uint64_t>(power)); }

struct device_info {
  device_limits limits;
  tuning tuned;

  std::int64_t clamp_group_size(std::int64_t requested) const {
    return floor_pow2(std::min(requested, limits.max_group_size));
  }
};

/// A snapshot, so that another thread's `tune` cannot change a plan halfway.
device_info get_device_info(const runtime& owner);

}  // namespace quartet::detail

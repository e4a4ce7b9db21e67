// The source of an expression for a run of lanes in which its gathers' indices are linear. A CPU then loads whole
// vectors, where it would load each element by itself at twice the time.
#pragma once

#include <span>

#include "codegen/expression_source.hpp"

namespace quartet::detail {

class run_writer {
 public:
  explicit run_writer(std::int32_t vector_axis) : vector_axis_(vector_axis) {}

  /// For each instruction in order. `line` is its usual source.
  void add(const instruction& next, std::span<const std::int32_t> references, std::string_view line);

  /// Empty if every index is linear anyway.
  std::string write(std::string_view prefix, std::string_view lane_coordinates) const;

 private:
  struct value_kind {
    bool is_index = false;  ///< computed from the coordinates alone
    bool varies = false;    ///< from lane to lane
  };

  value_kind classify(const instruction& next, std::span<const std::int32_t> references) const;

  std::int32_t vector_axis_;
  std::vector<value_kind> kinds_;
  std::int32_t quotient_count_ = 0;
  bool has_runs_ = false;
  std::string probe_, values_;
};

}  // namespace quartet::detail

// Chooses the tile of formula.cl, and how many steps a launch does. Pure.
#pragma once

#include "filter/geometry.hpp"
#include "runtime/small_vector.hpp"

namespace quartet::detail {

/// Where the formulas read one field.
struct field_usage {
  std::int64_t value_bytes;
  zyx radius{};
  std::int64_t shared_radius_z = -1;  ///< of the reads beside a cell's own column along z, if there are any
  bool has_constant_offsets = true;
  bool is_stepped = false;
};

struct formula_size {
  zyx outputs;
  std::int64_t batch;
  small_vector<field_usage, 4> fields;
  std::int64_t call_count;  ///< for each cell, in the unrolled code
  std::int64_t step_count;
};

/// As the macros of field.cl.
struct field_storage {
  std::int32_t radius_z, shared_radius_z, has_queue, is_stepped;
};

struct formula_tile {
  std::int64_t step_count = 1;
  zyx step_radius{};
  zyx halo{};  ///< the greatest radius of any field
  small_vector<field_storage, 4> fields{};
  bool is_tiled = true;
  std::int64_t group_size_x = 1, group_size_y = 1, rows = 1, columns = 1;
  std::int64_t run = 1;
  zyx tiles{};

  bool iterates_over_z() const { return halo[0] > 0; }
};

formula_tile plan_formula_tile(const device_info& device, const formula_size& size);

}  // namespace quartet::detail

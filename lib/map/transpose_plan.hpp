// Shapes the tile of transpose.cl. Pure.
#pragma once

#include <quartet/dims.hpp>

#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

inline constexpr std::int64_t line_bytes = 128;

/// One of the two arrays.
struct transpose_side {
  dims strides;
  std::int64_t offset;
  dims order;  ///< its axes that are longer than 1, from the innermost
  std::int64_t element_bytes;
};

transpose_side describe_side(const dims& extents, const dims& strides, std::int64_t offset, std::int64_t element_bytes);

struct transpose_size {
  dims extents;
  transpose_side in;
  transpose_side out;
  bool has_term_axis;                 ///< axis 0 is reduced, and is not in the output's order
  std::int64_t staged_bytes = 0;      ///< of all the operands that go through the tile
  std::int64_t widest_bytes = 0;      ///< of any one of them
  bool has_unstaged_operand = false;  ///< another operand varies along the output's rows
  bool computes = false;              ///< the tile holds the expression's values, not its operands
  bool may_overlap = true;
};

/// A tile as one array sees it. Both lists start at the innermost axis.
struct tile_runs {
  dims along;   ///< the axes of a run, which steps evenly through memory. The tile holds all but the last whole
  dims across;  ///< the axes that count the runs
};

struct transpose_plan {
  dims tile;
  tile_runs read;
  tile_runs write;
  dims grid_order;         ///< the axes that count the tiles, from the slowest
  std::int64_t terms = 1;  ///< reduced into each result
  std::int64_t element_bytes = 1;
  std::int64_t local_buffer_capacity = 0;

  std::int64_t load_width = 1;
  dims read_phases;  ///< each of `read.across`'s strides modulo the lanes

  std::int64_t min_store_width = 1;
  std::int64_t max_store_width = 1;
  std::int32_t read_misaligned = 0;  ///< these are not `bool`, since padding cannot be in a kernel's key
  std::int32_t write_misaligned = 0;
  std::int64_t halo = 0;                ///< the steps at the end of a written run that the next tile holds too
  std::int64_t boundary_alignment = 1;  ///< with a halo, tiles meet at multiples of this

  /// The elements of a run that one tile writes.
  std::int64_t get_own_run_length() const;

  /// How many tiles there are along each axis.
  dims count_tiles(const dims& extents) const;
};

/// Whether a traversal in the output's order would use only part of each line of memory that it reads.
bool is_transposed(const dims& extents, const dims& in_strides, const dims& out_strides, std::int64_t in_bytes);

transpose_plan plan_transpose(const device_info& device, const transpose_size& size);

}  // namespace quartet::detail

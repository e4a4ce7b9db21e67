// The geometry of tiled.cl.
//
// A group of GROUP_SIZE_X by GROUP_SIZE_Y work-items owns a tile of the x-y plane and iterates over z. Each work-item
// makes ROWS by SPAN outputs a plane; without ITERATES_OVER_Z there is one plane. The window is WINDOW_X by WINDOW_Y by
// WINDOW_Z. A plane in local memory starts on a vector of VECTOR_WIDTH, so the first output's window starts SKEW
// elements in. Its rows are PITCH apart.

#include "filter/boundary.cl"
#include "filter/tile_value.cl"

#define TILE_X (GROUP_SIZE_X * SPAN)
#define TILE_Y (GROUP_SIZE_Y * ROWS)
#define PLANE_ROWS (TILE_Y + WINDOW_Y - 1)
#define ROW_VECTORS (PITCH / VECTOR_WIDTH)
#define PLANE (PLANE_ROWS * PITCH)

#define EACH_ROW UNROLL_LANES for (int row = 0; row < ROWS; ++row)
#define EACH_OUTPUT UNROLL_LANES for (int o = 0; o < SPAN; ++o)

// A CPU's loops end with the `rows` and `columns` that will be stored.
#define EACH_STORED_OUTPUT                                                      \
  UNROLL_LANES for (int row = 0; row < (HAS_VECTOR_LOADS ? ROWS : rows); ++row) \
      UNROLL_LANES for (int o = 0; o < (HAS_VECTOR_LOADS ? SPAN : columns); ++o)

// Copies `count` elements, rounded up to whole vectors, between aligned local memory and registers.
#if HAS_VECTOR_LOADS
#define READ_LOCAL(from, count, to)                         \
  UNROLL for (int c_ = 0; c_ < (count); c_ += VECTOR_WIDTH) \
      READ_ALIGNED(tile_value_t, VECTOR_WIDTH, local, (from) + c_, (to) + c_)
#define WRITE_LOCAL(from, count, to)                        \
  UNROLL for (int c_ = 0; c_ < (count); c_ += VECTOR_WIDTH) \
      WRITE_ALIGNED(tile_value_t, VECTOR_WIDTH, local, (to) + c_, (from) + c_)
#else
#define READ_LOCAL(from, count, to) \
  for (int c_ = 0; c_ < (count); ++c_) (to)[c_] = (from)[c_]
#define WRITE_LOCAL READ_LOCAL
#endif
#define ROUND_TO_VECTORS(elements) (CEIL_DIV(elements, VECTOR_WIDTH) * VECTOR_WIDTH)

// Fits rank.cl into tiled.cl.

#include "filter/tile.cl"
#include "filter/neighbours.cl"
#include <rank>

#define SCRATCH_SIZE 1
#define SCRATCH_PER_FILTER 0

typedef int filter_t;

INLINE void start_filter(filter_t* filter, int index, const arguments_t* arguments, local tile_value_t* scratch,
                         index_t channel) {}

INLINE tile_value_t filter_output(const arguments_t* arguments, local const tile_value_t* corner, int oldest) {
  const neighbours_t around = {arguments, corner, oldest};
  return select_rank(&around);
}

INLINE void filter_plane(filter_t* filter, const arguments_t* arguments, local const tile_value_t* planes, int slot,
                         local tile_value_t* scratch, int rows, int columns, tile_value_t results[ROWS * SPAN]) {
  EACH_ROW {
    if (row >= rows) continue;
    local const tile_value_t* const elements = planes + (ITEM_Y * ROWS + row) * PITCH + ITEM_X * SPAN + SKEW;
    const int oldest = (slot + PLANES - (WINDOW_Z - 1)) % PLANES;
    if (HAS_VECTOR_LOADS && columns >= SPAN) {
      EACH_OUTPUT results[row * SPAN + o] = filter_output(arguments, elements + o, oldest);
      continue;
    }
#if HAS_VECTOR_LOADS
#pragma unroll 1
    for (int column = 0; column < min(columns, SPAN - 1); ++column) {
      const tile_value_t result = filter_output(arguments, elements + column, oldest);
      EACH_OUTPUT if (o == column) results[row * SPAN + o] = result;
    }
#else
    for (index_t o = 0; o < columns; ++o) results[row * SPAN + o] = filter_output(arguments, elements + o, oldest);
#endif
  }
}

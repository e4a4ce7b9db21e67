// Each plane feeds WINDOW_Z running results in registers, of which sums[z] has seen z + 1 planes. They start at
// IDENTITY, which the includer defines.

#include "filter/tile.cl"

typedef tile_value_t running_sums_t[WINDOW_Z][ROWS][SPAN];

INLINE void clear_sums(running_sums_t sums) {
  UNROLL for (int z = 0; z < WINDOW_Z; ++z) EACH_ROW EACH_OUTPUT sums[z][row][o] = IDENTITY;
}

INLINE void finish_plane(running_sums_t sums, int rows, int columns, tile_value_t results[ROWS * SPAN]) {
  EACH_STORED_OUTPUT {
    results[row * SPAN + o] = sums[WINDOW_Z - 1][row][o];
    UNROLL for (int z = WINDOW_Z - 1; z > 0; --z) sums[z][row][o] = sums[z - 1][row][o];
    sums[0][row][o] = IDENTITY;
  }
}

// A minimum or maximum over a footprint, by Urbach and Wilkinson's chords: its runs along x.
//
// A table holds the result of the run of one length from each element of the plane. The plane is the table of length 1,
// and each longer one is the last, combined with itself at a shift. A chord is one or two look-ups in a table.
//
// The parameter `chords` has the count of tables. For each, it has for each z a count of batches and their BATCH_SIZE
// offsets each, and then the next table's shift, or 0.

#define IDENTITY (OPERATION == OPERATION_MINIMUM ? MAX_TILE_VALUE : ~MAX_TILE_VALUE)
#include "filter/running_sums.cl"

#define PLANES 1
#define SCRATCH_SIZE PLANE
#define SCRATCH_PER_FILTER 0

typedef struct {
  running_sums_t sums;
} filter_t;

INLINE void start_filter(filter_t* filter, int index, const arguments_t* arguments, local tile_value_t* scratch,
                         index_t channel) {
  clear_sums(filter->sums);
}

INLINE void filter_plane(filter_t* filter, const arguments_t* arguments, local const tile_value_t* planes, int slot,
                         local tile_value_t* scratch, int rows, int columns, tile_value_t results[ROWS * SPAN]) {
  global const int* next = arguments->chords + 1;
  ROLLED for (int t = 0; t < arguments->chords[0]; ++t) {
    local const tile_value_t* const table = t % 2 == 0 ? planes : scratch;
    local const tile_value_t* const corner = table + ITEM_Y * ROWS * PITCH + ITEM_X * SPAN;
    UNROLL_LANES for (int z = 0; z < WINDOW_Z; ++z) {
      ROLLED for (int count = *next++; count > 0; --count) {
        local const tile_value_t* starts[BATCH_SIZE];
        UNROLL for (int i = 0; i < BATCH_SIZE; ++i) starts[i] = corner + *next++;
        EACH_STORED_OUTPUT {
          tile_value_t sum = filter->sums[z][row][o];
          UNROLL for (int i = 0; i < BATCH_SIZE; ++i) sum = combine(sum, starts[i][row * PITCH + o]);
          filter->sums[z][row][o] = sum;
        }
      }
    }
    local tile_value_t* const longer = t % 2 == 0 ? scratch : (local tile_value_t*)planes;
    // A GPU's group takes the plane as one row.
    const int shift = *next++, end = (HAS_VECTOR_LOADS ? PLANE : columns + WINDOW_X - 1) - shift;
    for (int row = 0; shift > 0 && row < (HAS_VECTOR_LOADS ? 1 : rows + WINDOW_Y - 1); ++row) {
      for (int i = row * PITCH + get_local_id(0); i < row * PITCH + end; i += GROUP_SIZE)
        longer[i] = combine(table[i], table[i + shift]);
    }
    BARRIER();
  }
  finish_plane(filter->sums, rows, columns, results);
}

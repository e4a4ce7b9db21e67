// dense.cl for a CPU. Each plane of the window is a list of its weights that are not zero, with their offsets. A pass
// over a row of running sums adds a batch of those, whose pointers and weights stay in registers.

#include "filter/weights.cl"

#define PLANES 1
#define SCRATCH_PER_FILTER 0
#define SCRATCH_SIZE SPAN
#define BATCH_SIZE CEIL_DIV(WINDOW_Y* WINDOW_X, CEIL_DIV(WINDOW_Y* WINDOW_X, 9))
#define LIST_SIZE (WINDOW_Y * WINDOW_X + BATCH_SIZE)

typedef struct {
  tile_value_t sums[WINDOW_Z][ROWS][SPAN];  // sums[z] has seen z + 1 planes
  tile_value_t weights[WINDOW_Z][LIST_SIZE];
  int offsets[WINDOW_Z][LIST_SIZE];
  int counts[WINDOW_Z];
} filter_t;

// The scratch memory is a row of zeros, which fills the last batch.
INLINE void start_filter(filter_t* filter, int index, const arguments_t* arguments, local tile_value_t* scratch,
                         index_t channel) {
  global const tile_value_t* const weights = get_weights(arguments, index, channel);
  EACH_OUTPUT scratch[o] = 0;
  ROLLED for (int z = 0; z < WINDOW_Z; ++z) {
    if (z + 1 < WINDOW_Z) EACH_ROW EACH_OUTPUT filter->sums[z][row][o] = 0;
    int count = 0;
    ROLLED for (int tap = 0; tap < WINDOW_Y * WINDOW_X; ++tap) {
      filter->offsets[z][count] = tap / WINDOW_X * PITCH + tap % WINDOW_X;
      filter->weights[z][count] = WEIGHT(weights, arguments, z, tap / WINDOW_X, tap % WINDOW_X);
      count += filter->weights[z][count] != 0;
    }
    filter->counts[z] = count;
  }
}

INLINE void add_batch(const filter_t* filter, int z, int first, local const tile_value_t* corner,
                      local const tile_value_t* zeros, int columns, bool has_sums, const tile_value_t* from,
                      tile_value_t* to) {
  local const tile_value_t* starts[BATCH_SIZE];
  tile_value_t weights[BATCH_SIZE];
  UNROLL for (int i = 0; i < BATCH_SIZE; ++i) {
    const bool is_tap = first + i < filter->counts[z];
    starts[i] = is_tap ? corner + filter->offsets[z][first + i] : zeros;
    weights[i] = is_tap ? filter->weights[z][first + i] : 0;
  }
  INDEPENDENT for (index_t o = 0; o < columns; ++o) {
    tile_value_t sum = TYPED(multiply, tile_value_t)(starts[0][o], weights[0]);
    UNROLL for (int i = 1; i < BATCH_SIZE; ++i) sum = add_weighted(sum, starts[i][o], weights[i]);
    to[o] = has_sums ? combine(from[o], sum) : sum;
  }
}

INLINE void filter_plane(filter_t* filter, const arguments_t* arguments, local const tile_value_t* planes, int slot,
                         local tile_value_t* scratch, int rows, int columns, tile_value_t results[ROWS * SPAN]) {
  ROLLED for (int row = 0; row < rows; ++row) {
    ROLLED for (int z = WINDOW_Z - 1; z >= 0; --z) {
      tile_value_t* const sums = z == WINDOW_Z - 1 ? results + row * SPAN : filter->sums[z][row];
      if (z == 0) add_batch(filter, z, 0, planes + row * PITCH, scratch, columns, false, sums, sums);
      ROLLED for (int first = z == 0 ? BATCH_SIZE : 0; first < max(filter->counts[z], 1); first += BATCH_SIZE)
          add_batch(filter, z, first, planes + row * PITCH, scratch, columns, true,
                    first == 0 ? filter->sums[z - 1][row] : sums, sums);
    }
  }
}

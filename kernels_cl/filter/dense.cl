// A filter with a weight for each position in its window.
//
// WEIGHTS_IN says where the weights are kept. Those of a channel axis along x differ between work-items, so they
// cannot be in local memory. BLOCK_SUMS adds up each block of columns by itself, which bounds the rounding of a long
// sum.
//
// A zero weight must not spread NaN or infinity. SKIPS_ZEROS tests each weight, which costs up to a quarter more time.
// So where one launch has the whole window, a work-item instead computes again those of its results that are NaN, at
// its end: REPAIRS_NAN.
// Macros: UNROLLED.

#define IDENTITY 0
#include "filter/running_sums.cl"

#define REGISTERS 0
#define LOCAL_MEMORY 1
#define GLOBAL_MEMORY 2

#include "filter/weights.cl"

#define PLANES (ITERATES_OVER_Z || HAS_INPUT_PER_FILTER ? 2 : 1)
#define WEIGHT_PITCH ROUND_TO_VECTORS(WINDOW_X)
#define SCRATCH_PER_FILTER (WEIGHTS_IN == LOCAL_MEMORY ? WINDOW_Z * WINDOW_Y * WEIGHT_PITCH : 0)
#define SCRATCH_SIZE (WEIGHTS_IN == LOCAL_MEMORY ? FILTER_COUNT * SCRATCH_PER_FILTER : 1)

// A wide window goes by in blocks of this many columns, so that a work-item's elements fit its registers.
#define BLOCK (WINDOW_X <= 12 ? WINDOW_X : 8)

#if UNROLLED
#define UNROLL_WINDOW UNROLL
#else
#define UNROLL_WINDOW ROLLED
#endif

typedef struct {
  running_sums_t sums;
#if WEIGHTS_IN == REGISTERS
  tile_value_t weights[WINDOW_Z][WINDOW_Y][WINDOW_X];
#elif WEIGHTS_IN == GLOBAL_MEMORY
  global const tile_value_t* weights;
#endif
} filter_t;

INLINE void start_filter(filter_t* filter, int index, const arguments_t* arguments, local tile_value_t* scratch,
                         index_t channel) {
  clear_sums(filter->sums);
  global const tile_value_t* const weights = get_weights(arguments, index, channel);
#if WEIGHTS_IN == REGISTERS
  UNROLL for (int z = 0; z < WINDOW_Z; ++z) {
    UNROLL for (int y = 0; y < WINDOW_Y; ++y) {
      UNROLL for (int x = 0; x < WINDOW_X; ++x) filter->weights[z][y][x] = WEIGHT(weights, arguments, z, y, x);
    }
  }
#elif WEIGHTS_IN == LOCAL_MEMORY
  for (int i = get_local_id(0); i < SCRATCH_PER_FILTER; i += GROUP_SIZE) {
    const int x = min(i % WEIGHT_PITCH, WINDOW_X - 1), y = i / WEIGHT_PITCH % WINDOW_Y, z = i / WEIGHT_PITCH / WINDOW_Y;
    scratch[i] = WEIGHT(weights, arguments, z, y, x);
  }
#else
  filter->weights = weights;
#endif
}

// The window's row `y`, from column `first` on.
INLINE void add_block(filter_t* filter, const arguments_t* arguments, local const tile_value_t* elements,
                      local const tile_value_t* scratch, int y, int first, int columns) {
  tile_value_t lines[ROWS][ROUND_TO_VECTORS(SKEW + SPAN + BLOCK - 1)];
  EACH_ROW READ_LOCAL(elements + (row + y) * PITCH + first, SKEW + SPAN + columns - 1, lines[row]);
  UNROLL_LANES for (int z = 0; z < WINDOW_Z; ++z) {
    tile_value_t weights[ROUND_TO_VECTORS(BLOCK)];
#if WEIGHTS_IN == LOCAL_MEMORY
    READ_LOCAL(scratch + (z * WINDOW_Y + y) * WEIGHT_PITCH + first, columns, weights);
#elif WEIGHTS_IN == REGISTERS
    UNROLL for (int x = 0; x < columns; ++x) weights[x] = filter->weights[z][y][first + x];
#else
    UNROLL for (int x = 0; x < columns; ++x) weights[x] = WEIGHT(filter->weights, arguments, z, y, first + x);
#endif
    EACH_ROW {
      tile_value_t block_sums[BLOCK_SUMS ? SPAN : 1];
      tile_value_t* const sums = BLOCK_SUMS ? block_sums : filter->sums[z][row];
      if (BLOCK_SUMS) EACH_OUTPUT sums[o] = 0;
      UNROLL for (int x = 0; x < columns; ++x) {
        if (!SKIPS_ZEROS || weights[x] != 0)
          EACH_OUTPUT sums[o] = add_weighted(sums[o], lines[row][SKEW + o + x], weights[x]);
      }
      if (BLOCK_SUMS) EACH_OUTPUT filter->sums[z][row][o] += sums[o];
    }
  }
}

INLINE void filter_plane(filter_t* filter, const arguments_t* arguments, local const tile_value_t* planes, int slot,
                         local tile_value_t* scratch, int rows, int columns, tile_value_t results[ROWS * SPAN]) {
  local const tile_value_t* const elements = planes + slot * PLANE + ITEM_Y * ROWS * PITCH + ITEM_X * SPAN;
  UNROLL_WINDOW for (int y = 0; y < WINDOW_Y; ++y) {
    UNROLL_WINDOW for (int first = 0; first + BLOCK <= WINDOW_X; first += BLOCK) {
      add_block(filter, arguments, elements, scratch, y, first, BLOCK);
    }
    if (WINDOW_X % BLOCK != 0)
      add_block(filter, arguments, elements, scratch, y, WINDOW_X - WINDOW_X % BLOCK, WINDOW_X % BLOCK);
  }
  finish_plane(filter->sums, rows, columns, results);
}

#if REPAIRS_NAN

// Whether any of a work-item's windows holds a NaN or an infinity. Either makes each result of its windows non-finite,
// so it is enough to test results whose windows cover the others. A CPU tests whole rows, as vectors.
INLINE bool has_non_finite(const tile_value_t results[ROWS * SPAN]) {
  bool found = false;
  EACH_ROW if (row % WINDOW_Y == 0 || row == ROWS - 1) {
    EACH_OUTPUT if (!HAS_VECTOR_LOADS || o % WINDOW_X == 0 || o == SPAN - 1) found |=
        !(fabs(results[row * SPAN + o]) < INFINITY);
  }
  return found;
}

// One loop, since a compiler keeps what it hoists out of nested ones in registers.
#define EACH_TAP(i) ROLLED for (int i = 0; i < WINDOW_Z * WINDOW_Y * WINDOW_X; ++i)
#define TAP_Z(i) (i / (WINDOW_Y * WINDOW_X))
#define TAP_Y(i) (i / WINDOW_X % WINDOW_Y)
#define TAP_X(i) (i % WINDOW_X)

// `first` has the coordinates of the work-item's first output.
INLINE void repair_nan(epilogue_t* epilogue, const window_t* window, input_value_t outside, const index_t* first,
                       index_t output_count) {
  const arguments_t* const arguments = epilogue->arguments;
  const space_t* const space = epilogue->space;
  global const tile_value_t* const weights = get_weights(arguments, 0, get_flat_position(space, first));
  bool has_zero = false;
  EACH_TAP(tap) has_zero |= WEIGHT(weights, arguments, TAP_Z(tap), TAP_Y(tap), TAP_X(tap)) == 0;
  ROLLED for (index_t i = 0; has_zero && i < output_count; ++i) {
    index_t at[RANK];
    UNROLL for (int axis = 0; axis < RANK; ++axis) at[axis] = first[axis];
    at[Z] += i / (ROWS * SPAN);
    at[Y] += i / SPAN % ROWS;
    at[X] += i % SPAN;
    if (at[Y] >= space->axes[Y].extent || at[X] >= space->axes[X].extent) continue;
    const position_t position = locate_output(epilogue, at, RANK);
    if (!isnan(arguments->output_array_0[position.offset])) continue;
    tile_value_t sum = 0, error = 0;
    EACH_TAP(tap) {
      const int z = TAP_Z(tap), y = TAP_Y(tap), x = TAP_X(tap);
      const tile_value_t weight = WEIGHT(weights, arguments, z, y, x);
      if (weight != 0)
        sum = TYPED(add_compensated, tile_value_t)(sum, load_tap(arguments, window, outside, at, z, y, x) * weight,
                                                   &error);
    }
    store(epilogue, position, sum);
  }
}

#endif

// A filter over a box that is one reduction along each axis. On a GPU: x in registers, y through local memory, z in a
// ring of registers. With SHARE_ROWS the group reduces each row along x once; without, each work-item reduces the rows
// it needs, which repeats some work and saves a barrier. A SUM's weights along each axis are symmetric, times SIGN_z,
// SIGN_y or SIGN_x.

#include "filter/tile.cl"

#if OPERATION == OPERATION_SUM
// The parameter `weights` has each axis's, from the end of the window to its middle. As arguments they cost a GPU
// neither loads nor registers.
#define FIRST_WEIGHT_z 0
#define FIRST_WEIGHT_y (WINDOW_Z / 2 + 1)
#define FIRST_WEIGHT_x (FIRST_WEIGHT_y + WINDOW_Y / 2 + 1)
#define WEIGHT(axis, i) arguments->weights.n[FIRST_WEIGHT_##axis + (i)]
#define WEIGHTED(element, axis, i, window) \
  ((element) * (2 * (i) < (window) ? WEIGHT(axis, i) : SIGN_##axis * WEIGHT(axis, (window)-1 - (i))))
// A plain sum, so that it and the product become one instruction.
#define ADD_WEIGHTED(sum, term) ((sum) + (term))
#else
#define ADD_WEIGHTED combine
#define WEIGHTED(element, axis, i, window) (element)
#endif

// The barrier of SHARE_ROWS lets the next plane replace this one, unless tiled.cl reads it again.
#define PLANES ((SHARE_ROWS && !FLAT_TOLERANCE) || !(ITERATES_OVER_Z || HAS_INPUT_PER_FILTER) ? 1 : 2)
#define SCRATCH_PER_FILTER 0
#define SCRATCH_SIZE (SHARE_ROWS ? PLANE_ROWS * TILE_X : 1)

#if OPERATION == OPERATION_SUM

#define DEFINE_WINDOWS(name, axis, count, window, space)                                                       \
  INLINE void name(const arguments_t* arguments, space const tile_value_t* in, int in_step, tile_value_t* out, \
                   int out_step) {                                                                             \
    UNROLL for (int o = 0; o < count; ++o) {                                                                   \
      tile_value_t sum = WEIGHTED(in[o * in_step], axis, 0, window);                                           \
      UNROLL for (int i = 1; i < window; ++i) sum += WEIGHTED(in[(o + i) * in_step], axis, i, window);         \
      out[o * out_step] = sum;                                                                                 \
    }                                                                                                          \
  }

#else

// Defines the reduction of `count` neighbouring windows. They share a core, which is reduced once. Nothing is ever
// taken back out of a reduction, so a NaN or a huge value touches only the windows that hold it.
#define DEFINE_WINDOWS(name, axis, count, window, space)                                                       \
  INLINE void name(const arguments_t* arguments, space const tile_value_t* in, int in_step, tile_value_t* out, \
                   int out_step) {                                                                             \
    UNROLL for (int first = 0; first < count; first += window) {                                               \
      const int last = min(first + window, count) - 1;                                                         \
      tile_value_t partial = in[last * in_step];                                                               \
      UNROLL for (int i = 1; i < window; ++i) {                                                                \
        if (last + i < first + window) partial = combine(partial, in[(last + i) * in_step]);                   \
      }                                                                                                        \
      UNROLL for (int i = count - 1; i >= 0; --i) {                                                            \
        if (i < first || i > last) continue;                                                                   \
        if (i < last) partial = combine(partial, in[i * in_step]);                                             \
        out[i * out_step] = partial;                                                                           \
      }                                                                                                        \
      UNROLL for (int i = 1; i < count; ++i) {                                                                 \
        if (i <= first || i > last) continue;                                                                  \
        const tile_value_t next = in[(i + window - 1) * in_step];                                              \
        partial = i == first + 1 ? next : combine(partial, next);                                              \
        out[i * out_step] = combine(out[i * out_step], partial);                                               \
      }                                                                                                        \
    }                                                                                                          \
  }

#endif

#if HAS_VECTOR_LOADS

typedef struct {
  tile_value_t ring[WINDOW_Z][ROWS][SPAN];
} filter_t;

INLINE void start_filter(filter_t* filter, int index, const arguments_t* arguments, local tile_value_t* scratch,
                         index_t channel) {
  UNROLL for (int k = 1; k < WINDOW_Z; ++k) EACH_ROW EACH_OUTPUT filter->ring[k][row][o] = 0;
}

// Takes the result of a plane, and returns that of the window which ends there.
INLINE tile_value_t reduce_along_z(filter_t* filter, const arguments_t* arguments, int row, int o,
                                   tile_value_t newest) {
  tile_value_t result;
  UNROLL for (int k = 0; k < WINDOW_Z; ++k) {
    const tile_value_t partial = k + 1 < WINDOW_Z
                                     ? ADD_WEIGHTED(filter->ring[k + 1][row][o], WEIGHTED(newest, z, k, WINDOW_Z))
                                     : WEIGHTED(newest, z, k, WINDOW_Z);
    if (k == 0) result = partial;
    if (k > 0) filter->ring[k][row][o] = partial;
  }
  return result;
}

DEFINE_WINDOWS(reduce_windows_along_x, x, SPAN, WINDOW_X, private)
DEFINE_WINDOWS(reduce_windows_along_y, y, ROWS, WINDOW_Y, private)

INLINE void reduce_along_x(const arguments_t* arguments, local const tile_value_t* from, tile_value_t* out) {
  tile_value_t elements[ROUND_TO_VECTORS(SKEW + SPAN + WINDOW_X - 1)];
  READ_LOCAL(from, SKEW + SPAN + WINDOW_X - 1, elements);
  reduce_windows_along_x(arguments, elements + SKEW, 1, out, 1);
}

INLINE void filter_plane(filter_t* filter, const arguments_t* arguments, local const tile_value_t* planes, int slot,
                         local tile_value_t* scratch, int rows, int columns, tile_value_t results[ROWS * SPAN]) {
  local const tile_value_t* const plane = planes + slot * PLANE + ITEM_X * SPAN;
  tile_value_t lines[(ROWS + WINDOW_Y - 1) * SPAN];
#if SHARE_ROWS
  UNROLL_LANES for (int first = 0; first < PLANE_ROWS; first += GROUP_SIZE_Y) {
    const int row = first + ITEM_Y;
    if (row >= PLANE_ROWS) continue;
    reduce_along_x(arguments, plane + row * PITCH, lines);
    WRITE_LOCAL(lines, SPAN, scratch + row * TILE_X + ITEM_X * SPAN);
  }
  BARRIER();
#endif
  UNROLL_LANES for (int line = 0; line < ROWS + WINDOW_Y - 1; ++line) {
    const int row = ITEM_Y * ROWS + line;
    if (SHARE_ROWS)
      READ_LOCAL(scratch + row * TILE_X + ITEM_X * SPAN, SPAN, lines + line * SPAN);
    else
      reduce_along_x(arguments, plane + row * PITCH, lines + line * SPAN);
  }
  EACH_OUTPUT reduce_windows_along_y(arguments, lines + o, SPAN, results + o, SPAN);

  EACH_ROW EACH_OUTPUT results[row * SPAN + o] = reduce_along_z(filter, arguments, row, o, results[row * SPAN + o]);
}

#else

// A CPU's vectors lie along x. So a few rows share their loads along y, and then each output reduces its own window.
#define BAND (ROWS < 4 ? ROWS : 4)
DEFINE_WINDOWS(reduce_windows_along_y, y, BAND, WINDOW_Y, local)
DEFINE_WINDOWS(reduce_windows_along_x, x, 1, WINDOW_X, private)

// The ring has each plane's own results. Its padding keeps them in different sets of the cache.
typedef struct {
  tile_value_t ring[WINDOW_Z > 1 ? ROWS : 1][WINDOW_Z][SPAN + 64 / sizeof(tile_value_t)] __attribute__((aligned(64)));
  int plane_count;
} filter_t;

INLINE void start_filter(filter_t* filter, int index, const arguments_t* arguments, local tile_value_t* scratch,
                         index_t channel) {
  filter->plane_count = 0;
}

INLINE void reduce_ring(const filter_t* filter, const arguments_t* arguments, int row, int columns,
                        tile_value_t* results) {
  const tile_value_t* planes[WINDOW_Z];
  UNROLL for (int k = 0; k < WINDOW_Z; ++k) planes[k] =
      filter->ring[row][(uint)(filter->plane_count + 1 + k) % WINDOW_Z];
  INDEPENDENT for (index_t o = 0; o < columns; ++o) {
    tile_value_t result = WEIGHTED(planes[0][o], z, 0, WINDOW_Z);
    UNROLL for (int k = 1; k < WINDOW_Z; ++k) result = ADD_WEIGHTED(result, WEIGHTED(planes[k][o], z, k, WINDOW_Z));
    results[o] = result;
  }
}

INLINE void filter_plane(filter_t* filter, const arguments_t* arguments, local const tile_value_t* planes, int slot,
                         local tile_value_t* scratch, int rows, int columns, tile_value_t results[ROWS * SPAN]) {
  ROLLED for (int first = 0; first < rows; first += BAND) {
    local const tile_value_t* const corner = planes + slot * PLANE + (ITEM_Y * ROWS + first) * PITCH + ITEM_X * SPAN;
    tile_value_t lines[BAND * PITCH] __attribute__((aligned(64)));
    INDEPENDENT for (index_t x = 0; x < columns + WINDOW_X - 1; ++x) {
      tile_value_t column[BAND];
      reduce_windows_along_y(arguments, corner + x, PITCH, column, 1);
      UNROLL for (int row = 0; row < BAND; ++row) lines[row * PITCH + x] = column[row];
    }
    ROLLED for (int row = first; row < first + BAND; ++row) {
      tile_value_t* const values =
          WINDOW_Z > 1 ? filter->ring[row][(uint)filter->plane_count % WINDOW_Z] : results + row * SPAN;
      INDEPENDENT for (index_t o = 0; o < columns; ++o)
          reduce_windows_along_x(arguments, lines + (row - first) * PITCH + o, 1, values + o, 1);
      if (WINDOW_Z > 1 && filter->plane_count >= WINDOW_Z - 1)
        reduce_ring(filter, arguments, row, columns, results + row * SPAN);
    }
  }
  ++filter->plane_count;
}

#endif

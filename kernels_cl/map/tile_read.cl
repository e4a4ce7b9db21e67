// Copies a tile of an expression's transposed operands to local memory, in their own order.
//
// The tile is a set of runs that step evenly through memory, and may span several short axes. The host generates:
//
//   get_tile_extent(axis), get_local_stride(axis)    the tile, and its layout in LOCAL_BUFFER_SIZE elements
//   READ_RUNS, READ_RUNS_AXES(USE)                   how many runs are read, and the axes that count them
//   READ_RUN, READ_LAST                              a run's length, and its outermost axis, which may be cut short
//   READ_INNER, READ_INNER_AXES(USE)                 its elements for each step along that axis, and their axes
//   SKEW                                             a vector is left free every 2^SKEW elements, against bank
//   conflicts
//
// Runs are read in aligned vectors, up to READ_UNROLL_FACTOR at a time, with whatever lies beside their ends. With
// READ_MISALIGNED they start anywhere, and keep their misalignment in the tile. With BOUNDED, nothing may be read
// beyond the operands' first and last elements. The space's positions are the operands' strides.
//
// With COMPUTES the tile holds the expression's values instead, and a run has one axis and one lane.

#include "common/input.cl"
#include "common/space.cl"
#include <tile>

#define EACH_AXIS UNROLL for (int axis = 0; axis < RANK; ++axis)

#if COMPUTES
#define EACH_STAGED(USE) USE(input_value_t, value, EACH)
#define fetch_staged(arguments, at, raw) (raw)->value[0] = input_load(arguments, at)
#define fetch_first_staged fetch_staged
typedef struct {
  input_value_t value[1];
} staged;
#else
#define EACH_STAGED INPUT_EACH_FETCHED
#define fetch_staged input_fetch
#define fetch_first_staged input_fetch_first
typedef input_fetched_t staged;
#endif

#define DECLARE_LOCAL_BUFFER(T, name, FORM) T name[LOCAL_BUFFER_SIZE] __attribute__((aligned(16)));
typedef struct {
  EACH_STAGED(DECLARE_LOCAL_BUFFER)
} local_buffer_t;

typedef struct {
  index_t corner[RANK];
  uint valid_extent[RANK];  // how much of the tile is inside the array
  index_t first_index;
} tile_t;

// The positions that the operands lie between.
typedef struct {
  index_t begin, end;
} bounds_t;

// A position in the tile.
typedef struct {
  uint along[RANK];
} tile_position_t;

// Given a plain mask in a loop, a compiler may use integers of a few bits, which Oclgrind gets wrong.
INLINE uint get_remainder(uint value, uint n) { return (n & (n - 1)) == 0 ? bitselect(0u, value, n - 1) : value % n; }

// Sets some coordinates from `n`, which has `left` values. The last is not wrapped, so that it stays linear in `n`.
#define TAKE_DIGIT(axis)                                                         \
  left /= get_tile_extent(axis);                                                 \
  position.along[axis] = left > 1 ? get_remainder(n, get_tile_extent(axis)) : n; \
  n /= get_tile_extent(axis);

#define DEFINE_RUNS(name, RUNS, AXES)   \
  INLINE tile_position_t name(uint n) { \
    tile_position_t position;           \
    EACH_AXIS position.along[axis] = 0; \
    uint left = RUNS;                   \
    AXES(TAKE_DIGIT)                    \
    return position;                    \
  }
DEFINE_RUNS(read_run, READ_RUNS, READ_RUNS_AXES)

INLINE bool is_inside(const tile_t* tile, tile_position_t position) {
  bool inside = true;
  EACH_AXIS inside &= get_tile_extent(axis) == 1 || position.along[axis] < tile->valid_extent[axis];
  return inside;
}

// A run is contiguous, so its elements are found by going on along its innermost axis, `beyond` the position.
INLINE void locate(const tile_t* tile, tile_position_t position, index_t beyond, index_t* at) {
  EACH_AXIS at[axis] = tile->corner[axis] + position.along[axis] + (axis == VECTOR_AXIS ? beyond : 0);
}

INLINE index_t get_local_index(const tile_t* tile, tile_position_t position) {
  index_t local_index = tile->first_index;
  EACH_AXIS local_index += (index_t)position.along[axis] * get_local_stride(axis);
  return local_index;
}

INLINE index_t skew_index(index_t local_index) {
  return local_index + (SKEW ? (local_index >> SKEW) * VECTOR_WIDTH : 0);
}

INLINE index_t read_length(const tile_t* tile, tile_position_t run) {
  return is_inside(tile, run) ? READ_INNER * tile->valid_extent[READ_LAST] : 0;
}

INLINE void read_element(const arguments_t* arguments, const tile_t* tile, tile_position_t run, index_t i,
                         local local_buffer_t* local_buffer) {
  index_t at[RANK];
  locate(tile, run, i, at);
  staged raw;
  fetch_first_staged(arguments, at, &raw);
#define STORE_STAGED_ELEMENT(T, name, FORM) \
  local_buffer->name[skew_index(get_local_index(tile, run) + i)] = LANE_##FORM(T, raw.name, 0);
  EACH_STAGED(STORE_STAGED_ELEMENT)
}

INLINE input_value_t compute_value(const arguments_t* arguments, const tile_t* tile, tile_position_t position,
                                   index_t local_index, local const local_buffer_t* local_buffer) {
#if COMPUTES
  return local_buffer->value[skew_index(local_index)];
#else
  index_t at[RANK];
  locate(tile, position, 0, at);
  input_fetched_t raw;
#define LOAD_STAGED_ELEMENT(T, name, FORM) SET_##FORM(T, raw.name, local_buffer->name[skew_index(local_index)]);
  INPUT_EACH_FETCHED(LOAD_STAGED_ELEMENT)
  return input_get_lane(arguments, at, &raw, 0);
#endif
}

#if HAS_VECTOR_LOADS

// The group goes through rows of `width` vectors in several iterations. Where it can take whole rows, each
// keeps its column, and the compiler finds most addresses by one addition.
#define ACTIVE_ITEMS(width) ((width) <= GROUP_SIZE / 4 ? GROUP_SIZE / (width) * (width) : GROUP_SIZE)
#define ITERATIONS(rows, width) CEIL_DIV((rows) * (width), ACTIVE_ITEMS(width))

INLINE uint get_row(uint iteration, uint width) {
  const uint item = get_local_id(0);
  return ACTIVE_ITEMS(width) % width == 0 ? item / width + iteration * (ACTIVE_ITEMS(width) / width)
                                          : (item + iteration * GROUP_SIZE) / width;
}

INLINE uint get_column(uint iteration, uint width) {
  return get_remainder(get_local_id(0) + (ACTIVE_ITEMS(width) % width == 0 ? 0 : iteration * GROUP_SIZE), width);
}

#define RUN_VECTORS CEIL_DIV(READ_RUN + (READ_MISALIGNED ? VECTOR_WIDTH - 1 : 0), VECTOR_WIDTH)
#define READ_ITERATIONS ITERATIONS(READ_RUNS, RUN_VECTORS)
#define READ_BATCH CEIL_DIV(READ_ITERATIONS, CEIL_DIV(READ_ITERATIONS, READ_UNROLL_FACTOR))

typedef struct {
  tile_position_t run;
  index_t i;  // where it starts in the run, or before it
  index_t at[RANK];
  bool needed;
  bool whole;  // it is within the bounds
} vector_t;

INLINE vector_t find_vector(const space_t* space, bounds_t bounds, const tile_t* tile, uint iteration) {
  vector_t vector;
  const uint row = READ_RUNS > 1 ? get_row(iteration, RUN_VECTORS) : 0;
  const uint column = READ_RUNS > 1 ? get_column(iteration, RUN_VECTORS)
                                    : (uint)get_local_id(0) + iteration * ACTIVE_ITEMS(RUN_VECTORS);
  vector.run = read_run(row);
  vector.i = (index_t)column * VECTOR_WIDTH -
             (READ_MISALIGNED ? get_remainder(get_local_index(tile, vector.run), VECTOR_WIDTH) : 0);
  locate(tile, vector.run, vector.i, vector.at);
  vector.needed = is_inside(tile, vector.run) && vector.i < (index_t)(READ_INNER * tile->valid_extent[READ_LAST]);
  const index_t position = get_flat_position(space, vector.at);
  vector.whole = !BOUNDED || (position >= bounds.begin && position + VECTOR_WIDTH <= bounds.end);
  return vector;
}

#define STORE_STAGED_VECTOR(T, name, FORM)                                                                \
  {                                                                                                       \
    T values[VECTOR_WIDTH];                                                                               \
    EACH_LANE values[lane] = LANE_##FORM(T, raw[d].name, lane);                                           \
    WRITE_ALIGNED(T, VECTOR_WIDTH, local,                                                                 \
                  local_buffer->name + skew_index(get_local_index(tile, vector.run) + vector.i), values); \
  }

INLINE void read_tile(const arguments_t* arguments, const space_t* space, bounds_t bounds, tile_t* tile,
                      local local_buffer_t* local_buffer) {
  tile->first_index =
      READ_MISALIGNED ? get_remainder(-input_get_misalignment(arguments, tile->corner), VECTOR_WIDTH) : 0;
  if (get_local_id(0) >= ACTIVE_ITEMS(RUN_VECTORS)) return;
  bool are_all_in_bounds = true;
  for (uint iteration = 0; iteration < READ_ITERATIONS; iteration += READ_BATCH) {
    staged raw[READ_BATCH];
    UNROLL for (int d = 0; d < READ_BATCH; ++d) {
      const vector_t vector = find_vector(space, bounds, tile, iteration + d);
      if (vector.needed && vector.whole) fetch_staged(arguments, vector.at, &raw[d]);
      are_all_in_bounds &= vector.whole || !vector.needed;
    }
    UNROLL for (int d = 0; d < READ_BATCH; ++d) {
      const vector_t vector = find_vector(space, bounds, tile, iteration + d);
      if (!vector.needed || !vector.whole) continue;
      EACH_STAGED(STORE_STAGED_VECTOR)
    }
  }
#pragma unroll 1
  for (uint iteration = 0; !are_all_in_bounds && iteration < READ_ITERATIONS; ++iteration) {
    const vector_t vector = find_vector(space, bounds, tile, iteration);
    const index_t end =
        vector.needed && !vector.whole ? min(vector.i + VECTOR_WIDTH, read_length(tile, vector.run)) : 0;
#pragma unroll 1
    for (index_t i = max(vector.i, (index_t)0); i < end; ++i)
      read_element(arguments, tile, vector.run, i, local_buffer);
  }
}

#else

// A CPU's compiler makes vectors of a run.
INLINE void read_tile(const arguments_t* arguments, const space_t* space, bounds_t bounds, tile_t* tile,
                      local local_buffer_t* local_buffer) {
  tile->first_index = 0;
  for (uint id = get_local_id(0); id < READ_RUNS; id += GROUP_SIZE) {
    const tile_position_t run = read_run(id);
    const index_t length = read_length(tile, run);
    for (index_t i = 0; i < length; ++i) read_element(arguments, tile, run, i, local_buffer);
  }
}

#endif

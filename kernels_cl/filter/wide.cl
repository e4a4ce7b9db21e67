// A box filter along one axis, x or y, whose cost hardly grows with the window.
//
// Each work-item makes a BLOCK of neighbouring outputs. Their windows are a suffix of the block where they start, the
// whole blocks after it, and a prefix of the elements where they end. The group shares the whole blocks' reductions
// through local memory. It is GROUP_SIZE_ALONG by GROUP_SIZE_BATCH work-items; when the filter runs along y, each has
// VECTOR_WIDTH columns.
//
// A group's outputs are a tile. A very long window spans many tiles, of which INNER_TILES lie inside all the group's
// windows. `stencil_tile_partials` reduces each tile, and the host filters those partial results into `inner_tiles`.

#include "filter/boundary.cl"
#include "filter/tile_value.cl"
#define OUTPUT_WIDTH VECTOR_WIDTH
#include "common/epilogue.cl"

#define WINDOW_AXIS (WINDOW_X > 1 ? X : Y)
#define BATCH_AXIS (WINDOW_X > 1 ? Y : X)
#define WINDOW_DISTANCE (WINDOW_X * WINDOW_Y - 1)
#define FAR_BLOCK (WINDOW_DISTANCE / BLOCK)
#define REMAINDER (WINDOW_DISTANCE % BLOCK)
#define EACH_ELEMENT UNROLL_LANES for (int i = 0; i < BLOCK; ++i)

typedef struct {
  tile_value_t lanes[VECTOR_WIDTH];
} vector_t;

INLINE vector_t combine_vectors(vector_t a, vector_t b) {
  EACH_LANE a.lanes[lane] = combine(a.lanes[lane], b.lanes[lane]);
  return a;
}

INLINE void read_block(const arguments_t* arguments, const window_t* window, input_value_t outside,
                       const index_t* own_coordinates, index_t skipped, vector_t* block) {
  const index_t first = own_coordinates[WINDOW_AXIS] + skipped - window->left[WINDOW_AXIS - Z],
                extent = window->extent[WINDOW_AXIS - Z];
  index_t at[BLOCK][RANK];
  input_fetched_t raw[BLOCK];
  EACH_ELEMENT {
    UNROLL for (int axis = 0; axis < RANK; ++axis) at[i][axis] = own_coordinates[axis];
    at[i][WINDOW_AXIS] = first + i;
  }
  if (first < 0 || first + BLOCK > extent)
    EACH_ELEMENT at[i][WINDOW_AXIS] = get_source_index(window, WINDOW_AXIS, first + i);
  EACH_ELEMENT input_fetch(arguments, at[i], &raw[i]);
  EACH_ELEMENT EACH_LANE {
    const bool inside = !is_constant_at(window, WINDOW_AXIS, first + i);
    block[i].lanes[lane] = to_tile_value(inside ? input_get_lane(arguments, at[i], &raw[i], lane) : outside);
  }
}

INLINE void publish_block(const vector_t* block, local vector_t* whole, local vector_t* head) {
  vector_t partial = block[0];
  UNROLL_LANES for (int i = 1; i < BLOCK; ++i) {
    if (i == REMAINDER) *head = partial;
    partial = combine_vectors(partial, block[i]);
  }
  *whole = partial;
}

// A long sum has two levels, which bounds its rounding.
#define RUN_LENGTH (FAR_BLOCK > 32 ? 16 : 1)
#define STEP (WINDOW_AXIS == X ? 1 : GROUP_SIZE_BATCH)
#define ITEM_ALONG ((int)get_local_id(0) / STEP % GROUP_SIZE_ALONG)

// Sets the work-item's coordinates, which along the filter count tiles. A row's last vector moves back to stay whole;
// this returns where it would start.
INLINE index_t locate_tile(const space_t* space, index_t* own_coordinates) {
  const int id = get_local_id(0);
  unravel(space, get_group_id(0), 0, RANK, own_coordinates);
  const index_t start = (own_coordinates[BATCH_AXIS] * GROUP_SIZE_BATCH +
                         (WINDOW_AXIS == X ? id / GROUP_SIZE_ALONG : id % GROUP_SIZE_BATCH)) *
                        VECTOR_WIDTH;
  own_coordinates[BATCH_AXIS] = min(start, space->axes[BATCH_AXIS].extent - VECTOR_WIDTH);
  return start;
}

#if WRITES_PARTIALS

// The window is one tile.
KERNEL stencil_tile_partials(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  local vector_t block_results[GROUP_SIZE], prefix_results[GROUP_SIZE];
  const int id = get_local_id(0);
  index_t own_coordinates[RANK];
  const index_t start = locate_tile(&space, own_coordinates);
  const position_t position = locate_output(&epilogue, own_coordinates, RANK);
  own_coordinates[WINDOW_AXIS] = (own_coordinates[WINDOW_AXIS] * GROUP_SIZE_ALONG + ITEM_ALONG) * BLOCK;
  vector_t own[BLOCK];
  read_block(arguments, &window, outside, own_coordinates, 0, own);
  publish_block(own, block_results + id, prefix_results + id);
  for (int half_count = GROUP_SIZE_ALONG / 2; half_count > 0; half_count /= 2) {
    BARRIER();
    if (ITEM_ALONG < half_count)
      block_results[id] = combine_vectors(block_results[id], block_results[id + half_count * STEP]);
  }
  if (ITEM_ALONG == 0 && start < space.axes[BATCH_AXIS].extent) {
    EACH_LANE if (lane >= start - own_coordinates[BATCH_AXIS])
        store(&epilogue, advance(&epilogue, position, X, lane), from_tile_value(block_results[id].lanes[lane]));
  }
  finish_epilogue(&epilogue);
}

#else

KERNEL stencil_wide(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  local vector_t block_results[GROUP_SIZE], prefix_results[GROUP_SIZE];
  const int id = get_local_id(0), along = ITEM_ALONG;
  index_t own_coordinates[RANK];
  const index_t start = locate_tile(&space, own_coordinates);
  const index_t live_items =
      CEIL_DIV(space.axes[WINDOW_AXIS].extent, BLOCK) - own_coordinates[WINDOW_AXIS] * GROUP_SIZE_ALONG;
#if INNER_TILES
  inner_tiles += get_flat_position(&space, own_coordinates);
#endif
  own_coordinates[WINDOW_AXIS] = (own_coordinates[WINDOW_AXIS] * GROUP_SIZE_ALONG + along) * BLOCK;

  vector_t own[BLOCK], other[BLOCK];
  read_block(arguments, &window, outside, own_coordinates, 0, own);
  publish_block(own, block_results + id, prefix_results + id);
  vector_t partial = own[BLOCK - 1];
#pragma unroll 1
  for (int first = 0; first < GROUP_SIZE_ALONG + FAR_BLOCK;
       first += (first == 0 ? 1 + INNER_TILES : 1) * GROUP_SIZE_ALONG) {
    if (first > 0 && first + along < min(live_items, (index_t)GROUP_SIZE_ALONG) + FAR_BLOCK) {
      read_block(arguments, &window, outside, own_coordinates, (index_t)first * BLOCK, other);
      publish_block(other, block_results + id, prefix_results + id);
    }
    BARRIER();
    const int far = along + FAR_BLOCK - first;
    const int end = min(far, GROUP_SIZE_ALONG);
    for (int k = max(along + 1 - first, 0); k < end; k += RUN_LENGTH) {
      vector_t run = block_results[id + (k - along) * STEP];
      for (int i = 1; i < RUN_LENGTH && k + i < end; ++i)
        run = combine_vectors(run, block_results[id + (k + i - along) * STEP]);
      partial = combine_vectors(partial, run);
    }
    if (REMAINDER > 0 && is_inside(far, GROUP_SIZE_ALONG))
      partial = combine_vectors(partial, prefix_results[id + (far - along) * STEP]);
    BARRIER();
  }
  if (along < live_items) {
#if INNER_TILES
    EACH_LANE {
      const tile_value_t element = to_tile_value(inner_tiles[lane]);
      partial.lanes[lane] =
          combine(partial.lanes[lane],
                  OPERATION == OPERATION_MEAN ? element * (INNER_TILES * GROUP_SIZE_ALONG * BLOCK) : element);
    }
#endif
    own[BLOCK - 1] = partial;
    UNROLL_LANES for (int i = BLOCK - 2; i >= 0; --i) own[i] = combine_vectors(own[i], own[i + 1]);
    read_block(arguments, &window, outside, own_coordinates, WINDOW_DISTANCE, other);
    const position_t position = locate_output(&epilogue, own_coordinates, RANK);
    EACH_ELEMENT {
      partial = i == 0 ? other[0] : combine_vectors(partial, other[i]);
      if (own_coordinates[WINDOW_AXIS] + i >= space.axes[WINDOW_AXIS].extent || start >= space.axes[BATCH_AXIS].extent)
        continue;
      element_t values[VECTOR_WIDTH];
      EACH_LANE values[lane] =
          keep_flat(from_tile_value(combine(own[i].lanes[lane], partial.lanes[lane])), other[i].lanes[lane]);
      const position_t row = advance(&epilogue, position, WINDOW_AXIS, i);
#if OUTPUT_IS_ALIGNED
      store_vector(&epilogue, row, values);
#else
      EACH_LANE if (lane >= start - own_coordinates[BATCH_AXIS])
          store(&epilogue, advance(&epilogue, row, X, lane), values[lane]);
#endif
    }
  }
  finish_epilogue(&epilogue);
}

#endif

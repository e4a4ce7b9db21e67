// Writes the results of a transposed tile. The file that includes this first defines `compute_result`, which takes a
// position in the tile and its element. Parameters: space, bounds.
//
// A group reads a tile (tile_read.cl), and writes it in the output's order. The host generates WRITE_RUNS and the like
// as it does for reading, and get_grid_axis(axis), the axis of the space whose steps count the tiles along `axis`.
//
// A work-item makes vectors of OUTPUT_WIDTH, UNROLL_FACTOR at a time if that is not 0, and stores each at once. With
// OUT_MISALIGNED, runs start anywhere. Tiles may then overlap by a HALO of steps, so that they can meet at multiples of
// BOUNDARY_ALIGNMENT, where memory's sectors do.

#include "common/epilogue.cl"

#define OWN_RUN (WRITE_RUN - HALO * WRITE_INNER)

DEFINE_RUNS(write_run, WRITE_RUNS, WRITE_RUNS_AXES)

INLINE tile_position_t move_along_run(tile_position_t position, uint outer, uint n) {
  uint left = WRITE_INNER;
  WRITE_INNER_AXES(TAKE_DIGIT)
  position.along[WRITE_LAST] = outer;
  return position;
}

INLINE position_t get_run_start(const epilogue_t* epilogue, const tile_t* tile, tile_position_t run) {
  index_t at[RANK];
  locate(tile, run, 0, at);
  return locate_output(epilogue, at, RANK);
}

#if HAS_VECTOR_LOADS

#define OWN_VECTORS (OWN_RUN / OUTPUT_WIDTH)
#define WRITE_ITERATIONS ITERATIONS(WRITE_RUNS, OWN_VECTORS)
#define FULL_ITERATIONS (WRITE_RUNS * OWN_VECTORS / ACTIVE_ITEMS(OWN_VECTORS))

INLINE tile_position_t get_run_position(tile_position_t run, uint i) {
  return move_along_run(run, i / WRITE_INNER, get_remainder(i, WRITE_INNER));
}

// The element of a vector's lane, as one of few that the lanes share plus a constant.
INLINE index_t get_lane_index(const tile_t* tile, tile_position_t run, uint i, int lane) {
  const int step = lane % WRITE_INNER, laps = lane / WRITE_INNER * get_local_stride(WRITE_LAST);
  if (WRITE_INNER != get_tile_extent(RANK - 1)) return get_local_index(tile, get_run_position(run, i + step)) + laps;
  const index_t first = get_local_index(tile, get_run_position(run, i));
  const index_t wrapped = first + (int)(get_local_stride(WRITE_LAST) - WRITE_INNER * get_local_stride(RANK - 1));
  return (get_remainder(i, WRITE_INNER) < WRITE_INNER - step ? first : wrapped) +
         step * (int)get_local_stride(RANK - 1) + laps;
}

#define RESULT_IN(run, i, lane) \
  compute_result(arguments, tile, get_run_position(run, i + lane), get_lane_index(tile, run, i, lane), local_buffer)

// The elements of a run before its first vector.
INLINE uint get_head_length(index_t start) {
  return OUT_MISALIGNED ? get_remainder(-start, HALO ? BOUNDARY_ALIGNMENT : OUTPUT_WIDTH) : 0;
}

INLINE void write_vector(epilogue_t* epilogue, const arguments_t* arguments, const tile_t* tile,
                         local const local_buffer_t* local_buffer, uint iteration, bool checked) {
  const uint row = get_row(iteration, OWN_VECTORS);
  const tile_position_t run = write_run(row);
  const position_t start = get_run_start(epilogue, tile, run);
  const uint i = get_head_length(start.offset) + get_column(iteration, OWN_VECTORS) * OUTPUT_WIDTH;
  if (checked &&
      (row >= WRITE_RUNS || !is_inside(tile, run) || i + OUTPUT_WIDTH > WRITE_INNER * tile->valid_extent[WRITE_LAST]))
    return;
  if (!checked && OUT_MISALIGNED && !HALO && i + OUTPUT_WIDTH > WRITE_RUN) return;
  result_t results[OUTPUT_WIDTH];
  EACH_OUTPUT_LANE results[lane] = RESULT_IN(run, i, lane);
  store_vector(epilogue, advance(epilogue, start, RANK - 1, i), results);
}

// What the vectors leave, at both ends of each run.
INLINE void write_ends(epilogue_t* epilogue, const arguments_t* arguments, const tile_t* tile,
                       local const local_buffer_t* local_buffer, bool has_head) {
  const uint length = WRITE_INNER * tile->valid_extent[WRITE_LAST];
#pragma unroll 1
  for (uint id = get_local_id(0); id < WRITE_RUNS * OUTPUT_WIDTH; id += GROUP_SIZE) {
    const tile_position_t run = write_run(id / OUTPUT_WIDTH);
    if (!is_inside(tile, run)) continue;
    const position_t start = get_run_start(epilogue, tile, run);
    const uint head = min(get_head_length(start.offset), length), end = min(head + OWN_RUN, length),
               vector_count = (end - head) & -OUTPUT_WIDTH;
#pragma unroll 1
    for (uint k = get_remainder(id, OUTPUT_WIDTH) + (has_head ? 0 : head); k < end - vector_count; k += OUTPUT_WIDTH) {
      const uint i = k < head ? k : k + vector_count;
      store(epilogue, advance(epilogue, start, RANK - 1, i), RESULT_IN(run, i, 0));
    }
  }
}

INLINE void write_tile(epilogue_t* epilogue, const arguments_t* arguments, const tile_t* tile,
                       local const local_buffer_t* local_buffer) {
  if (get_local_id(0) < ACTIVE_ITEMS(OWN_VECTORS)) {
    bool whole = true;
    EACH_AXIS whole &= tile->valid_extent[axis] == get_tile_extent(axis);
    uint iteration = 0;
#pragma unroll 1
    for (; UNROLL_FACTOR > 0 && whole && iteration + UNROLL_FACTOR <= FULL_ITERATIONS; iteration += UNROLL_FACTOR) {
      UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d)
          write_vector(epilogue, arguments, tile, local_buffer, iteration + d, false);
    }
#pragma unroll 1
    for (; iteration < WRITE_ITERATIONS; ++iteration)
      write_vector(epilogue, arguments, tile, local_buffer, iteration, true);
  }
  const bool has_head = OUT_MISALIGNED && (HALO ? tile->corner[WRITE_LAST] == 0 : OUTPUT_WIDTH > 1);
  const bool has_tail =
      OWN_RUN % OUTPUT_WIDTH != 0 || (OUTPUT_WIDTH > 1 && tile->valid_extent[WRITE_LAST] < get_tile_extent(WRITE_LAST));
  if (has_head || has_tail) write_ends(epilogue, arguments, tile, local_buffer, has_head);
}

#else

// A CPU's compiler shuffles short axes into position.
INLINE void write_tile(epilogue_t* epilogue, const arguments_t* arguments, const tile_t* tile,
                       local const local_buffer_t* local_buffer) {
  for (uint id = get_local_id(0); id < WRITE_RUNS; id += GROUP_SIZE) {
    const tile_position_t run = write_run(id);
    if (!is_inside(tile, run)) continue;
    const position_t start = get_run_start(epilogue, tile, run);
    for (index_t outer = 0; outer < tile->valid_extent[WRITE_LAST]; ++outer) {
#if WRITE_INNER <= 8
      UNROLL
#endif
      for (index_t i = 0; i < WRITE_INNER; ++i) {
        const tile_position_t position = move_along_run(run, outer, i);
        const result_t result =
            compute_result(arguments, tile, position, get_local_index(tile, position), local_buffer);
        store(epilogue, advance(epilogue, start, RANK - 1, outer * WRITE_INNER + i), result);
      }
    }
  }
}

#endif

KERNEL transpose(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  local local_buffer_t local_buffer;
  index_t grid_index[RANK];
  unravel(&space, get_group_id(0), 0, RANK, grid_index);
  tile_t tile;
  EACH_AXIS {
    tile.corner[axis] = grid_index[get_grid_axis(axis)] * (get_tile_extent(axis) - (axis == WRITE_LAST ? HALO : 0));
    tile.valid_extent[axis] = min(space.axes[axis].extent - tile.corner[axis], (index_t)get_tile_extent(axis));
  }
  read_tile(arguments, &space, bounds, &tile, &local_buffer);
  // A tile that computes as it reads may have read the output.
  barrier(CLK_LOCAL_MEM_FENCE | (COMPUTES ? CLK_GLOBAL_MEM_FENCE : 0));
  write_tile(&epilogue, arguments, &tile, &local_buffer);
  finish_epilogue(&epilogue);
}

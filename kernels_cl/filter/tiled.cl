// Filters by tiles: it copies each plane of a tile to local memory, boundaries applied, and stores the results.
// See tile.cl for the geometry. The part <filter> supplies:
//
//   filter_t                      a work-item's state
//   PLANES, SCRATCH_SIZE          the planes to keep in local memory, and its scratch size there
//   SCRATCH_PER_FILTER            how much of that each of several filters keeps to itself
//   HOLDS_WINDOW                  if the planes hold all of a window, so that the first ones need no work
//   start_filter, filter_plane    the second gives the results whose windows end at the newest plane; it is told
//                                 how many rows and columns of them will be stored
//
// The planes come by prefetch.cl, or by plane.cl if PREFETCHED_PLANES is 0. A short loop over z fetches all its planes
// at once, and is unrolled, which drops the reductions that no output needs. ACCUMULATE combines the results with
// `earlier_parts`, those of other parts of the window.
//
// Several filters take turns on each plane. GET_FILTER_INPUT(value, f) is what one reads, and MAKE_RESULT(GET) builds
// a result from GET(f) of each.

#include "common/input.cl"
#define OUTPUT_WIDTH VECTOR_WIDTH
#define OUTPUT_CHAINS SPAN
#define OUTPUT_HAS_SHORT_CHAINS (!ITERATES_OVER_Z && ROWS * (HAS_VECTOR_LOADS ? SPAN : 1) <= 64)
#include "common/epilogue.cl"
#include "filter/boundary.cl"
#include <filter>
#include <filter_list>

#define TILE_ALIGNMENT (HAS_VECTOR_LOADS ? 16 : 64)
#ifndef HOLDS_WINDOW
#define HOLDS_WINDOW 0
#endif
#define EACH_FILTER UNROLL for (int f = 0; f < FILTER_COUNT; ++f)

#if PREFETCHED_PLANES
#include "filter/prefetch.cl"
#else
#define TILE_CONVERT(value, f) to_tile_value(GET_FILTER_INPUT(value, f))
#include "filter/plane.cl" tile
#endif

INLINE void finish_row(const tile_value_t* totals, local const tile_value_t* samples_in_tile, element_t* values) {
#if FLAT_TOLERANCE
  tile_value_t samples[SPAN];
  READ_LOCAL(samples_in_tile, SPAN, samples);
#endif
  EACH_OUTPUT values[o] = keep_flat(from_tile_value(totals[o]), samples[o]);
}

// `earlier` has the row's values for all filters but the last, ROWS * SPAN apart.
INLINE void store_row(epilogue_t* epilogue, position_t first, index_t count, const element_t* earlier,
                      tile_value_t* totals, local const tile_value_t* samples) {
#if ACCUMULATE
  EACH_OUTPUT if (o < count) totals[o] =
      combine(to_tile_value(epilogue->arguments->earlier_parts[advance(epilogue, first, X, o).offset]), totals[o]);
#endif
#if !HAS_VECTOR_LOADS
#define GET_FILTER_VALUE(f) (f < FILTER_COUNT - 1 ? earlier[f * ROWS * SPAN + o] : last)
  for (index_t o = 0, end = min(count, (index_t)SPAN); o < end; ++o) {
    const element_t last = keep_flat(from_tile_value(totals[o]), samples[o]);
    store_in_chain(epilogue, advance(epilogue, first, X, o), MAKE_RESULT(GET_FILTER_VALUE), o);
  }
#else
  element_t last[SPAN];
  finish_row(totals, samples, last);
#define GET_FILTER_VALUE(f) (f < FILTER_COUNT - 1 ? earlier[f * ROWS * SPAN + o] : last[o])
  if (OUTPUT_IS_ALIGNED && count >= SPAN) {
    result_t results[SPAN];
    EACH_OUTPUT results[o] = MAKE_RESULT(GET_FILTER_VALUE);
    UNROLL for (int o = 0; o < SPAN; o += VECTOR_WIDTH)
        store_vector(epilogue, advance(epilogue, first, X, o), results + o);
    return;
  }
  EACH_OUTPUT if (o < count) store(epilogue, advance(epilogue, first, X, o), MAKE_RESULT(GET_FILTER_VALUE));
#endif
}

KERNEL stencil(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  local tile_value_t planes[PLANES * PLANE] __attribute__((aligned(TILE_ALIGNMENT)));
  local tile_value_t scratch[SCRATCH_SIZE] __attribute__((aligned(TILE_ALIGNMENT)));

  index_t corner[RANK], own_coordinates[RANK];
  unravel(&space, get_group_id(0), 0, RANK, corner);
  corner[Z] *= window.run;
  corner[Y] *= TILE_Y;
  corner[X] *= TILE_X;
  const index_t first_z = corner[Z] - window.left[0];
#if PREFETCHED_PLANES
  route_t routes[LOADS];
  UNROLL for (int i = 0; i < LOADS; ++i) routes[i] = make_route(&window, corner, i);
  incoming_t next[PREFETCHED_PLANES];
  UNROLL for (int p = 0; p < PREFETCHED_PLANES; ++p)
      fetch_plane(arguments, &window, corner, routes, first_z + p, &next[p]);
#else
  const area_t area = {corner[Y] - window.left[1], corner[X] - window.left[2],
                       min(space.axes[Y].extent - corner[Y], (index_t)TILE_Y) + WINDOW_Y - 1,
                       min(space.axes[X].extent - corner[X], (index_t)TILE_X) + WINDOW_X - 1};
#endif

  UNROLL for (int axis = 0; axis < RANK; ++axis) own_coordinates[axis] = corner[axis];
  own_coordinates[Y] += ITEM_Y * ROWS;
  own_coordinates[X] += ITEM_X * SPAN;
  const index_t rows = space.axes[Y].extent - own_coordinates[Y], columns = space.axes[X].extent - own_coordinates[X];
  if (columns <= 0) own_coordinates[X] = 0;
  filter_t filters[FILTER_COUNT];
  EACH_FILTER start_filter(&filters[f], f, arguments, scratch + f * SCRATCH_PER_FILTER,
                           get_flat_position(&space, own_coordinates));
  position_t position = locate_output(&epilogue, own_coordinates, RANK);
  bool may_have_nan = false;

  const int count = ITERATES_OVER_Z ? min(window.run, space.axes[Z].extent - corner[Z]) + WINDOW_Z - 1 : 1;
  int slot = 0;
#if PREFETCHED_PLANES > 1
  UNROLL for (int p = 0; p < PREFETCHED_PLANES; ++p) {
#else
#pragma unroll 1
  for (int p = 0; p < count; ++p) {
#endif
    const bool has_outputs = p >= WINDOW_Z - 1 && p < count;
    tile_value_t results[ROWS * SPAN] __attribute__((aligned(TILE_ALIGNMENT)));
    element_t earlier[(FILTER_COUNT > 1 ? FILTER_COUNT - 1 : 1) * ROWS * SPAN];
    local const tile_value_t* samples;
    EACH_FILTER {
      const bool is_last = f == FILTER_COUNT - 1;
      if (f == 0 || HAS_INPUT_PER_FILTER) {
#if PREFETCHED_PLANES
        commit_plane(arguments, corner, routes, &next[p % PREFETCHED_PLANES], outside, f, planes + slot * PLANE);
        if (PREFETCHED_PLANES == 1 && p + 1 < count && (is_last || !HAS_INPUT_PER_FILTER))
          fetch_plane(arguments, &window, corner, routes, first_z + p + 1, next);
#else
        tile_load_plane(arguments, &window, outside, corner, first_z + p, area, f, planes + slot * PLANE);
#endif
        BARRIER();
      }
      filter_plane(&filters[f], arguments, planes, slot, scratch + f * SCRATCH_PER_FILTER,
                   HOLDS_WINDOW && p < WINDOW_Z - 1 ? 0 : min(rows, (index_t)ROWS), min(columns, (index_t)SPAN),
                   results);
      // One element of each window, from its first aligned column.
      samples = planes + slot * PLANE + ITEM_Y * ROWS * PITCH + ITEM_X * SPAN + ROUND_TO_VECTORS(SKEW);
      if (!is_last && has_outputs)
        EACH_ROW finish_row(results + row * SPAN, samples + row * PITCH, earlier + (f * ROWS + row) * SPAN);
      if (is_last || HAS_INPUT_PER_FILTER) slot = slot + 1 == PLANES ? 0 : slot + 1;
    }
    if (has_outputs) {
      EACH_ROW if (row < rows && columns > 0) {
        store_row(&epilogue, advance(&epilogue, position, Y, row), columns, earlier + row * SPAN, results + row * SPAN,
                  samples + row * PITCH);
      }
      position = advance(&epilogue, position, Z, 1);
#if REPAIRS_NAN
      may_have_nan |= has_non_finite(results);
#endif
    }
  }
#if REPAIRS_NAN
  const index_t output_count = (index_t)(ITERATES_OVER_Z ? count - (WINDOW_Z - 1) : 1) * ROWS * SPAN;
  if (may_have_nan && columns > 0) repair_nan(&epilogue, &window, outside, own_coordinates, output_count);
#endif
  finish_epilogue(&epilogue);
}

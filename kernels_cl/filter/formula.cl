// Users' formulas over a window, for STEPS time steps in one trip through memory. See formula_tile.cl for the geometry.
//
// With ITERATES_OVER_Z, a group moves its tile through a run of planes. Each step is then a level that follows the one
// before at STEP_RADIUS_Z planes, and no field reads farther than RADIUS_Z. Otherwise it does `step_count` steps on one
// plane. Without TILED, there is one step, which reads the input where it lies.
//
// REMAPS says that a step's boundary is a copy of other cells. IS_TOTAL says that the formulas may run on any values;
// else they run only on cells whose results are needed. The host generates:
//
//   <fields>    each instance of field.cl; EACH_FIELD(USE), with its name and the member of the results that replaces
//   it;
//               EACH_FORMULA(USE), with its type and its member; and TAP_OFFSETS, the offsets along z, y and x
//   <formulas>  `compute_f0`, `compute_f1`…, and MAKE_RESULT(GET), which builds a result from GET(member) of each

#include "common/input.cl"
#define OUTPUT_CHAINS COLUMNS
#define OUTPUT_HAS_SHORT_CHAINS (!ITERATES_OVER_Z && ROWS * (HAS_VECTOR_LOADS ? COLUMNS : 1) <= 64)
#include "common/epilogue.cl"
#include "filter/formula_tile.cl"
#include <fields>

#define DECLARE_STATE(field, member) field##_state_t field;
typedef struct {
  EACH_FIELD(DECLARE_STATE)
} fields_t;

#define DECLARE_RESULTS(T, member) T member[CELLS];
typedef struct {
  EACH_FORMULA(DECLARE_RESULTS)
} results_t;

typedef struct quartet_window {
  const fields_t* fields;
  const tile_t* tile;
  const level_t* level;
  int row, column;
} neighbours_t;

#include <formulas>

// The cells of `area`. A CPU's loops have its bounds.
#if HAS_VECTOR_LOADS
#define EACH_CELL_OF(area, includes_others)   \
  UNROLL for (int row = 0; row < ROWS; ++row) \
      UNROLL for (int column = 0; column < COLUMNS; ++column) if ((includes_others) || has_cell(area, row, column))
#else
#define EACH_CELL_OF(area, includes_others)                 \
  ROLLED for (int row = area.y; row < area.y + area.height; \
              ++row) for (int column = area.x, end = area.x + area.width; column < end; ++column)
#endif

INLINE void compute_level(const fields_t* fields, const tile_t* tile, const level_t* level, results_t* results) {
  const area_t cells = get_needed_cells(tile, level->remaining_count);
  EACH_CELL_OF(cells, IS_TOTAL) {
    const neighbours_t around = {fields, tile, level, row, column};
#define COMPUTE(T, member) results->member[row * COLUMNS + column] = compute_##member(&around);
    EACH_FORMULA(COMPUTE)
  }
}

// `first` is the position of the tile's first output.
INLINE void store_results(epilogue_t* epilogue, position_t first, const tile_t* tile, const results_t* results) {
  const area_t cells = {MARGIN_Y, MARGIN_X, tile->height, tile->width};
  EACH_CELL_OF(cells, false) {
    const position_t line = advance(epilogue, first, Y, GET_TILE_Y(row) - MARGIN_Y);
#define GET_RESULT(member) results->member[row * COLUMNS + column]
    store_in_chain(epilogue, advance(epilogue, line, X, GET_TILE_X(column) - MARGIN_X), MAKE_RESULT(GET_RESULT),
                   column);
  }
}

KERNEL stencil(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
#define DECLARE_PLANES(field, member) local field##_value_t field##_planes[field##_local_size];
  EACH_FIELD(DECLARE_PLANES)
  fields_t fields;
#define SET_PLANES(field, member) fields.field.planes = field##_planes;
  EACH_FIELD(SET_PLANES)

  index_t origin[RANK];
  unravel(&space, get_group_id(0), 0, RANK, origin);
  origin[Z] *= window.run;
  origin[Y] *= TILE_Y - 2 * MARGIN_Y;
  origin[X] *= TILE_X - 2 * MARGIN_X;
  position_t position = locate_output(&epilogue, origin, RANK);
  const int plane_count = min(window.run, space.axes[Z].extent - origin[Z]);
  const int height = min(space.axes[Y].extent - origin[Y], (index_t)(TILE_Y - 2 * MARGIN_Y));
  const int width = min(space.axes[X].extent - origin[X], (index_t)(TILE_X - 2 * MARGIN_X));
  origin[Z] += CENTRE_Z - window.left[0];
  origin[Y] += CENTRE_Y - window.left[1] - MARGIN_Y;
  origin[X] += CENTRE_X - window.left[2] - MARGIN_X;

  route_t routes[USES_REGISTERS ? CELLS + HALO_LOADS : 1];
  int row_map[REMAPS ? ROWS + 2 * STEP_RADIUS_Y : 1], plane_map[2 * STEP_RADIUS_Z + 1];
  int column_map[REMAPS && HAS_VECTOR_LOADS ? COLUMNS * (2 * STEP_RADIUS_X + 1) : 1];
  UNROLL for (int load = 0; load < (USES_REGISTERS ? CELLS + HALO_LOADS : 0); ++load) routes[load] =
      make_route(&window, origin, load);
  uint constant_cells = 0;
  UNROLL for (int cell = 0; cell < (USES_REGISTERS ? CELLS : 0); ++cell) constant_cells |=
      (uint)routes[cell].is_constant << cell;
#if REMAPS
  UNROLL_LANES for (int i = 0; i < ROWS + 2 * STEP_RADIUS_Y; ++i) row_map[i] =
      remap_offset(&window, Y, origin[Y], GET_TILE_Y(i - STEP_RADIUS_Y), -HALO_Y, TILE_Y - 1 + HALO_Y);
  UNROLL for (int i = 0; i < (HAS_VECTOR_LOADS ? COLUMNS * (2 * STEP_RADIUS_X + 1) : 0); ++i) {
    const int x = GET_TILE_X(i / (2 * STEP_RADIUS_X + 1)) + i % (2 * STEP_RADIUS_X + 1) - STEP_RADIUS_X;
    column_map[i] = remap_offset(&window, X, origin[X], x, -HALO_X, TILE_X - 1 + HALO_X);
  }
#endif
  const tile_t tile = {arguments, &window, outside, origin, height, width, constant_cells, routes, row_map, column_map};
  results_t results;
#define CLEAR_RESULTS(T, member) EACH_CELL results.member[cell] = 0;
#if HAS_VECTOR_LOADS
  EACH_FORMULA(CLEAR_RESULTS)
#endif

#define FETCH(field, member) field##_fetch(&fields.field, &tile, &level, z);
#define PUSH(field, member) field##_push(&fields.field, &tile, &level, (const field##_value_t*)results.member);
#if ITERATES_OVER_Z
  const int first_offset = -(STEPS - 1) * STEP_RADIUS_Z - 2 * RADIUS_Z;
  UNROLL_LANES for (int step = 0; step < STEPS; ++step) {
    const index_t z = origin[Z] + first_offset - step * STEP_RADIUS_Z;
    const level_t level = {step, step == 0};
    EACH_FIELD(FETCH)
  }
  ROLLED for (int iteration = 0; iteration < plane_count + (STEPS - 1) * STEP_RADIUS_Z - first_offset; ++iteration) {
    UNROLL_LANES for (int step = 0; step < STEPS; ++step) {
      const int offset = first_offset + iteration - step * STEP_RADIUS_Z;
      const level_t level = {step, step == 0, STEPS - 1 - step, origin[Z] + offset, iteration, plane_map};
      UNROLL for (int k = 0; k <= 2 * STEP_RADIUS_Z; ++k) plane_map[k] =
          REMAPS ? remap_offset(&window, Z, level.z, k - STEP_RADIUS_Z, -STEP_RADIUS_Z, STEP_RADIUS_Z) : 0;
      EACH_FIELD(PUSH)
      const index_t z = level.z + 1;
      EACH_FIELD(FETCH)
      BARRIER();
      if (offset >= -level.remaining_count * STEP_RADIUS_Z &&
          (STEPS == 1 || window.mode[0] == WRAP || is_inside(level.z, window.extent[0])))
        compute_level(&fields, &tile, &level, &results);
    }
    if (first_offset + iteration >= (STEPS - 1) * STEP_RADIUS_Z) {
      store_results(&epilogue, position, &tile, &results);
      position = advance(&epilogue, position, Z, 1);
    }
    // With several levels, the barriers of the others keep a plane from being replaced while it is read.
    if (STEPS == 1) BARRIER();
  }
#else
  const index_t z = origin[Z];
  plane_map[0] = 0;
  const level_t level = {0, true, STEPS > 1 ? step_count - 1 : 0, z, 0, plane_map};
  EACH_FIELD(FETCH)
  EACH_FIELD(PUSH)
  BARRIER();
  compute_level(&fields, &tile, &level, &results);
  ROLLED for (int step = 1; STEPS > 1 && step < step_count; ++step) {
    const level_t level = {0, false, step_count - 1 - step, z, 0, plane_map};
    BARRIER();
#define PUSH_RESULT(field, member) \
  if (field##_is_stepped) PUSH(field, member)
    EACH_FIELD(PUSH_RESULT)
    BARRIER();
    compute_level(&fields, &tile, &level, &results);
  }
  store_results(&epilogue, position, &tile, &results);
#endif
  finish_epilogue(&epilogue);
}

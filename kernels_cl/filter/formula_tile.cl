// The geometry of formula.cl.
//
// A tile is TILE_Y by TILE_X cells. Each work-item has ROWS neighbouring rows of it, and every GROUP_SIZE_X-th column.
// Each of its STEPS steps leaves a margin of STEP_RADIUS_Y and STEP_RADIUS_X more cells without results, so tiles
// overlap. A plane in local memory has the tile and a halo of HALO_Y and HALO_X around it. A formula's offset 0 lies
// CENTRE_Z, CENTRE_Y and CENTRE_X into its window.

#include "filter/boundary.cl"

#define TILE_X (GROUP_SIZE_X * COLUMNS)
#define TILE_Y (GROUP_SIZE_Y * ROWS)
#define CELLS (ROWS * COLUMNS)
#define MARGIN_Y ((STEPS - 1) * STEP_RADIUS_Y)
#define MARGIN_X ((STEPS - 1) * STEP_RADIUS_X)
#define PITCH (TILE_X + 2 * HALO_X)
#define PLANE ((TILE_Y + 2 * HALO_Y) * PITCH)
#define LEVELS (ITERATES_OVER_Z ? STEPS : 1)
#define HALO_LOADS CEIL_DIV(PLANE - TILE_Y * TILE_X, GROUP_SIZE)
#define USES_REGISTERS (HAS_VECTOR_LOADS && TILED)

#define GET_TILE_Y(row) (ITEM_Y * ROWS + (row))
#define GET_TILE_X(column) (ITEM_X + (column)*GROUP_SIZE_X)
#define GET_ELEMENT(y, x) (((y) + HALO_Y) * PITCH + (x) + HALO_X)
#define EACH_CELL UNROLL for (int cell = 0; cell < CELLS; ++cell)

// Where a work-item's cell, or one of its elements of the halo, comes from. It is the same for every plane.
typedef struct {
  index_t y, x;
  int element;
  bool is_constant;
} route_t;

typedef struct {
  const arguments_t* arguments;
  const window_t* window;
  input_value_t outside;
  const index_t* origin;  // the input's coordinates of the first cell
  int height, width;      // of its outputs
  uint constant_cells;    // a bit for each, so that they take one register
  const route_t* routes;  // the cells', and then the halo's
  // With REMAPS, the row and the column of the tile that stand for each neighbour of the work-item's cells.
  const int* row_map;
  const int* column_map;
} tile_t;

// One step on one plane.
typedef struct {
  int index;  // of its registers and planes
  bool is_first;
  int remaining_count;  // of steps after it
  index_t z;
  int iteration;
  const int* plane_map;  // like `row_map`, of offsets along z
} level_t;

INLINE route_t make_route(const window_t* window, const index_t* origin, int load) {
  int y = GET_TILE_Y(load / COLUMNS), x = GET_TILE_X(load % COLUMNS);
  if (load >= CELLS) {
    // The rows above and below, and then the columns at the sides. Spare work-items repeat the last element.
    const uint index = min((uint)((load - CELLS) * GROUP_SIZE + get_local_id(0)), (uint)(PLANE - TILE_Y * TILE_X - 1));
    const uint side = index - 2 * HALO_Y * PITCH, side_width = HALO_X > 0 ? 2 * HALO_X : 1;
    const bool is_side = index >= 2 * HALO_Y * PITCH;
    y = is_side ? side / side_width : index / PITCH - HALO_Y;
    x = (is_side ? side % side_width : index % PITCH) - HALO_X;
    if (is_side && x >= 0) x += TILE_X;
    if (!is_side && y >= 0) y += TILE_Y;
  }
  return (route_t){get_source_index(window, Y, origin[Y] + y), get_source_index(window, X, origin[X] + x),
                   GET_ELEMENT(y, x),
                   is_constant_at(window, Y, origin[Y] + y) | is_constant_at(window, X, origin[X] + x)};
}

INLINE void locate_route(const tile_t* tile, index_t source_z, int load, index_t* at) {
  UNROLL for (int axis = 0; axis < Z; ++axis) at[axis] = tile->origin[axis];
  at[Z] = source_z;
  at[Y] = tile->routes[load].y;
  at[X] = tile->routes[load].x;
}

// The offset from `origin` at which a later step finds the value at `offset`. A wrapped tile computes its own copy, and
// a constant is stored, so only the other boundaries move it. It stays within `low` and `high`.
INLINE int remap_offset(const window_t* window, int axis, index_t origin, int offset, int low, int high) {
  if (window->mode[axis - Z] >= WRAP) return offset;
  return clamp(get_source_index(window, axis, origin + offset) - origin, (index_t)low, (index_t)high);
}

// The cells whose results the remaining steps need, from the tile's first.
INLINE area_t get_needed_cells(const tile_t* tile, int remaining_count) {
  index_t low[2], high[2];
  UNROLL for (int i = 0; i < 2; ++i) {
    const int radius = i == 0 ? STEP_RADIUS_Y : STEP_RADIUS_X;
    low[i] = (STEPS - 1 - remaining_count) * radius;
    high[i] = (STEPS - 1 + remaining_count) * radius + (i == 0 ? tile->height : tile->width);
    if (STEPS == 1 || tile->window->mode[1 + i] == WRAP) continue;
    low[i] = max(low[i], -tile->origin[Y + i]);
    high[i] = min(high[i], tile->window->extent[1 + i] - tile->origin[Y + i]);
  }
  return (area_t){low[0], low[1], high[0] - low[0], high[1] - low[1]};
}

INLINE bool has_cell(area_t area, int row, int column) {
  return (uint)(GET_TILE_Y(row) - area.y) < area.height & (uint)(GET_TILE_X(column) - area.x) < area.width;
}

// An error's code holds the formula's parameter and the axis. A compiler drops the check of a constant offset.
#define CHECK_OFFSET(axis, low, high)                                   \
  if ((ulong)offset.along[axis] - (low) > (high) - (low)) {             \
    quartet_raise(error, parameter * 8 + axis + 1, offset.along[axis]); \
    return 0;                                                           \
  }

// One field of formula.cl. This is a template. The host defines:
//
//   $value_t, $MEMBER  its type, and its member of the input
//   $IS_STEPPED        whether a formula's result replaces it for the next step
//   $RADIUS_Z          a level holds this many planes before and after its own
//   $HAS_QUEUE         whether a work-item's own cells of those are read from its registers
//   $SHARED_RADIUS_Z   the same for the planes in local memory, or -1 if no work-item reads another's cell
//   $EACH_AXIS(USE)    each axis of the array, with the lowest and the highest offset that may be read

#define $PLANES (2 * $SHARED_RADIUS_Z + 1)
#define $LOADS (CELLS + ($SHARED_RADIUS_Z < 0 ? 0 : HALO_LOADS))
#define $IS_LOADED(level) ((level)->is_first || !$IS_STEPPED)
#define $CONVERT(value, f) (value).$MEMBER

// Not macros, since formula.cl makes these names from the prefix.
enum { $local_size = $SHARED_RADIUS_Z < 0 ? 1 : LEVELS * $PLANES * PLANE, $is_stepped = $IS_STEPPED };

typedef struct {
  local $value_t* planes;
#if USES_REGISTERS
  $value_t queue[LEVELS][2 * $RADIUS_Z + 1][CELLS];
  input_fetched_t fetched[LEVELS][$LOADS];
  index_t fetched_z[LEVELS][2];  // of the cells and of the halo
#endif
} $state_t;

INLINE local $value_t* $get_plane(const $state_t* state, const level_t* level, int dz) {
  return state->planes + (level->index * $PLANES + (uint)(level->iteration + dz + $SHARED_RADIUS_Z) % $PLANES) * PLANE;
}

// `$fetch` asks for what `$push` of the level at `z` will load. `$push` gives the level its newest plane: from the
// input, or the `results` of the step before.
#if USES_REGISTERS

// A cell's plane reaches local memory later than the queue, and its halo is loaded then.
INLINE index_t $get_load_z(index_t z, int load) { return z + (load < CELLS ? $RADIUS_Z : $SHARED_RADIUS_Z); }

INLINE void $fetch($state_t* state, const tile_t* tile, const level_t* level, index_t z) {
  if (!$IS_LOADED(level)) return;
  index_t* const source_z = state->fetched_z[level->index];
  source_z[0] = get_source_index(tile->window, Z, $get_load_z(z, 0));
  if ($LOADS > CELLS)
    source_z[1] =
        $RADIUS_Z == $SHARED_RADIUS_Z ? source_z[0] : get_source_index(tile->window, Z, $get_load_z(z, CELLS));
  UNROLL for (int load = 0; load < $LOADS; ++load) {
    index_t at[RANK];
    locate_route(tile, source_z[load >= CELLS], load, at);
    input_fetch(tile->arguments, at, &state->fetched[level->index][load]);
  }
}

INLINE void $push($state_t* state, const tile_t* tile, const level_t* level, const $value_t* results) {
  const uint constant_cells = is_constant_at(tile->window, Z, $get_load_z(level->z, 0)) ? ~0u : tile->constant_cells;
  const $value_t outside = tile->outside.$MEMBER;
  $value_t(*const queue)[CELLS] = state->queue[level->index];
  UNROLL for (int k = 0; k < 2 * $RADIUS_Z; ++k) EACH_CELL queue[k][cell] = queue[k + 1][cell];
  UNROLL for (int load = 0; load < $LOADS; ++load) {
    if (load >= CELLS && !$IS_LOADED(level)) continue;
    index_t at[RANK];
    if ($IS_LOADED(level)) locate_route(tile, state->fetched_z[level->index][load >= CELLS], load, at);
    $value_t value = $IS_LOADED(level)
                         ? input_get_lane(tile->arguments, at, &state->fetched[level->index][load], 0).$MEMBER
                         : results[load];
    const bool is_constant =
        load < CELLS ? constant_cells >> load & 1
                     : tile->routes[load].is_constant | is_constant_at(tile->window, Z, $get_load_z(level->z, load));
    value = is_constant ? outside : value;
    if (load < CELLS) queue[2 * $RADIUS_Z][load] = value;
    if ($SHARED_RADIUS_Z >= 0)
      $get_plane(state, level, $SHARED_RADIUS_Z)[tile->routes[load].element] =
          load < CELLS ? queue[$RADIUS_Z + ($SHARED_RADIUS_Z < 0 ? 0 : $SHARED_RADIUS_Z)][load] : value;
  }
  if (!REMAPS || !$HAS_QUEUE || $IS_LOADED(level) ||
      is_inside(level->z - $RADIUS_Z, tile->window->extent[0] - 2 * $RADIUS_Z))
    return;
  UNROLL for (int k = 0; k <= 2 * $RADIUS_Z; ++k) {
    UNROLL for (int source = 0; source <= 2 * $RADIUS_Z; ++source) {
      if (level->plane_map[k] == source - $RADIUS_Z) EACH_CELL queue[k][cell] = queue[source][cell];
    }
  }
}

#else

#include "filter/plane.cl"

INLINE void $fetch($state_t* state, const tile_t* tile, const level_t* level, index_t z) {}

// A group is one work-item here, or nothing is in local memory.
INLINE void $push($state_t* state, const tile_t* tile, const level_t* level, const $value_t* results) {
  if (!TILED) return;
  const window_t* const window = tile->window;
  const area_t cells = get_needed_cells(tile, level->remaining_count);
  const index_t z = level->z + $RADIUS_Z, origin_y = tile->origin[Y], origin_x = tile->origin[X];
  local $value_t* const plane = $get_plane(state, level, $RADIUS_Z);
  if ($IS_LOADED(level)) {
    const area_t area = {origin_y + cells.y - HALO_Y, origin_x + cells.x - HALO_X, cells.height + 2 * HALO_Y,
                         cells.width + 2 * HALO_X};
    $load_plane(tile->arguments, window, tile->outside, tile->origin, z, area, 0, plane + cells.y * PITCH + cells.x);
    return;
  }
  const index_t first = cells.x - STEP_RADIUS_X, end = cells.x + cells.width + STEP_RADIUS_X;
  ROLLED for (int y = cells.y - STEP_RADIUS_Y; y < cells.y + cells.height + STEP_RADIUS_Y; ++y) {
    local $value_t* const elements = plane + GET_ELEMENT(y, 0);
    if (is_constant_at(window, Z, z) || is_constant_at(window, Y, origin_y + y)) {
      for (index_t x = first; x < end; ++x) elements[x] = tile->outside.$MEMBER;
      continue;
    }
    for (index_t x = first; x < end; ++x) elements[x] = results[y * COLUMNS + x];
    ROLLED for (int edge = 0; edge < 2 * STEP_RADIUS_X; ++edge) {
      const int x = edge < STEP_RADIUS_X ? first + edge : end + STEP_RADIUS_X - 1 - edge;
      if (is_inside(origin_x + x, window->extent[2])) continue;
      elements[x] = is_constant_at(window, X, origin_x + x)
                        ? tile->outside.$MEMBER
                        : results[y * COLUMNS + remap_offset(window, X, origin_x, x, 0, COLUMNS - 1)];
    }
  }
}

#endif

INLINE $value_t $read(const $state_t* state, const tile_t* tile, const level_t* level, int row, int column, index_t dz,
                      index_t dy, index_t dx) {
#if TILED
  // The first step needs no map, and a CPU's loop over the steps is faster without that case.
  const bool remaps = REMAPS && $IS_STEPPED && !(HAS_VECTOR_LOADS && level->is_first);
#if $HAS_QUEUE
  if (dx == 0 && (dy == 0 || (!remaps && is_inside(row + dy, ROWS))))
    return state->queue[level->index][dz + $RADIUS_Z][(row + dy) * COLUMNS + column];
#endif
  const index_t y = remaps ? tile->row_map[row + dy + STEP_RADIUS_Y] : GET_TILE_Y(row) + dy;
  const index_t x = remaps && HAS_VECTOR_LOADS ? tile->column_map[column * (2 * STEP_RADIUS_X + 1) + dx + STEP_RADIUS_X]
                                               : GET_TILE_X(column) + dx;
  return $get_plane(state, level, remaps ? level->plane_map[dz + STEP_RADIUS_Z] : dz)[GET_ELEMENT(y, x)];
#else
  const index_t* const left = tile->window->left;
  return load_tap(tile->arguments, tile->window, tile->outside, tile->origin, level->z - tile->origin[Z] + left[0] + dz,
                  GET_TILE_Y(row) + left[1] + dy, GET_TILE_X(column) + left[2] + dx)
      .$MEMBER;
#endif
}

INLINE $value_t $look_up(const $state_t* state, const tile_t* tile, const level_t* level, int row, int column,
                         quartet_indices offset, global quartet_error* error, uint parameter) {
  $EACH_AXIS(CHECK_OFFSET)
  return $read(state, tile, level, row, column, TAP_OFFSETS);
}

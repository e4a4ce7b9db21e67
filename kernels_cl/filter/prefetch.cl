// How tiled.cl fetches the next plane into registers while it filters this one.
//
// Vectors that lie wholly inside a row are fetched as such. The EDGE columns at a row's ends are mapped one by one, so
// that no vector needs a slow path.

#define VECTOR_LOADS CEIL_DIV(PLANE_ROWS* ROW_VECTORS, GROUP_SIZE)
#define EDGE_LOADS CEIL_DIV(PLANE_ROWS* EDGE, GROUP_SIZE)
#define LOADS (VECTOR_LOADS + EDGE_LOADS)

// Where one of a work-item's loads comes from, and goes to in the plane. It is the same for every plane.
typedef struct {
  index_t y, x;
  int element;
  bool live, inside;
} route_t;

typedef struct {
  input_fetched_t vectors[VECTOR_LOADS];
  input_value_t edges[EDGE_LOADS + 1];
  index_t z;
  bool inside;
} incoming_t;

INLINE route_t make_route(const window_t* window, const index_t* corner, int load) {
  const index_t width = window->extent[2], first_x = corner[X] - window->left[2] - SKEW;
  const bool edge = load >= VECTOR_LOADS;
  const uint id = (edge ? load - VECTOR_LOADS : load) * GROUP_SIZE + get_local_id(0);
  const uint per_row = edge ? (EDGE > 0 ? EDGE : 1) : ROW_VECTORS;
  const int row = id / per_row, column = id % per_row;
  const index_t y = corner[Y] - window->left[1] + row;
  const index_t beyond = column - window->left[2];
  const index_t x = !edge ? first_x + column * VECTOR_WIDTH : beyond < 0 ? beyond : (width & -VECTOR_WIDTH) + beyond;

  route_t route;
  route.y = get_source_index(window, Y, y);
  route.x = edge || VECTOR_WIDTH == 1 ? get_source_index(window, X, x) : x;
  route.element = row * PITCH + (int)(x - first_x);
  route.live = row < PLANE_ROWS &&
               (edge ? is_inside(x - first_x, PITCH) : VECTOR_WIDTH == 1 || is_inside(x, width & -VECTOR_WIDTH));
  route.inside = !is_constant_at(window, Y, y) && !is_constant_at(window, X, x);
  return route;
}

INLINE void locate(const index_t* corner, index_t z, route_t route, index_t* at) {
  UNROLL for (int axis = 0; axis < Z; ++axis) at[axis] = corner[axis];
  at[Z] = z;
  at[Y] = route.y;
  at[X] = route.x;
}

INLINE void fetch_plane(const arguments_t* arguments, const window_t* window, const index_t* corner,
                        const route_t* routes, index_t z, incoming_t* next) {
  next->z = get_source_index(window, Z, z);
  next->inside = !is_constant_at(window, Z, z);
  UNROLL for (int i = 0; i < LOADS; ++i) {
    index_t at[RANK];
    locate(corner, next->z, routes[i], at);
    if (routes[i].live && i < VECTOR_LOADS) input_fetch(arguments, at, &next->vectors[i]);
    if (routes[i].live && i >= VECTOR_LOADS) next->edges[i - VECTOR_LOADS] = input_load(arguments, at);
  }
}

INLINE void commit_plane(const arguments_t* arguments, const index_t* corner, const route_t* routes,
                         const incoming_t* next, input_value_t outside, int f, local tile_value_t* plane) {
  UNROLL for (int i = 0; i < LOADS; ++i) {
    if (!routes[i].live) continue;
    const bool inside = next->inside && routes[i].inside;
    if (i >= VECTOR_LOADS) {
      plane[routes[i].element] =
          to_tile_value(inside ? GET_FILTER_INPUT(next->edges[i - VECTOR_LOADS], f) : GET_FILTER_INPUT(outside, f));
      continue;
    }
    index_t at[RANK];
    locate(corner, next->z, routes[i], at);
    tile_value_t elements[VECTOR_WIDTH];
    EACH_LANE {
      const input_value_t value = input_get_lane(arguments, at, &next->vectors[i], lane);
      elements[lane] = to_tile_value(GET_FILTER_INPUT(value, f));
    }
    if (!inside) EACH_LANE elements[lane] = to_tile_value(GET_FILTER_INPUT(outside, f));
    WRITE_LOCAL(elements, VECTOR_WIDTH, plane + routes[i].element);
  }
}

// One output's window, for a rank filter: in the tile if TILED, else where the input lies.

#include "filter/boundary.cl"
#include "filter/tile_value.cl"

typedef struct {
  const arguments_t* arguments;
#if TILED
  local const tile_value_t* elements;  // the window's corner in the first of the planes
  int oldest;
#else
  const window_t* window;
  const index_t* at;
  input_value_t outside;
#endif
} neighbours_t;

// The coordinates count from the window's corner.
#if TILED

// One more than the window holds, so that the next can arrive without another barrier.
#define HOLDS_WINDOW 1
#define PLANES (ITERATES_OVER_Z ? WINDOW_Z + 1 : 1)

INLINE local const tile_value_t* get_corner(const neighbours_t* around, int z) {
  const int plane = WINDOW_Z > 1 ? around->oldest + z : around->oldest;
  return around->elements + (plane < PLANES ? plane : plane - PLANES) * PLANE;
}

INLINE tile_value_t read_tap(const neighbours_t* around, int z, int y, int x) {
  return get_corner(around, z)[y * PITCH + x];
}

#else

INLINE tile_value_t read_tap(const neighbours_t* around, index_t z, index_t y, index_t x) {
  return to_tile_value(load_tap(around->arguments, around->window, around->outside, around->at, z, y, x));
}

#endif

// A window over the last three axes, and what lies beyond their ends, as in scipy.ndimage. Earlier axes are a batch.
// The window is WINDOW_Z by WINDOW_Y by WINDOW_X. CONSTANT says that a boundary is a value.
// Parameters: window, outside.

#include "common/input.cl"

#define Z (RANK - 3)
#define Y (RANK - 2)
#define X (RANK - 1)

// A work-item's position in a group of GROUP_SIZE_X by GROUP_SIZE_Y.
#define ITEM_X ((int)((uint)get_local_id(0) % GROUP_SIZE_X))
#define ITEM_Y ((int)((uint)get_local_id(0) / GROUP_SIZE_X))

typedef struct {
  index_t extent[3];  // of the input: z, y, x
  index_t left[3];    // the window's radius before its output
  index_t mode[3];    // the boundary
  index_t run;        // planes of output for each group
} window_t;

// A rectangle of the input's y-x plane, which may pass its ends.
typedef struct {
  index_t y, x;
  int height, width;
} area_t;

// In the order of `quartet::boundary`.
enum { REFLECT, MIRROR, NEAREST, WRAP, CONSTANT_MODE };

INLINE bool is_inside(index_t i, index_t extent) { return i >= 0 && i < extent; }

// Whether `outside` stands for the index `i` along `axis`, which is Z, Y or X.
INLINE bool is_constant_at(const window_t* window, int axis, index_t i) {
  return CONSTANT & (window->mode[axis - Z] == CONSTANT_MODE) & ((i < 0) | (i >= window->extent[axis - Z]));
}

// The index that is read for `i`. For a constant or valid boundary it is merely one that is safe to read.
INLINE index_t get_source_index(const window_t* window, int axis, index_t i) {
  const index_t extent = window->extent[axis - Z];
  const int mode = window->mode[axis - Z];
  if (is_inside(i, extent)) return i;
  if (mode == NEAREST || mode > WRAP || extent == 1) return clamp(i, (index_t)0, extent - 1);
  const index_t period = mode == WRAP ? extent : 2 * extent - (mode == MIRROR ? 2 : 0);
#if WINDOW_Z + WINDOW_Y + WINDOW_X > 1024 || (defined(TILED) && !TILED)
  const index_t phase = i % period + (i % period < 0 ? period : 0);
#else
  // These loop more than once only where a window is wider than the array, and are far less code than a division.
  index_t phase = i;
#pragma unroll 1
  while (phase < 0) phase += period;
#pragma unroll 1
  while (phase >= period) phase -= period;
#endif
  return phase < extent ? phase : period - phase - (mode == REFLECT);
}

// Reads the window of the output at `output` where the input lies. The coordinates count from the window's corner.
INLINE input_value_t load_tap(const arguments_t* arguments, const window_t* window, input_value_t outside,
                              const index_t* output, index_t z, index_t y, index_t x) {
  const index_t steps[] = {z, y, x};
  index_t at[RANK];
  bool inside = true;
  UNROLL for (int axis = 0; axis < Z; ++axis) at[axis] = output[axis];
  UNROLL for (int i = 0; i < 3; ++i) {
    const index_t index = output[Z + i] + steps[i] - window->left[i];
    inside &= !is_constant_at(window, Z + i, index);
    at[Z + i] = get_source_index(window, Z + i, index);
  }
  return inside ? input_load(arguments, at) : outside;
}

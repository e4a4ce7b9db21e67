// The space that a kernel traverses: RANK axes, and where each point's result goes. It is the parameter `space`.

#include "common/kernel.cl"

typedef struct {
  divisor_t steps;  // the work along this axis: its extent, or its vectors of VECTOR_WIDTH
  index_t extent;
  index_t out;       // the output's stride
  index_t position;  // the stride of argmin's index, or of a filter's weights along its channel axis
} axis_t;

typedef struct {
  axis_t axes[RANK];
  index_t out_offset;
} space_t;

// Sets the coordinates `from` to `to - 1` from their flat index. The loop's bounds are constants for every compiler.
INLINE void unravel(const space_t* space, index_t flat, int from, int to, index_t* at) {
  UNROLL for (int axis = RANK - 1; axis >= 0; --axis) {
    if (axis < from || axis >= to) continue;
    const index_t rest = axis == from ? 0 : divide_index(flat, space->axes[axis].steps);
    at[axis] = flat - rest * space->axes[axis].steps.n;
    flat = rest;
  }
}

INLINE index_t get_flat_position(const space_t* space, const index_t* at) {
  index_t position = 0;
  UNROLL for (int axis = 0; axis < RANK; ++axis) position += at[axis] * space->axes[axis].position;
  return position;
}

// Connects a kernel's accumulator, `acc`, to its epilogue.

#include "common/epilogue.cl"
#include <acc>

// A compensated sum adds runs of this many values plainly.
#define ACC_RUN_LENGTH 64

// Positions are counted from `origin`, in steps of `stride`.
INLINE result_t get_relative_result(const acc_context_t* context, acc_t acc, index_t origin, int stride) {
  result_t result;
  acc_put_result(context, acc, origin, stride, &result);
  return result;
}

INLINE result_t get_result(const acc_context_t* context, acc_t acc) { return get_relative_result(context, acc, 0, 1); }

// The partial results of split `split`, where there are several, follow those of the one before.
INLINE position_t move_to_split(position_t position, index_t split, index_t output_count) {
  position.offset += split * output_count;
  return position;
}

// The reduced axes start at KEPT_AXIS_COUNT. With ACC_ORDERED there is one, and positions run along it.
#define POSITION(space, at) (ACC_ORDERED ? (at)[KEPT_AXIS_COUNT] : get_flat_position(space, at))

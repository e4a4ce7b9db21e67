// Reduces across the axis that is contiguous in memory: the lanes are neighbouring outputs.
//
// A group has `group_size_x` work-items along the outputs, each with VECTORS_PER_ITEM vectors, and `group_size_y` along
// the reduced axes; HAS_SHARED_OUTPUTS says that the second is above one. A row's last vector moves back to stay whole.
// Where outputs are few, several groups each reduce `split_length` steps of one, and store partial results. With
// TRANSPOSES_RESULTS the results go through local memory, so that neighbouring work-items store neighbours.
// If UNROLLED_EXTENT is above one, a work-item's vectors cover the whole first axis, so that the compiler shares what
// doesn't vary along it.
// Macros: UNROLL_FACTOR, KEPT_AXIS_COUNT.
// Parameters: space, output_count, vector_count, length, group_size_x_divisor, group_size_y_argument, tile_count,
// split_length.

#include "common/input.cl"
#define OUTPUT_WIDTH (OUTPUT_IS_ALIGNED ? VECTOR_WIDTH : 1)
#include "reduce/result.cl"

typedef ACC_BANK(VECTOR_WIDTH) bank_t;

#define EACH_VECTOR UNROLL for (int c = 0; c < VECTORS_PER_ITEM; ++c)

#define EACH_STEP \
  UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) if (d < unroll_factor && (!checked || step + d * group_size_y < end))

#define PITCH (GROUP_SIZE + 32 / VECTOR_WIDTH)

// Steps past the end read the first again: CUDA 13.0 miscompiles loads of one address under different conditions.
INLINE void reduce_steps(const acc_context_t* context, const arguments_t* arguments, const space_t* space,
                         index_t origin[VECTORS_PER_ITEM][RANK], index_t step, index_t end, int group_size_y,
                         int unroll_factor, bool checked, bank_t* banks) {
  index_t at[UNROLL_FACTOR][VECTORS_PER_ITEM][RANK];
  input_fetched_t raw[UNROLL_FACTOR][VECTORS_PER_ITEM];
  UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
    if (d >= unroll_factor) continue;
    EACH_VECTOR {
      UNROLL for (int axis = 0; axis < KEPT_AXIS_COUNT; ++axis) at[d][c][axis] = origin[c][axis];
      unravel(space, step + (checked && step + d * group_size_y >= end ? 0 : d * group_size_y), KEPT_AXIS_COUNT, RANK,
              at[d][c]);
      input_fetch(arguments, at[d][c], &raw[d][c]);
    }
  }
  // A GPU takes a step at a time, so that what the lanes share leaves the registers early. A CPU's vectors lie across
  // the lanes.
#if HAS_VECTOR_LOADS
  EACH_STEP EACH_VECTOR EACH_LANE {
#elif UNROLLED_EXTENT > 1
  EACH_LANE EACH_STEP EACH_VECTOR {
#else
  EACH_VECTOR EACH_LANE EACH_STEP {
#endif
    const input_value_t value = input_get_lane(arguments, at[d][c], &raw[d][c], lane);
    ACC_SET(banks[c], lane, acc_append(context, ACC_GET(banks[c], lane), value, POSITION(space, at[d][c])));
  }
}

INLINE void reduce_column(const acc_context_t* context, const arguments_t* arguments, const space_t* space,
                          index_t origin[VECTORS_PER_ITEM][RANK], index_t step, index_t end, int group_size_y,
                          bank_t* banks) {
#if ACC_COMPENSATED
  bank_t totals[VECTORS_PER_ITEM];
  acc_error_t errors[VECTORS_PER_ITEM][VECTOR_WIDTH];
  EACH_VECTOR EACH_LANE {
    ACC_SET(totals[c], lane, acc_make_empty(context));
    errors[c][lane] = acc_make_zero_error();
  }
#endif

  const index_t last_full_batch = end - (UNROLL_FACTOR - 1) * group_size_y;
  while (step < last_full_batch) {
    const index_t pause =
        ACC_COMPENSATED ? min(last_full_batch, step + ACC_RUN_LENGTH * group_size_y) : last_full_batch;
#pragma unroll 1
    for (; step < pause; step += UNROLL_FACTOR * group_size_y)
      reduce_steps(context, arguments, space, origin, step, end, group_size_y, UNROLL_FACTOR, false, banks);
#if ACC_COMPENSATED
    EACH_VECTOR EACH_LANE {
      ACC_SET(totals[c], lane, acc_add_run(ACC_GET(totals[c], lane), ACC_GET(banks[c], lane), &errors[c][lane]));
      ACC_SET(banks[c], lane, acc_begin_run(context, step));
    }
#endif
  }
  // Checks would keep a CPU's compiler from making vectors.
  if (UNROLL_FACTOR > 1 && HAS_VECTOR_LOADS && step < end)
    reduce_steps(context, arguments, space, origin, step, end, group_size_y, UNROLL_FACTOR, true, banks);
  for (; UNROLL_FACTOR > 1 && !HAS_VECTOR_LOADS && step < end; step += group_size_y)
    reduce_steps(context, arguments, space, origin, step, end, group_size_y, 1, false, banks);
#if ACC_COMPENSATED
  EACH_VECTOR EACH_LANE ACC_SET(banks[c], lane, acc_merge(ACC_GET(totals[c], lane), ACC_GET(banks[c], lane)));
#endif
}

// The lanes before `first_lane` belong to the vector before.
INLINE void store_lanes(epilogue_t* epilogue, const acc_context_t* context, position_t first, int first_lane,
                        const bank_t* bank) {
#if OUTPUT_IS_ALIGNED
  result_t results[VECTOR_WIDTH];
  EACH_LANE results[lane] = get_result(context, ACC_GET(*bank, lane));
  store_vector(epilogue, first, results);
#else
  EACH_LANE {
    if (lane >= first_lane)
      store(epilogue, advance(epilogue, first, VECTOR_AXIS, lane), get_result(context, ACC_GET(*bank, lane)));
  }
#endif
}

KERNEL reduce_columns(PARAMETERS) {
  BEGIN_KERNEL();
  acc_context_t context = acc_begin(arguments);
  BEGIN_EPILOGUE();
  const int group_size_x = HAS_SHARED_OUTPUTS ? group_size_x_divisor.n : GROUP_SIZE,
            group_size_y = HAS_SHARED_OUTPUTS ? group_size_y_argument : 1;
  const int row = HAS_SHARED_OUTPUTS ? divide_index(get_local_id(0), group_size_x_divisor) : 0;
  const int column = get_local_id(0) - row * group_size_x;
  const index_t split = divide_index(get_group_id(0), tile_count);
  const index_t first_vector =
      ((index_t)get_group_id(0) - split * tile_count.n) * (VECTORS_PER_ITEM / UNROLLED_EXTENT) * group_size_x + column;

  context.base = split * split_length;
  const index_t first_step = context.base + row, end = min(length, context.base + split_length);

  index_t origin[VECTORS_PER_ITEM][RANK];
  int first_lane[VECTORS_PER_ITEM];
  bank_t banks[VECTORS_PER_ITEM];
  EACH_VECTOR {
    UNROLL for (int axis = KEPT_AXIS_COUNT; axis < RANK; ++axis) origin[c][axis] = 0;
    origin[c][0] = c % UNROLLED_EXTENT;
    unravel(&space, min(first_vector + c / UNROLLED_EXTENT * group_size_x, vector_count - 1), UNROLLED_EXTENT > 1,
            KEPT_AXIS_COUNT, origin[c]);
    const index_t start = origin[c][VECTOR_AXIS] * VECTOR_WIDTH;
    // CUDA 13.0 miscompiles a minimum of a minimum here, which a single lane has no need of.
    if (VECTOR_WIDTH > 1) origin[c][VECTOR_AXIS] = min(start, space.axes[VECTOR_AXIS].extent - VECTOR_WIDTH);
    first_lane[c] = start - origin[c][VECTOR_AXIS];
    EACH_LANE ACC_SET(banks[c], lane,
                      first_step < end ? acc_begin_run(&context, first_step) : acc_make_empty(&context));
  }
  if (row < group_size_y && first_vector < vector_count)
    reduce_column(&context, arguments, &space, origin, first_step, end, group_size_y, banks);

#if HAS_SHARED_OUTPUTS
  local acc_t local_buffer[GROUP_SIZE * VECTORS_PER_ITEM * VECTOR_WIDTH];
  const int width = group_size_x * VECTORS_PER_ITEM * VECTOR_WIDTH;
  if (row < group_size_y) {
    EACH_VECTOR EACH_LANE local_buffer[row * width + (c * VECTOR_WIDTH + lane) * group_size_x + column] =
        ACC_GET(banks[c], lane);
  }
  acc_reduce_local(local_buffer, group_size_y, width);
  if (row == 0)
    EACH_VECTOR EACH_LANE ACC_SET(banks[c], lane, local_buffer[(c * VECTOR_WIDTH + lane) * group_size_x + column]);
#endif

#if TRANSPOSES_RESULTS
  local acc_t local_buffer[VECTOR_WIDTH * PITCH];
  local position_t starts[GROUP_SIZE];
  local int first_lanes[GROUP_SIZE];
  EACH_LANE local_buffer[lane * PITCH + column] = ACC_GET(banks[0], lane);
  starts[column] = move_to_split(locate_output(&epilogue, origin[0], KEPT_AXIS_COUNT), split, output_count);
  first_lanes[column] = first_vector < vector_count ? first_lane[0] : VECTOR_WIDTH;
  BARRIER();
  const int own_lane = column & (VECTOR_WIDTH - 1);
  UNROLL for (int k = 0; k < VECTOR_WIDTH; ++k) {
    const int from = (uint)column / VECTOR_WIDTH + k * (GROUP_SIZE / VECTOR_WIDTH);
    if (own_lane >= first_lanes[from])
      store(&epilogue, advance(&epilogue, starts[from], VECTOR_AXIS, own_lane),
            get_result(&context, local_buffer[own_lane * PITCH + from]));
  }
#else
  EACH_VECTOR {
    if (row != 0 || first_vector + c / UNROLLED_EXTENT * group_size_x >= vector_count) continue;
    const position_t first = move_to_split(locate_output(&epilogue, origin[c], KEPT_AXIS_COUNT), split, output_count);
    store_lanes(&epilogue, &context, first, first_lane[c], &banks[c]);
  }
#endif
  finish_epilogue(&epilogue);
}

// Reduces along the axis that is contiguous in memory.
//
// 2^thread_shift neighbouring work-items reduce one output; HAS_SHARED_OUTPUTS says that this is more than one. Where
// outputs are few, `split_count` groups each reduce `split_length` vectors of one, and store partial results.
// Macros: UNROLL_FACTOR, KEPT_AXIS_COUNT.
// Parameters: space, output_count, row_count, thread_shift, split_count, split_length.

#include "reduce/range.cl"

KERNEL reduce_rows(PARAMETERS) {
  BEGIN_KERNEL();
  acc_context_t context = acc_begin(arguments);
  BEGIN_EPILOGUE();
  const int shift = HAS_SHARED_OUTPUTS ? thread_shift : 0;
  const int threads_per_output = 1 << shift, outputs_per_group = GROUP_SIZE >> shift;
  const int member = get_local_id(0) & (threads_per_output - 1), slot = get_local_id(0) >> shift;
  const index_t tile = divide_index(get_group_id(0), split_count);
  const index_t split = (index_t)get_group_id(0) - tile * split_count.n;
  const index_t output = tile * outputs_per_group + slot;

  index_t at[RANK];
  UNROLL for (int axis = 0; axis < RANK; ++axis) at[axis] = 0;
  acc_t acc = acc_make_empty(&context);
  if (output < output_count) {
    unravel(&space, output, 0, KEPT_AXIS_COUNT, at);
    const index_t extent = space.axes[VECTOR_AXIS].extent;
#if KEPT_AXIS_COUNT == VECTOR_AXIS
    context.base = split * split_length * VECTOR_WIDTH;
    const assignment_t assignment = {member, extent, threads_per_output, member, threads_per_output, MAX_SHORT_LENGTH};
    const index_t end = split == split_count.n - 1 ? extent : context.base + split_length * VECTOR_WIDTH;
    acc = reduce_range(&context, arguments, &space, at, context.base, end, 1, assignment);
#else
    const assignment_t assignment = {split * split_length + member, (split + 1) * split_length, threads_per_output,
                                     split * threads_per_output + member, split_count.n * threads_per_output};
    acc = reduce_range(&context, arguments, &space, at, 0, extent, row_count, assignment);
#endif
  }

#if HAS_SHARED_OUTPUTS
  local acc_t local_buffer[GROUP_SIZE];
  local_buffer[member * outputs_per_group + slot] = acc;
  acc_reduce_local(local_buffer, threads_per_output, outputs_per_group);
  acc = local_buffer[slot];
#endif
  if (member == 0 && output < output_count)
    store(&epilogue, move_to_split(locate_output(&epilogue, at, KEPT_AXIS_COUNT), split, output_count),
          get_result(&context, acc));
  finish_epilogue(&epilogue);
}

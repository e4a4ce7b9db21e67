// Reduces the columns of dense blocks of `length` rows, whose rows are too short or too odd for vectors.
//
// A block is read as one flat range, in aligned vectors. `threads_per_output` vectors are a whole number of rows, so
// each lane of a work-item stays in one column. Where blocks are few, `split_count` groups each reduce `split_length`
// rows of one, and store partial results. Positions are flat until they are stored.
// Macros: UNROLL_FACTOR.
// Parameters: space (block, column), output_count, length, threads_per_output, split_count, split_length.

#define HAS_SHARED_OUTPUTS 1
#define HAS_CHAIN_PER_LANE
#include "reduce/range.cl"

KERNEL reduce_narrow(PARAMETERS) {
  BEGIN_KERNEL();
  acc_context_t context = acc_begin(arguments);
  BEGIN_EPILOGUE();
  const int columns = space.axes[1].extent, width = threads_per_output * VECTOR_WIDTH, item = get_local_id(0);
  const index_t block = divide_index(get_group_id(0), split_count),
                split = (index_t)get_group_id(0) - block * split_count.n;
  const index_t origin = block * length * columns;
  context.base = origin + split * split_length * columns;
  const index_t elements = min(split_length, length - split * split_length) * columns;
  const int head = INPUT_IS_PEELED ? min(input_get_misalignment(arguments, &context.base), elements) : 0;
  const index_t first = context.base + head, vector_count = (elements - head) / VECTOR_WIDTH;

  chains_t chains;
  EACH_LANE ACC_SET(chains, lane, acc_make_empty(&context));
  if (item < threads_per_output && item < vector_count)
    reduce_chains(&context, arguments, 0, &first, item, vector_count, threads_per_output, &chains);
  local acc_t local_buffer[GROUP_SIZE * VECTOR_WIDTH];
  EACH_LANE {
    const int local_index = head + item * VECTOR_WIDTH + lane;
    if (item < threads_per_output)
      local_buffer[local_index < width ? local_index : local_index - width] = ACC_GET(chains, lane);
  }
  acc_reduce_local(local_buffer, width / columns, columns);

  const index_t tail = head + vector_count * VECTOR_WIDTH;
  const int tail_column = tail % columns;
  for (int column = item; column < columns; column += GROUP_SIZE) {
    acc_t acc = local_buffer[column];
    // The column's elements before the first vector, and after the last.
    index_t i = column;
#pragma unroll 1
    for (;; i += columns) {
      if (i >= head && i < tail) i = tail + column - tail_column + (column < tail_column ? columns : 0);
      if (i >= elements) break;
      const index_t at = context.base + i;
      acc = acc_merge(acc, acc_from_value(&context, input_load(arguments, &at), at));
    }
    const index_t output[] = {block, column};
    store(&epilogue, move_to_split(locate_output(&epilogue, output, RANK), split, output_count),
          get_relative_result(&context, acc, origin, columns));
  }
  finish_epilogue(&epilogue);
}

// Combines partial results. Each output has a range of them, which `find_partials` in <partial_ranges> gives.
//
// A group takes 2^range_shift ranges, and HAS_SHARED_OUTPUTS says that this leaves several work-items for each. With
// HAS_LONG_RANGES their lengths vary, and the whole group reduces each long one in turn. Parameters: space,
// range_shift, and EACH_PARTIAL, an array for each field of a result.

#include "reduce/result.cl"

typedef struct {
  index_t first, end, step;
  index_t output;          // its flat index, or -1 for none
  index_t first_position;  // where the output's positions count from
} range_t;

#include <partial>
#include <partial_ranges>

#define UNROLL_FACTOR (HAS_VECTOR_LOADS ? 8 : 1)
#define MAX_SHORT_RANGE 16

// Takes every `thread_count`th partial result. Loads past the end read the first again, so that all are in flight.
INLINE acc_t reduce_partials(const acc_context_t* context, const arguments_t* arguments, range_t range, int thread,
                             int thread_count) {
  const index_t step = range.step * thread_count;
  acc_t acc = acc_make_empty(context);
  acc_error_t error = acc_make_zero_error();
  ROLLED for (index_t first = range.first + thread * range.step; first < range.end; first += UNROLL_FACTOR * step) {
    acc_t partials[UNROLL_FACTOR];
    UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
      const index_t i = first + d * step < range.end ? first + d * step : first;
      result_t partial;
#define LOAD_PARTIAL(T, array, index, member) partial member = arguments->array[i];
      EACH_PARTIAL(LOAD_PARTIAL)
      partials[d] = acc_from_result(partial);
    }
    UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
      if (first + d * step < range.end) acc = acc_add_run(acc, partials[d], &error);
    }
  }
  return acc;
}

KERNEL combine_partials(PARAMETERS) {
  BEGIN_KERNEL();
  const acc_context_t context = acc_begin(arguments);
  BEGIN_EPILOGUE();
  const int item = get_local_id(0), range_count = HAS_SHARED_OUTPUTS ? 1 << range_shift : GROUP_SIZE;
  const int thread = HAS_SHARED_OUTPUTS ? item >> range_shift : 0,
            thread_count = HAS_SHARED_OUTPUTS ? GROUP_SIZE >> range_shift : 1;
  const range_t range = find_partials(arguments, (index_t)get_group_id(0) * range_count + (item & (range_count - 1)));
  const bool is_long = HAS_LONG_RANGES && range.end - range.first > MAX_SHORT_RANGE;
  acc_t acc = is_long ? acc_make_empty(&context) : reduce_partials(&context, arguments, range, thread, thread_count);

#if HAS_SHARED_OUTPUTS
  local acc_t local_buffer[GROUP_SIZE];
  local_buffer[item] = acc;
  acc_reduce_local(local_buffer, thread_count, range_count);
  if (thread == 0) acc = local_buffer[item];
#elif HAS_LONG_RANGES
  local acc_t local_buffer[GROUP_SIZE];
  local range_t ranges[GROUP_SIZE];
  local int long_count, long_items[GROUP_SIZE];
  if (item == 0) long_count = 0;
  ranges[item] = range;
  BARRIER();
  if (is_long) long_items[atomic_inc(&long_count)] = item;
  BARRIER();
  for (int k = 0; k < long_count; ++k) {
    local_buffer[item] = reduce_partials(&context, arguments, ranges[long_items[k]], item, GROUP_SIZE);
    acc_reduce_local(local_buffer, GROUP_SIZE, 1);
    if (item == long_items[k]) acc = local_buffer[0];
    BARRIER();
  }
#endif

  if (thread == 0 && range.output >= 0) {
    index_t at[RANK];
    unravel(&space, range.output, 0, RANK, at);
    store(&epilogue, locate_output(&epilogue, at, RANK), get_relative_result(&context, acc, range.first_position, 1));
  }
  finish_epilogue(&epilogue);
}

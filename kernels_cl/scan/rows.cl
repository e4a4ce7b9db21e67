// Scans along the last axis, which is contiguous in the output. See splits.cl.
//
// THREAD_COUNT neighbouring work-items scan one split, a tile at a time. Each has UNROLL_FACTOR vectors of a tile.
// Parameters: space, task_count (lines times splits), split_count, split_length.

#include "common/input.cl"
#define OUTPUT_WIDTH VECTOR_WIDTH
#include "scan/splits.cl"
// It needs the accumulator.
#include "scan/group_scan.cl"

#define TILE (THREAD_COUNT * UNROLL_FACTOR * VECTOR_WIDTH)
#define EACH_VECTOR UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d)
#define EACH_SCANNED_LANE UNROLL for (int lane = 0; lane < VECTOR_WIDTH; ++lane)
// Avoids bank conflicts between work-items that each read several neighbours.
#define PADDED(index) ((index) + (uint)(index) / 32)

// Sets each lane to the sum of the vector up to it. Lanes past `end` add nothing.
INLINE void scan_vectors(const acc_context_t* context, const arguments_t* arguments, index_t* at, index_t first,
                         index_t end, acc_t prefixes[UNROLL_FACTOR][VECTOR_WIDTH]) {
  input_fetched_t raw[UNROLL_FACTOR];
  EACH_VECTOR {
    at[VECTOR_AXIS] = first + d * THREAD_COUNT * VECTOR_WIDTH;
    if (at[VECTOR_AXIS] + VECTOR_WIDTH <= end) input_fetch(arguments, at, &raw[d]);
  }
  EACH_VECTOR {
    const index_t start = first + d * THREAD_COUNT * VECTOR_WIDTH;
    acc_t sum = acc_make_empty(context);
    if (start + VECTOR_WIDTH <= end) {
      at[VECTOR_AXIS] = start;
      EACH_SCANNED_LANE prefixes[d][lane] = sum =
          acc_append(context, sum, input_get_lane(arguments, at, &raw[d], lane), 0);
      continue;
    }
    EACH_SCANNED_LANE {
      at[VECTOR_AXIS] = start + lane;
      if (lane + 1 < VECTOR_WIDTH && start + lane < end) sum = acc_append(context, sum, input_load(arguments, at), 0);
      prefixes[d][lane] = sum;
    }
  }
}

// Replaces each vector's sum by that of the vectors before it in the tile, and returns the tile's.
INLINE acc_t scan_tile(const acc_context_t* context, local acc_t* vectors, local acc_t* buffer, acc_t* sums) {
#if THREAD_COUNT > 1
  const int member = (uint)get_local_id(0) % THREAD_COUNT, own = get_local_id(0) * UNROLL_FACTOR;
  const int interleaved = own - member * UNROLL_FACTOR + member;
  EACH_VECTOR vectors[PADDED(interleaved + d * THREAD_COUNT)] = sums[d];
  BARRIER();
  EACH_VECTOR sums[d] = vectors[PADDED(own + d)];
#endif
  acc_t total = acc_make_empty(context);
  EACH_VECTOR {
    const acc_t next = acc_merge(total, sums[d]);
    sums[d] = total;
    total = next;
  }
#if THREAD_COUNT > 1
  const acc_t before = scan_group(context, buffer, total, &total);
  if (STORES_TOTALS) return total;
  EACH_VECTOR vectors[PADDED(own + d)] = acc_merge(before, sums[d]);
  BARRIER();
  EACH_VECTOR sums[d] = vectors[PADDED(interleaved + d * THREAD_COUNT)];
#endif
  return total;
}

KERNEL scan_rows(PARAMETERS) {
  BEGIN_KERNEL();
  const acc_context_t context = acc_begin(arguments);
  BEGIN_EPILOGUE();
  local acc_t vectors[PADDED(GROUP_SIZE * UNROLL_FACTOR)], buffer[SCAN_BUFFER_SIZE];
  const int member = (uint)get_local_id(0) % THREAD_COUNT;
  const index_t task = min((index_t)(get_global_id(0) / THREAD_COUNT), task_count);
  const index_t line = divide_index(task, split_count), begin = (task - line * split_count.n) * split_length;
  const index_t end = task < task_count ? min(space.axes[VECTOR_AXIS].extent, begin + split_length) : begin;
  index_t at[RANK];
  unravel(&space, task < task_count ? line : 0, 0, VECTOR_AXIS, at);

  acc_t carry = load_carry(&context, arguments, begin == 0, task - 1);
  acc_error_t error = acc_make_zero_error();
  ROLLED for (index_t offset = 0; offset < split_length; offset += TILE) {
    const index_t first = begin + offset + member * VECTOR_WIDTH;
    acc_t prefixes[UNROLL_FACTOR][VECTOR_WIDTH], sums[UNROLL_FACTOR];
    scan_vectors(&context, arguments, at, first, end, prefixes);
    EACH_VECTOR sums[d] = prefixes[d][VECTOR_WIDTH - 1];
    const acc_t total = scan_tile(&context, vectors, buffer, sums);
    EACH_VECTOR {
      if (STORES_TOTALS) continue;
      at[VECTOR_AXIS] = first + d * THREAD_COUNT * VECTOR_WIDTH;
      const position_t position = locate_output(&epilogue, at, RANK);
      const acc_t before = acc_merge(carry, sums[d]);
      result_t results[VECTOR_WIDTH];
      EACH_SCANNED_LANE results[lane] = get_result(&context, acc_merge(before, prefixes[d][lane]));
      store_first_lanes(&epilogue, position, results, end - at[VECTOR_AXIS]);
    }
    carry = acc_add_run(carry, total, &error);
  }
  if (member == 0 && task < task_count) store_total(arguments, task, carry);
  finish_epilogue(&epilogue);
}

// Scans along the first axis. The lanes are neighbouring lines. See splits.cl.
//
// A work-item has one vector of one split, and UNROLL_FACTOR loads in flight. Only a CPU's last vector may be partial.
// Parameters: space, task_count (vectors times splits), vector_count, split_length.

#include "common/input.cl"
#define OUTPUT_WIDTH (HAS_VECTOR_LOADS ? VECTOR_WIDTH : 1)
#include "scan/splits.cl"

#define EACH_LINE UNROLL_LANES for (int lane = 0; lane < line_count; ++lane)

typedef ACC_BANK(VECTOR_WIDTH) bank_t;

// Scans the steps from `step` to `end`, and leaves their sums in `runs`.
INLINE void scan_run(const acc_context_t* context, epilogue_t* epilogue, index_t* at, index_t step, index_t end,
                     int line_count, const bank_t* carries, bank_t* runs) {
  EACH_LINE ACC_SET(*runs, lane, acc_make_empty(context));
  ROLLED for (; step < end; step += UNROLL_FACTOR) {
    input_fetched_t raw[UNROLL_FACTOR];
    UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
      at[0] = step + d < end ? step + d : step;
      input_fetch(epilogue->arguments, at, &raw[d]);
    }
    UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
      if (step + d >= end) continue;
      at[0] = step + d;
      const position_t position = locate_output(epilogue, at, RANK);
      result_t results[OUTPUT_WIDTH];
      EACH_LINE {
        const acc_t run =
            acc_append(context, ACC_GET(*runs, lane), input_get_lane(epilogue->arguments, at, &raw[d], lane), 0);
        ACC_SET(*runs, lane, run);
        if (STORES_TOTALS) continue;
        const result_t result = get_result(context, acc_merge(ACC_GET(*carries, lane), run));
        if (HAS_VECTOR_LOADS)
          results[lane] = result;
        else
          store(epilogue, advance(epilogue, position, VECTOR_AXIS, lane), result);
      }
      if (HAS_VECTOR_LOADS && !STORES_TOTALS) store_vector(epilogue, position, results);
    }
  }
}

KERNEL scan_columns(PARAMETERS) {
  BEGIN_KERNEL();
  const acc_context_t context = acc_begin(arguments);
  BEGIN_EPILOGUE();
  const index_t task = get_global_id(0);
  if (task >= task_count) return;
  const index_t split = divide_index(task, vector_count), vector = task - split * vector_count.n;
  const index_t end = min(space.axes[0].extent, (split + 1) * split_length);
  index_t at[RANK];
  unravel(&space, vector, 1, RANK, at);
  at[VECTOR_AXIS] *= VECTOR_WIDTH;
  const int line_count =
      HAS_VECTOR_LOADS ? VECTOR_WIDTH : min((index_t)VECTOR_WIDTH, space.axes[VECTOR_AXIS].extent - at[VECTOR_AXIS]);
  const index_t all_line_count = space.axes[0].position;
  at[0] = split;
  const index_t first_total = get_flat_position(&space, at);

  bank_t carries, runs;
  acc_error_t errors[VECTOR_WIDTH];
  EACH_LINE {
    ACC_SET(carries, lane, load_carry(&context, arguments, split == 0, first_total - all_line_count + lane));
    errors[lane] = acc_make_zero_error();
  }
  ROLLED for (index_t step = split * split_length; step < end; step += ACC_RUN_LENGTH) {
    scan_run(&context, &epilogue, at, step, min(end, step + ACC_RUN_LENGTH), line_count, &carries, &runs);
    EACH_LINE ACC_SET(carries, lane, acc_add_run(ACC_GET(carries, lane), ACC_GET(runs, lane), &errors[lane]));
  }
  EACH_LINE store_total(arguments, first_total + lane, ACC_GET(carries, lane));
  finish_epilogue(&epilogue);
}

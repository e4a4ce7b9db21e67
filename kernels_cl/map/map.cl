// Stores an expression. Parameters: space, vector_count.
//
// A work-item takes UNROLL_FACTOR vectors along VECTOR_AXIS. That is the last axis, unless the last has only INNER
// elements: on a CPU, each lane then takes all of those, and HAS_DENSE_ROWS says that the output's two last axes are
// contiguous. A peeled input shifts each row's vectors to the output's alignment. Where the epilogue reduces, each of
// its outputs has `vector_count` vectors, and groups of its own.

#include "common/input.cl"
#define OUTPUT_WIDTH (HAS_VECTOR_LOADS ? VECTOR_WIDTH : 1)
#define OUTPUT_CHAINS VECTOR_WIDTH
#define OUTPUT_HAS_SHORT_CHAINS (!HAS_VECTOR_LOADS || UNROLL_FACTOR * VECTOR_WIDTH <= 64)
#include "common/epilogue.cl"

#if defined(INPUT_QUOTIENT_COUNT) && !HAS_VECTOR_LOADS && INNER == 1
#define HAS_RUNS 1
#define RUN_WIDTH 64

// Only the runs that hold an edge of a gathered array compute each lane's index.
INLINE void store_run(epilogue_t* epilogue, const index_t* at, position_t first, index_t stride, int begin, int end) {
  const arguments_t* arguments = epilogue->arguments;
  int quotients[INPUT_QUOTIENT_COUNT + 1], last_quotients[INPUT_QUOTIENT_COUNT + 1];
  bool is_linear = input_probe_run(arguments, at, begin, quotients);
  is_linear &= input_probe_run(arguments, at, end - 1, last_quotients);
  UNROLL for (int i = 0; i < INPUT_QUOTIENT_COUNT; ++i) is_linear &= quotients[i] == last_quotients[i];
  if (is_linear) {
    for (int lane = begin; lane < end; ++lane)
      store_in_chain(epilogue, advance_by_stride(first, VECTOR_AXIS, lane, stride),
                     input_compute_in_run(arguments, at, lane, 0, false, quotients), lane);
  } else {
    for (int lane = begin; lane < end; ++lane)
      store_in_chain(epilogue, advance_by_stride(first, VECTOR_AXIS, lane, stride),
                     input_compute(arguments, at, lane, 0, false), lane);
  }
}
#else
#define HAS_RUNS 0
#endif

KERNEL map(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  const index_t extent = space.axes[VECTOR_AXIS].extent;
#if OUTPUT_IS_REDUCED
  const index_t batch = (index_t)get_group_id(0) / total_split_count;
  const index_t group = (index_t)get_group_id(0) - batch * total_split_count;
#else
  const index_t batch = 0, group = get_group_id(0);
#endif

  index_t at[UNROLL_FACTOR][RANK];
  input_fetched_t raw[UNROLL_FACTOR];
  bool is_live[UNROLL_FACTOR], is_full[UNROLL_FACTOR];

  UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
    const index_t vector = (group * UNROLL_FACTOR + d) * GROUP_SIZE + (index_t)get_local_id(0);
    is_live[d] = vector < vector_count;
    unravel(&space, is_live[d] ? batch * vector_count + vector : 0, 0, RANK, at[d]);
    at[d][VECTOR_AXIS] *= VECTOR_WIDTH;
    if (INPUT_IS_PEELED) at[d][VECTOR_AXIS] -= locate_output(&epilogue, at[d], RANK).offset & (VECTOR_WIDTH - 1);
    is_full[d] =
        HAS_VECTOR_LOADS && is_live[d] && at[d][VECTOR_AXIS] >= 0 && at[d][VECTOR_AXIS] + VECTOR_WIDTH <= extent;
    if (is_full[d]) input_fetch(arguments, at[d], &raw[d]);
  }

  const index_t lane_stride = HAS_DENSE_ROWS ? INNER : get_output_stride(&epilogue, VECTOR_AXIS);
  const index_t inner_stride = HAS_DENSE_ROWS ? 1 : get_output_stride(&epilogue, RANK - 1);
  UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
    const position_t first = locate_output(&epilogue, at[d], RANK);
    if (is_full[d]) {
#if HAS_VECTOR_LOADS
      result_t results[VECTOR_WIDTH];
      EACH_LANE results[lane] = input_get_lane(arguments, at[d], &raw[d], lane);
      store_vector(&epilogue, first, results);
#endif
    } else if (is_live[d] && (VECTOR_WIDTH > 1 || !HAS_VECTOR_LOADS)) {
      const index_t start = at[d][VECTOR_AXIS];
      const int end = min(extent - start, (index_t)VECTOR_WIDTH);
#if HAS_RUNS
      for (int lane = 0; lane < end; lane += RUN_WIDTH)
        store_run(&epilogue, at[d], first, lane_stride, lane, min(lane + RUN_WIDTH, end));
      continue;
#endif
#if HAS_VECTOR_LOADS
#pragma unroll 1
#endif
      for (int lane = max(-start, (index_t)0); lane < end; ++lane) {
        const position_t row = advance_by_stride(first, VECTOR_AXIS, lane, lane_stride);
        UNROLL for (int i = 0; i < INNER; ++i) {
          if (INNER > 1) at[d][RANK - 1] = i;
          store_in_chain(&epilogue, advance_by_stride(row, RANK - 1, i, inner_stride),
                         input_compute(arguments, at[d], lane, 0, false), lane);
        }
      }
    }
  }
  finish_epilogue(&epilogue);
}

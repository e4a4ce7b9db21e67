// Reduces a range of the last axis, and any reduced axes before it, with lanes along that last axis.
//
// The axes from KEPT_AXIS_COUNT on are reduced. A work-item has UNROLL_FACTOR loads in flight. With INPUT_IS_PEELED,
// vectors start where the leading operand is aligned. What the vectors leave over, at either end of a row, is reduced
// an element at a time.

#include "common/input.cl"
#include "reduce/result.cl"

// A GPU has other work-items to hide the latency of one chain of additions. A CPU needs a chain per lane,
// and so does a kernel that defines HAS_CHAIN_PER_LANE.
#if HAS_VECTOR_LOADS && !defined(HAS_CHAIN_PER_LANE)
#define CHAINS 1
#else
#define CHAINS VECTOR_WIDTH
#endif
#define EACH_CHAIN UNROLL_LANES for (int chain = 0; chain < CHAINS; ++chain)
#define BATCHES_PER_RUN CEIL_DIV(ACC_RUN_LENGTH* CHAINS, UNROLL_FACTOR* VECTOR_WIDTH)

typedef ACC_BANK(CHAINS) chains_t;

// A work-item's assignment: every `threads_per_output`th vector from `first` to before `end`.
typedef struct {
  index_t first;
  index_t end;
  int threads_per_output;
  index_t first_leftover;
  index_t leftover_step;
  int shortest;  // a range shorter than this is all left over
} assignment_t;

// Vectors past the end read the first again, as in columns.cl.
INLINE void reduce_batch(const acc_context_t* context, const arguments_t* arguments, const space_t* space,
                         const index_t* origin, index_t vector, index_t end, int threads_per_output, bool checked,
                         chains_t* chains) {
  index_t at[UNROLL_FACTOR][RANK];
  input_fetched_t raw[UNROLL_FACTOR];
  UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
    UNROLL for (int axis = 0; axis < KEPT_AXIS_COUNT; ++axis) at[d][axis] = origin[axis];
    at[d][VECTOR_AXIS] = vector + (checked && vector + d * threads_per_output >= end ? 0 : d * threads_per_output);
    if (KEPT_AXIS_COUNT < VECTOR_AXIS) unravel(space, at[d][VECTOR_AXIS], KEPT_AXIS_COUNT, RANK, at[d]);
    at[d][VECTOR_AXIS] = origin[VECTOR_AXIS] + at[d][VECTOR_AXIS] * VECTOR_WIDTH;
    input_fetch(arguments, at[d], &raw[d]);
  }
  UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
    if (checked && vector + d * threads_per_output >= end) continue;
    const index_t position = POSITION(space, at[d]);
    const index_t step = ACC_ORDERED ? 1 : space->axes[VECTOR_AXIS].position;
    EACH_LANE {
      const input_value_t value = input_get_lane(arguments, at[d], &raw[d], lane);
      const int chain = CHAINS > 1 ? lane : 0;
      ACC_SET(*chains, chain, acc_append(context, ACC_GET(*chains, chain), value, position + lane * step));
    }
  }
}

INLINE void reduce_chains(const acc_context_t* context, const arguments_t* arguments, const space_t* space,
                          const index_t* origin, index_t vector, index_t end, int threads_per_output,
                          chains_t* chains) {
  EACH_CHAIN ACC_SET(*chains, chain, acc_begin_run(context, origin[VECTOR_AXIS] + vector * VECTOR_WIDTH + chain));
#if ACC_COMPENSATED
  chains_t totals = *chains;
  acc_error_t errors[CHAINS];
  EACH_CHAIN errors[chain] = acc_make_zero_error();
#endif

  const index_t last_full_batch = end - (UNROLL_FACTOR - 1) * threads_per_output;
  while (vector < last_full_batch) {
    const index_t pause = ACC_COMPENSATED
                              ? min(last_full_batch, vector + BATCHES_PER_RUN * UNROLL_FACTOR * threads_per_output)
                              : last_full_batch;
#pragma unroll 1
    for (; vector < pause; vector += UNROLL_FACTOR * threads_per_output)
      reduce_batch(context, arguments, space, origin, vector, end, threads_per_output, false, chains);
#if ACC_COMPENSATED
    EACH_CHAIN {
      ACC_SET(totals, chain, acc_add_run(ACC_GET(totals, chain), ACC_GET(*chains, chain), &errors[chain]));
      ACC_SET(*chains, chain, acc_begin_run(context, origin[VECTOR_AXIS] + vector * VECTOR_WIDTH + chain));
    }
#endif
  }
  if (UNROLL_FACTOR > 1 && vector < end)
    reduce_batch(context, arguments, space, origin, vector, end, threads_per_output, true, chains);
#if ACC_COMPENSATED
  EACH_CHAIN ACC_SET(*chains, chain, acc_merge(ACC_GET(totals, chain), ACC_GET(*chains, chain)));
#endif
}

INLINE acc_t reduce_vectors(const acc_context_t* context, const arguments_t* arguments, const space_t* space,
                            const index_t* origin, index_t vector, index_t end, int threads_per_output) {
  chains_t chains;
  reduce_chains(context, arguments, space, origin, vector, end, threads_per_output, &chains);
  ACC_MERGE_CHAINS(chains, CHAINS);
  return ACC_GET(chains, 0);
}

#if ACC_INDEXED && ACC_ORDERED && !HAS_VECTOR_LOADS

// Up to here `reduce_short_range` is faster than chains, which have to be combined.
#define MAX_SHORT_LENGTH (sizeof(input_value_t) <= 4 && !HAS_SHARED_OUTPUTS ? 128 : 0)

#define FLOATS ((input_value_t)0.5f != 0)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

INLINE int get_bits(input_value_t value) {
  return FLOATS ? as_int((float)value) : (int)value ^ ((input_value_t)-1 < 0 ? 0 : INT_MIN);
}

// The least key is the winner's. Both zeros have one key.
INLINE int16 get_keys(int16 bits) {
  const int16 size = bits & INT_MAX, order = FLOATS ? (size ^ bits >> 31) - (bits >> 31) : bits;
  const int16 keys = ACC_IS_MAXIMUM ? ~order : order;
  return FLOATS ? (size > 0x7F800000 ? (int16)(ACC_SKIP_NAN ? INT_MAX : INT_MIN) : keys) : keys;
}

INLINE int get_minimum(int16 values) {
  const int8 eight = LESSER(values.lo, values.hi);
  const int4 four = LESSER(eight.lo, eight.hi);
  const int2 two = LESSER(four.lo, four.hi);
  return LESSER(two.x, two.y);
}

// A few values of up to 32 bits, as integer minima with next to no branches. Vectors are counted back from the end,
// which is at least 16, so the last one may take in values before `begin`, or again some that it has seen.
INLINE acc_t reduce_short_range(const acc_context_t* context, const arguments_t* arguments, index_t* at, index_t begin,
                                int count) {
  int16 minimum = INT_MAX, position = INT_MAX;
#pragma unroll 1
  for (int left = count; left > 0; left -= 16) {
    const index_t first = max(begin + left - 16, (index_t)0);
    union {
      int lanes[16];
      int16 all;
    } bits;
    UNROLL for (int lane = 0; lane < 16; ++lane) {
      at[VECTOR_AXIS] = first + lane;
      bits.lanes[lane] = get_bits(input_load(arguments, at));
    }
    const int16 keys = get_keys(bits.all);
    const int16 positions = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + (int)(first - begin);
    const int16 wins = (positions >= 0) & (keys <= minimum);
    minimum = wins ? keys : minimum;
    position = wins ? positions : position;
  }
  const int best = get_minimum(minimum == get_minimum(minimum) ? position : INT_MAX);
  at[VECTOR_AXIS] = begin + best;
  return acc_from_value(context, input_load(arguments, at), at[VECTOR_AXIS]);
}

#else
#define MAX_SHORT_LENGTH 0
#endif

// `at` holds the kept coordinates, and `rows` counts the points of the reduced axes before the last.
INLINE acc_t reduce_range(const acc_context_t* context, const arguments_t* arguments, const space_t* space, index_t* at,
                          index_t begin, index_t end, index_t rows, assignment_t assignment) {
  at[VECTOR_AXIS] = begin;
  const int head = INPUT_IS_PEELED ? min(input_get_misalignment(arguments, at), end - begin) : 0;
  const index_t vector_count = end - begin < assignment.shortest ? 0 : (end - begin - head) / VECTOR_WIDTH;
  at[VECTOR_AXIS] = begin + head;
  acc_t acc = acc_make_empty(context);
  if (assignment.first < vector_count * rows)
    acc = reduce_vectors(context, arguments, space, at, assignment.first, min(assignment.end, vector_count * rows),
                         assignment.threads_per_output);
  if (VECTOR_WIDTH == 1 && assignment.shortest == 0) return acc;

  const int left = end - begin - vector_count * VECTOR_WIDTH;
  if (assignment.first_leftover >= left * rows) return acc;
  const index_t beyond = vector_count * VECTOR_WIDTH;
#if ACC_INDEXED && ACC_ORDERED && !HAS_VECTOR_LOADS
  if (sizeof(input_value_t) <= 4 && assignment.leftover_step == 1 && end >= 16 && left > 4) {
    const acc_t short_result = reduce_short_range(context, arguments, at, begin + beyond, left);
    return vector_count == 0 ? short_result : acc_merge(acc, short_result);
  }
#endif
  acc_t rest =
      acc_begin_run(context, begin + assignment.first_leftover + (assignment.first_leftover < head ? 0 : beyond));
  acc_error_t error = acc_make_zero_error();
#pragma unroll 1
  for (index_t i = assignment.first_leftover; i < left * rows; i += assignment.leftover_step) {
    const index_t row = KEPT_AXIS_COUNT == VECTOR_AXIS ? 0 : i / left;
    const int k = i - row * left;
    if (KEPT_AXIS_COUNT < VECTOR_AXIS) unravel(space, row, KEPT_AXIS_COUNT, VECTOR_AXIS, at);
    at[VECTOR_AXIS] = begin + k + (k < head ? 0 : beyond);
    if (ACC_COMPENSATED && KEPT_AXIS_COUNT < VECTOR_AXIS)
      rest = acc_add_run(rest, acc_from_value(context, input_load(arguments, at), POSITION(space, at)), &error);
    else
      rest = acc_append(context, rest, input_load(arguments, at), POSITION(space, at));
  }
  return acc_merge(acc, rest);
}

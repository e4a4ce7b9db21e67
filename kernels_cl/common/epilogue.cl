// The one way by which a kernel's results leave it: BEGIN_EPILOGUE, then `store` or `store_vector` for each result,
// then `finish_epilogue`. The host generates:
//
//   result_t, RESULT_IS_STRUCT  what the kernel computes: a value, or a struct of the fields `f0`, `f1`…
//   OUTPUT_HAS_EXPRESSION       whether the expression `postprocess` is applied to each result
//   OUTPUT_READS_OPERANDS       whether that needs the result's coordinates
//   OUTPUT_IS_MASKED            whether its second root says which results are stored
//   EACH_OUTPUT_ARRAY(USE)      each array's type, its parameter, its index, and the member of the value that it takes
//   OUTPUT_HAS_OFFSETS          whether `output_offsets` has each array's offset from the first
//   OUTPUT_AXIS                 the axis of vectors, and OUTPUT_IS_DENSE whether its stride is 1
//   OUTPUT_IS_ALIGNED           whether each vector is aligned
//   OUTPUT_IS_REDUCED           whether the values are also reduced; see epilogue_total.cl
//
// A kernel that stores vectors first defines OUTPUT_WIDTH.

#include "common/space.cl"
#include "common/vectors.cl"
#include <epilogue>
#include <output_array>

#ifndef OUTPUT_WIDTH
#define OUTPUT_WIDTH 1
#endif
#if RESULT_IS_STRUCT
#define POSTPROCESS_FIELD(result, field) (result).field
#else
#define POSTPROCESS_FIELD(result, field) (result)
#endif
#define POSTPROCESS_HAS_PASS(result, pass) true

#if OUTPUT_HAS_EXPRESSION
typedef result_t postprocess_result_t;
#include <postprocess>
typedef postprocess_value_t output_t;
#else
typedef result_t output_t;
#endif

#if OUTPUT_HAS_OFFSETS
#define OUTPUT_OFFSET(epilogue, index) (epilogue)->arguments->output_offsets.n[index]
#else
#define OUTPUT_OFFSET(epilogue, index) 0
#endif

#if OUTPUT_IS_REDUCED
#include <epilogue_total>
#endif

typedef struct {
  const arguments_t* arguments;
  const space_t* space;
#if OUTPUT_IS_REDUCED
  running_total_t* total;
  local total_t* local_buffer;
#endif
} epilogue_t;

// A point of the space. It carries its offset, so that a kernel moves it with one addition.
typedef struct {
  index_t offset;
#if OUTPUT_READS_OPERANDS
  index_t at[RANK];
#endif
} position_t;

// Declares `epilogue`. It is a macro, since only a kernel can declare local memory.
#if OUTPUT_IS_REDUCED
#define BEGIN_EPILOGUE()                  \
  local total_t total_buffer[GROUP_SIZE]; \
  running_total_t running_total;          \
  begin_total(arguments, &running_total); \
  epilogue_t epilogue = {arguments, &space, &running_total, total_buffer}
#else
#define BEGIN_EPILOGUE() epilogue_t epilogue = {arguments, &space}
#endif

INLINE index_t get_output_stride(const epilogue_t* epilogue, int axis) {
  return OUTPUT_IS_DENSE && axis == OUTPUT_AXIS ? 1 : epilogue->space->axes[axis].out;
}

// The coordinates from `axis_count` on are taken as 0.
INLINE position_t locate_output(const epilogue_t* epilogue, const index_t* at, int axis_count) {
  position_t position;
  position.offset = epilogue->space->out_offset;
  UNROLL for (int axis = 0; axis < RANK; ++axis) {
    position.offset += axis < axis_count ? at[axis] * get_output_stride(epilogue, axis) : 0;
#if OUTPUT_READS_OPERANDS
    position.at[axis] = axis < axis_count ? at[axis] : 0;
#endif
  }
  return position;
}

// For a kernel that knows the stride at compile time.
INLINE position_t advance_by_stride(position_t position, int axis, index_t step_count, index_t stride) {
  position.offset += step_count * stride;
#if OUTPUT_READS_OPERANDS
  position.at[axis] += step_count;
#endif
  return position;
}

INLINE position_t advance(const epilogue_t* epilogue, position_t position, int axis, index_t step_count) {
  return advance_by_stride(position, axis, step_count, get_output_stride(epilogue, axis));
}

INLINE output_t compute_output(const epilogue_t* epilogue, position_t position, result_t result) {
#if OUTPUT_READS_OPERANDS
  return postprocess_compute(epilogue->arguments, position.at, 0, 0, false, result);
#elif OUTPUT_HAS_EXPRESSION
  index_t origin[RANK];
  UNROLL for (int axis = 0; axis < RANK; ++axis) origin[axis] = 0;
  return postprocess_compute(epilogue->arguments, origin, 0, 0, false, result);
#else
  return result;
#endif
}

INLINE void reduce_output(epilogue_t* epilogue, output_t value, int chain) {
#if OUTPUT_IS_REDUCED
  add_to_total(epilogue->arguments, epilogue->total, value, chain);
#endif
}

// For a CPU's loop over neighbouring results, which has a `chain` of the reduction for each.
INLINE void store_in_chain(epilogue_t* epilogue, position_t position, result_t result, int chain) {
  const output_t value = compute_output(epilogue, position, result);
#if OUTPUT_IS_MASKED
  if (!value.f1) return;
#endif
#define STORE_ELEMENT(T, array, index, member) \
  epilogue->arguments->array[position.offset + OUTPUT_OFFSET(epilogue, index)] = value member;
  EACH_OUTPUT_ARRAY(STORE_ELEMENT)
  reduce_output(epilogue, value, chain);
}

INLINE void store(epilogue_t* epilogue, position_t position, result_t result) {
  store_in_chain(epilogue, position, result, 0);
}

#define EACH_OUTPUT_LANE UNROLL for (int lane = 0; lane < OUTPUT_WIDTH; ++lane)

INLINE void store_vector(epilogue_t* epilogue, position_t first, const result_t* results) {
#if OUTPUT_IS_ALIGNED || (OUTPUT_IS_DENSE && !OUTPUT_IS_MASKED && !HAS_VECTOR_LOADS)
  output_t values[OUTPUT_WIDTH];
#if OUTPUT_READS_OPERANDS && POSTPROCESS_WIDTH > 1
  postprocess_fetched_t raw;
  postprocess_fetch(epilogue->arguments, first.at, &raw);
  EACH_OUTPUT_LANE values[lane] = postprocess_compute(epilogue->arguments, first.at, lane, &raw, true, results[lane]);
#else
  EACH_OUTPUT_LANE values[lane] = compute_output(epilogue, advance(epilogue, first, OUTPUT_AXIS, lane), results[lane]);
#endif
#define STORE_LANES(T, array, index, member)                                                                \
  {                                                                                                         \
    T lanes[OUTPUT_WIDTH];                                                                                  \
    EACH_OUTPUT_LANE lanes[lane] = values[lane] member;                                                     \
    global T* const pointer = epilogue->arguments->array + (first.offset + OUTPUT_OFFSET(epilogue, index)); \
    if (OUTPUT_IS_ALIGNED)                                                                                  \
      WRITE_ALIGNED(T, OUTPUT_WIDTH, global, pointer, lanes);                                               \
    else                                                                                                    \
      WRITE_UNALIGNED(T, OUTPUT_WIDTH, pointer, lanes);                                                     \
  }
  EACH_OUTPUT_ARRAY(STORE_LANES)
  EACH_OUTPUT_LANE reduce_output(epilogue, values[lane], 0);
#else
  EACH_OUTPUT_LANE store(epilogue, advance(epilogue, first, OUTPUT_AXIS, lane), results[lane]);
#endif
}

INLINE void store_first_lanes(epilogue_t* epilogue, position_t first, const result_t* results, index_t count) {
  if (count >= OUTPUT_WIDTH)
    store_vector(epilogue, first, results);
  else
    EACH_OUTPUT_LANE if (lane < count) store(epilogue, advance(epilogue, first, OUTPUT_AXIS, lane), results[lane]);
}

// Each work-item of the group calls it, after its last store.
INLINE void finish_epilogue(epilogue_t* epilogue) {
#if OUTPUT_IS_REDUCED
  finish_total(epilogue->arguments, epilogue->total, epilogue->local_buffer);
#endif
  check_loops(epilogue->arguments);
}

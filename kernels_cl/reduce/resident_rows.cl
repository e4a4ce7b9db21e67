// Reduces each row one or more times, and then stores values that may depend on those results. A row is the last axis.
//
// THREADS_PER_ROW neighbouring work-items share a row, and each keeps UNROLL_FACTOR of its vectors in registers. On a
// CPU one work-item reads the row for each pass, from its cache.
//
// The expression's roots are what is stored, for each element and then for each row, and what the passes reduce. It
// reads their results, an `input_result_t`. EACH_PASS(USE) names the passes' accumulators, each with an instance of
// row_pass.cl. EACH_ROW_ARRAY lists the arrays that have an element for each row, at the space's positions plus
// `row_offsets`. Parameters: space, row_count.

#include "common/kernel.cl"
#include <row_results>

#define INPUT_FIELD(result, field) (result).fields.field
#define INPUT_HAS_PASS(result, pass) ((result).pass_count > pass)

typedef struct {
  row_fields_t fields;
  long pass_count;
} input_result_t;

#include "common/input.cl"
#define OUTPUT_WIDTH (HAS_VECTOR_LOADS ? VECTOR_WIDTH : 1)
#include "common/epilogue.cl"

#define ROWS_PER_GROUP (GROUP_SIZE / THREADS_PER_ROW)
#define MEMBER ((int)((uint)get_local_id(0) % THREADS_PER_ROW))
#define SLOT ((int)((uint)get_local_id(0) / THREADS_PER_ROW))

typedef struct {
  index_t at[RANK];
  index_t length;  // 0 beyond the last row
  input_fetched_t raw[UNROLL_FACTOR];
  input_result_t results;
} row_t;

// Moves `row->at` to each vector of the work-item.
#define EACH_VECTOR(row)                    \
  UNROLL for (int d = 0; d < UNROLL_FACTOR; \
              ++d) if (((row)->at[VECTOR_AXIS] = (d * THREADS_PER_ROW + MEMBER) * VECTOR_WIDTH) < (row)->length)

#include <passes>
#include <row_array>

KERNEL reduce_resident_rows(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  const index_t row_index = (index_t)get_group_id(0) * ROWS_PER_GROUP + SLOT;
  row_t row;
  unravel(&space, min(row_index, row_count - 1), 0, VECTOR_AXIS, row.at);
  row.length = row_index < row_count ? space.axes[VECTOR_AXIS].extent : 0;
  row.results.pass_count = 0;
#if HAS_VECTOR_LOADS
  EACH_VECTOR(&row) input_fetch(arguments, row.at, &row.raw[d]);
#endif

#define RUN_PASS(name)                      \
  local name##_t name##_buffer[GROUP_SIZE]; \
  name##_reduce_row(arguments, &row, name##_buffer);
  EACH_PASS(RUN_PASS)

  row.at[VECTOR_AXIS] = 0;
#if HAS_ROW_ARRAYS
  if (MEMBER == 0 && row.length > 0) {
    const input_value_t value = input_compute(arguments, row.at, 0, 0, false, row.results);
#define STORE_ROW(T, array, index, member) \
  array[row_offsets.n[index] + get_flat_position(&space, row.at)] = value member;
    EACH_ROW_ARRAY(STORE_ROW)
  }
#endif

#if HAS_VECTOR_LOADS
  EACH_VECTOR(&row) {
    result_t results[VECTOR_WIDTH];
    EACH_LANE results[lane] = input_compute(arguments, row.at, lane, &row.raw[d], true, row.results);
    store_vector(&epilogue, locate_output(&epilogue, row.at, RANK), results);
  }
#else
  const position_t first = locate_output(&epilogue, row.at, RANK);
  for (int i = 0; i < row.length; ++i)
    store(&epilogue, advance(&epilogue, first, VECTOR_AXIS, i),
          input_compute(arguments, row.at, i, 0, false, row.results));
#endif
  finish_epilogue(&epilogue);
}

// Reduces dense rows of LENGTH values, too short or too odd to be read in aligned vectors. With several COLUMNS, a row
// is a small matrix, and each of its columns is reduced.
//
// A group copies a TILE of whole rows to local memory as one flat range. Then each work-item makes whole results.
// A CPU reads them where they lie, and its compiler makes vectors of neighbouring rows. BY_WORDS reads a
// row of small values four bytes at a time. The space's axes are the row and the column, and HAS_DENSE_ROWS says that
// the output is dense. Parameters: space.

#include "common/input.cl"
#include "reduce/result.cl"
#if HAS_VECTOR_LOADS
#include "common/stage.cl"
#endif

#define ROW (LENGTH * COLUMNS)
#define TILE_ROWS (TILE / ROW)

#if HAS_VECTOR_LOADS
INLINE input_value_t read_row_element(local const input_value_t* tile, uint first, uint i) {
#if BY_WORDS
  local const uint* const words =
      (local const uint*)tile + first * sizeof(input_value_t) / 4 + i * sizeof(input_value_t) / 4;
  const uint pair[2] = {words[0], words[1]};
  return LANE_OF_WORD(
      input_value_t, shift_word(pair, ROW * sizeof(input_value_t) % 4 == 0 ? 0 : first * sizeof(input_value_t) % 4 * 8),
      i);
#else
  return tile[first + i * COLUMNS];
#endif
}
#endif

KERNEL reduce_short_rows(PARAMETERS) {
  BEGIN_KERNEL();
  acc_context_t context = acc_begin(arguments);
  BEGIN_EPILOGUE();
  const index_t first_row = (index_t)get_group_id(0) * TILE_ROWS;
  const int rows = min(space.axes[0].extent - first_row, (index_t)TILE_ROWS);
#if HAS_VECTOR_LOADS
  local input_value_t tile[TILE + (BY_WORDS ? 8 : 0)] __attribute__((aligned(16)));
  input_fetched_t raw[STAGE_UNROLL_FACTOR];
  fetch_batch(arguments, first_row * ROW, rows * ROW, 0, raw);
  stage_tile(arguments, first_row * ROW, rows * ROW, raw, tile);
  BARRIER();
#pragma unroll 1
#endif
  for (int output = get_local_id(0); output < rows * COLUMNS; output += GROUP_SIZE) {
    const int row = COLUMNS > 1 ? (uint)output / COLUMNS : output, column = output - row * COLUMNS;
    acc_t acc = acc_begin_run(&context, 0);
#if LENGTH > 64
#pragma unroll 32
#else
#pragma unroll
#endif
    for (int i = 0; i < LENGTH; ++i) {
#if HAS_VECTOR_LOADS
      acc = acc_append(&context, acc, read_row_element(tile, row * ROW + column, i), i);
#else
      const index_t at = (first_row + row) * ROW + i * COLUMNS + column;
      acc = acc_append(&context, acc, input_load(arguments, &at), i);
#endif
    }
    const index_t coordinates[] = {first_row + row, column};
    position_t position = locate_output(&epilogue, coordinates, RANK);
    if (HAS_DENSE_ROWS) position.offset = space.out_offset + first_row * COLUMNS + output;
    store(&epilogue, position, get_result(&context, acc));
  }
  finish_epilogue(&epilogue);
}

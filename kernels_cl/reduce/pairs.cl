// Reduces the columns of an expression of a lazy sum over pairs; see pair_tile.cl. With several splits, each stores
// partial results. Parameters: output_count.

#include "map/pair_tile.cl"
// It needs the input.
#include "reduce/result.cl"

#define VECTOR_COUNT (ROW_BLOCKS * ROW_VECTORS)
#define EACH_LANE FOR_LANES(ROW_WIDTH)

typedef ACC_BANK(ROW_WIDTH) bank_t;

struct sink {
  acc_context_t context;
  bank_t banks[VECTOR_COUNT];
  acc_error_t errors[VECTOR_COUNT][ROW_WIDTH];
};

// A CPU's vectors lie along the lanes. A check of the columns would keep its compiler from making them.
INLINE void append_columns(sink_t* sink, pair_tile_t* tile, int vector, int first_column, bool is_checked,
                           const term_value_t sums[ITEM_COLUMNS][ROW_WIDTH]) {
  const index_t first = tile->first_column + COLUMN_OFFSET(first_column);
  EACH_LANE {
    const acc_t total = ACC_GET(sink->banks[vector], lane);
    acc_t run = ACC_COMPENSATED ? acc_begin_run(&sink->context, first) : total;
    EACH_COLUMN {
      const index_t column = tile->at[COLUMN_AXIS] =
          first + c / COLUMN_WIDTH * COLUMN_THREADS * COLUMN_WIDTH + c % COLUMN_WIDTH;
      if (is_checked && column >= tile->end_column) continue;
      run = acc_append(&sink->context, run, input_compute(tile->arguments, tile->at, lane, 0, false, sums[c][lane]),
                       column);
    }
    ACC_SET(sink->banks[vector], lane, ACC_COMPENSATED ? acc_add_run(total, run, &sink->errors[vector][lane]) : run);
  }
}

INLINE void consume_vector(sink_t* sink, pair_tile_t* tile, int vector, int first_column,
                           const term_value_t sums[ITEM_COLUMNS][ROW_WIDTH]) {
  tile->at[ROW_AXIS] = get_row(tile, ROW_OFFSET(vector));
  if (tile->first_column + COLUMN_OFFSET(first_column + ITEM_COLUMNS - 1) < tile->end_column)
    append_columns(sink, tile, vector, first_column, false, sums);
  else if (tile->first_column + COLUMN_OFFSET(first_column) < tile->end_column)
    append_columns(sink, tile, vector, first_column, true, sums);
}

KERNEL reduce_pairs(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  pair_tile_t tile = begin_tile(arguments, &space);
  sink_t sink;
  sink.context = acc_begin(arguments);
  const index_t own_column = tile.first_column + COLUMN_OFFSET(0);
  UNROLL_LANES for (int vector = 0; vector < VECTOR_COUNT; ++vector) EACH_LANE {
    ACC_SET(sink.banks[vector], lane,
            own_column < tile.end_column ? acc_begin_run(&sink.context, own_column) : acc_make_empty(&sink.context));
    sink.errors[vector][lane] = acc_make_zero_error();
  }
  VISIT_TILES(&tile, &sink);

  local acc_t totals[COLUMN_THREADS * TILE_ROWS];
  UNROLL_LANES for (int vector = 0; vector < VECTOR_COUNT; ++vector)
      EACH_LANE totals[(uint)get_local_id(0) / ROW_THREADS * TILE_ROWS + ROW_OFFSET(vector) + lane] =
          ACC_GET(sink.banks[vector], lane);
  acc_reduce_local(totals, COLUMN_THREADS, TILE_ROWS);
  for (int offset = get_local_id(0); offset < TILE_ROWS; offset += GROUP_SIZE) {
    tile.at[ROW_AXIS] = get_row(&tile, offset);
    // A vector that moved back repeats rows of the one before.
    if (tile.at[ROW_AXIS] < tile.first_row + offset / ROW_WIDTH * ROW_WIDTH) continue;
    store(&epilogue, move_to_split(locate_output(&epilogue, tile.at, COLUMN_AXIS), tile.split, output_count),
          get_result(&sink.context, totals[offset]));
  }
  finish_epilogue(&epilogue);
}

// Stores an expression of a lazy sum over pairs; see pair_tile.cl. The rows are contiguous in the output.

#include "map/pair_tile.cl"
#define OUTPUT_WIDTH ROW_WIDTH
#include "common/epilogue.cl"

struct sink {
  epilogue_t* epilogue;
};

INLINE void consume_vector(sink_t* sink, pair_tile_t* tile, int vector, int first_column,
                           const term_value_t sums[ITEM_COLUMNS][ROW_WIDTH]) {
  tile->at[ROW_AXIS] = get_row(tile, ROW_OFFSET(vector));
  // The lanes before it belong to the vector before.
  const index_t first_lane = tile->first_row + ROW_OFFSET(vector) - tile->at[ROW_AXIS];
  EACH_COLUMN {
    tile->at[COLUMN_AXIS] = tile->first_column + COLUMN_OFFSET(first_column + c);
    if (tile->at[COLUMN_AXIS] >= tile->end_column) continue;
    const position_t position = locate_output(sink->epilogue, tile->at, RANK);
    result_t results[ROW_WIDTH];
    if (first_lane == 0) {
      EACH_ROW results[lane] = input_compute(tile->arguments, tile->at, lane, 0, false, sums[c][lane]);
      store_vector(sink->epilogue, position, results);
    } else if (!OUTPUT_IS_ALIGNED) {
      EACH_ROW if (lane >= first_lane) store(sink->epilogue, advance(sink->epilogue, position, ROW_AXIS, lane),
                                             input_compute(tile->arguments, tile->at, lane, 0, false, sums[c][lane]));
    }
  }
}

KERNEL map_pairs(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  pair_tile_t tile = begin_tile(arguments, &space);
  sink_t sink = {&epilogue};
  VISIT_TILES(&tile, &sink);
  finish_epilogue(&epilogue);
}

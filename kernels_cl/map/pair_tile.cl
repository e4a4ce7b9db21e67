// Computes an expression of a lazy sum over pairs in tiles, like a matrix product. The sum's `term` takes the value of
// `left`, which is the same for each column, and that of `right`, which is the same for each row. Those two are staged
// in local memory, STAGED_TERMS terms at a time. The expression `input` takes the sum.
//
// The axes are ROW_AXIS, then the columns and the terms as the last two; a group has one index of any other. Along the
// rows it has ROW_THREADS work-items, each with ROW_VECTORS vectors of ROW_WIDTH in registers, and that ROW_BLOCKS
// times in turn; likewise along the columns. A row's last vector moves back to stay whole. A group visits the tiles of
// `split_length` columns. HAS_CHUNKS says that there are more terms than are staged, and IS_COMPENSATED that the
// chunks' rounding errors are carried along. LEFT_FOLLOWS_TERMS and RIGHT_FOLLOWS_TERMS give the order of memory.
// Where tiles are few, a group sums only `term_split_length` terms, and the index of that split is the results' last
// coordinate. SUM_OPERATOR and `empty_sum` may also describe a minimum or a maximum.
//
// The including file defines `struct sink` and `consume_vector`, which gets the sums of one vector of rows.

#include "common/expression.cl"
#include <left>
#include <right>

typedef struct {
  left_value_t f0;
  right_value_t f1;
} term_result_t;
#define TERM_FIELD(result, field) (result).field
#define TERM_HAS_PASS(result, pass) true
#include <term>

typedef term_value_t input_result_t;
#define INPUT_FIELD(result, field) (result)
#define INPUT_HAS_PASS(result, pass) true
#include <input>

#include "common/space.cl"

#define COLUMN_AXIS (RANK - 2)
#define SUMMED_AXIS (RANK - 1)
#define TILE_ROWS (ROW_BLOCKS * ROW_VECTORS * ROW_THREADS * ROW_WIDTH)
#define TILE_COLUMNS (COLUMN_BLOCKS * COLUMN_VECTORS * COLUMN_THREADS * COLUMN_WIDTH)
#define ITEM_COLUMNS (COLUMN_VECTORS * COLUMN_WIDTH)
// The padding is against bank conflicts in staging.
#define LEFT_PITCH (TILE_ROWS + ROW_WIDTH)
#define RIGHT_PITCH (TILE_COLUMNS + COLUMN_WIDTH)

// Within the tile, of a work-item's vector and of its column.
#define ROW_OFFSET(vector) (((vector)*ROW_THREADS + (int)((uint)get_local_id(0) % ROW_THREADS)) * ROW_WIDTH)
#define COLUMN_OFFSET(column)                                                                               \
  (((column) / COLUMN_WIDTH * COLUMN_THREADS + (int)((uint)get_local_id(0) / ROW_THREADS)) * COLUMN_WIDTH + \
   (column) % COLUMN_WIDTH)

#define EACH_ROW_VECTOR UNROLL for (int v = 0; v < ROW_VECTORS; ++v)
#define EACH_COLUMN UNROLL for (int c = 0; c < ITEM_COLUMNS; ++c)
#define EACH_ROW UNROLL for (int lane = 0; lane < ROW_WIDTH; ++lane)

typedef struct {
  term_value_t n[ROW_VECTORS][ITEM_COLUMNS][ROW_WIDTH];
} sums_t;

typedef struct {
  const arguments_t* arguments;
  index_t at[RANK];
  index_t row_count, first_row, split, first_column, end_column, term_split, first_term, end_term;
} pair_tile_t;

INLINE pair_tile_t begin_tile(const arguments_t* arguments, const space_t* space) {
  pair_tile_t tile;
  tile.arguments = arguments;
  unravel(space, get_group_id(0), 0, RANK, tile.at);
  tile.term_split = tile.at[SUMMED_AXIS];
  tile.row_count = space->axes[ROW_AXIS].extent;
  tile.first_row = tile.at[ROW_AXIS] * TILE_ROWS;
  tile.split = tile.at[COLUMN_AXIS];
  tile.at[ROW_AXIS] = tile.at[COLUMN_AXIS] = 0;
  tile.first_column = tile.split * arguments->split_length;
  tile.end_column = min(space->axes[COLUMN_AXIS].extent, tile.first_column + arguments->split_length);
  tile.first_term = tile.term_split * arguments->term_split_length;
  tile.end_term = min(space->axes[SUMMED_AXIS].extent, tile.first_term + arguments->term_split_length);
  return tile;
}

// The row at this offset in the tile.
INLINE index_t get_row(const pair_tile_t* tile, uint offset) {
  return min(tile->first_row + (index_t)(offset / ROW_WIDTH * ROW_WIDTH), tile->row_count - ROW_WIDTH) +
         offset % ROW_WIDTH;
}

// Columns past the end repeat the last, so that a function sees only pairs that exist.
INLINE index_t get_column(const pair_tile_t* tile, int offset) {
  return min(tile->first_column + offset, tile->end_column - 1);
}

typedef struct sink sink_t;
INLINE void consume_vector(sink_t* sink, pair_tile_t* tile, int vector, int first_column,
                           const term_value_t sums[ITEM_COLUMNS][ROW_WIDTH]);

// Terms past the end repeat the last too, which leaves no branch between a work-item's loads.
#define DEFINE_STAGING(name, NAME, SIZE, AXIS, get_index)                                                 \
  INLINE void stage_##name(pair_tile_t* tile, index_t first_term, local name##_value_t* staged) {         \
    const uint item = (uint)get_local_id(0) % GROUP_SIZE;                                                 \
    _Pragma("unroll 16") for (uint first = 0; first < SIZE * STAGED_TERMS; first += GROUP_SIZE) {         \
      if (SIZE * STAGED_TERMS < GROUP_SIZE && item >= SIZE * STAGED_TERMS) continue;                      \
      const uint inner = NAME##_FOLLOWS_TERMS ? STAGED_TERMS : SIZE;                                      \
      const uint major = first / inner + item / inner, minor = first % inner + item % inner;              \
      const uint offset = NAME##_FOLLOWS_TERMS ? major : minor, k = NAME##_FOLLOWS_TERMS ? minor : major; \
      tile->at[AXIS] = get_index(tile, offset);                                                           \
      tile->at[SUMMED_AXIS] = min(first_term + (index_t)k, tile->end_term - 1);                           \
      staged[k * NAME##_PITCH + offset] = name##_load(tile->arguments, tile->at);                         \
    }                                                                                                     \
  }

DEFINE_STAGING(left, LEFT, TILE_ROWS, ROW_AXIS, get_row)
DEFINE_STAGING(right, RIGHT, TILE_COLUMNS, COLUMN_AXIS, get_column)

#if HAS_VECTOR_LOADS
#define READ_STAGED(T, N, pointer, values) READ_ALIGNED(T, N, local, pointer, values)
#else
#define READ_STAGED(T, N, pointer, values) UNROLL for (int i = 0; i < N; ++i)(values)[i] = (pointer)[i]
#endif

// The sums of the staged terms, for the vectors and columns from these on.
INLINE void add_terms(pair_tile_t* tile, local const left_value_t* left, local const right_value_t* right,
                      index_t first_term, int first_vector, int first_column, sums_t* sums) {
  const int count = min(tile->end_term - first_term, (index_t)STAGED_TERMS);
#if HAS_VECTOR_LOADS
#pragma unroll 2
#else
#pragma unroll 1
#endif
  for (int k = 0; k < count; ++k) {
    left_value_t rows[ROW_VECTORS][ROW_WIDTH];
    right_value_t columns[ITEM_COLUMNS];
    EACH_ROW_VECTOR READ_STAGED(left_value_t, ROW_WIDTH, left + k * LEFT_PITCH + ROW_OFFSET(first_vector + v), rows[v]);
    UNROLL for (int c = 0; c < ITEM_COLUMNS; c += COLUMN_WIDTH) READ_STAGED(
        right_value_t, COLUMN_WIDTH, right + k * RIGHT_PITCH + COLUMN_OFFSET(first_column + c), columns + c);
    tile->at[SUMMED_AXIS] = first_term + k;
    EACH_ROW_VECTOR EACH_COLUMN EACH_ROW {
      tile->at[ROW_AXIS] = get_row(tile, ROW_OFFSET(first_vector + v));
      tile->at[COLUMN_AXIS] = get_column(tile, COLUMN_OFFSET(first_column + c));
      const term_result_t pair = {rows[v][lane], columns[c]};
      sums->n[v][c][lane] = CONCAT(CONCAT(SUM_OPERATOR, _), sum_t)(
          sums->n[v][c][lane], term_compute(tile->arguments, tile->at, lane, 0, false, pair));
    }
  }
  tile->at[SUMMED_AXIS] = tile->term_split;
}

#define EACH_SUM EACH_ROW_VECTOR EACH_COLUMN EACH_ROW
#define SAVED_BLOCK_COUNT (HAS_CHUNKS ? ROW_BLOCKS * COLUMN_BLOCKS : 1)

// The whole group calls it.
INLINE void visit_tiles(pair_tile_t* tile, local left_value_t* left, local right_value_t* right, sink_t* sink) {
  const int chunk_count = HAS_CHUNKS ? CEIL_DIV(tile->end_term - tile->first_term, STAGED_TERMS) : 1;
  ROLLED for (bool is_first = true; tile->first_column < tile->end_column;
              tile->first_column += TILE_COLUMNS, is_first = false) {
    sums_t saved[SAVED_BLOCK_COUNT], errors[IS_COMPENSATED ? SAVED_BLOCK_COUNT : 1];
    for (int block = 0; HAS_CHUNKS && block < SAVED_BLOCK_COUNT; ++block) EACH_SUM {
        saved[block].n[v][c][lane] = tile->arguments->empty_sum;
        if (IS_COMPENSATED) errors[block].n[v][c][lane] = 0;
      }

    ROLLED for (int chunk = 0; chunk < chunk_count; ++chunk) {
      const index_t first_term = tile->first_term + (index_t)chunk * STAGED_TERMS;
      if (HAS_CHUNKS || is_first) stage_left(tile, first_term, left);
      stage_right(tile, first_term, right);
      BARRIER();
      for (int block = 0; block < ROW_BLOCKS * COLUMN_BLOCKS; ++block) {
        const int first_vector = block / COLUMN_BLOCKS * ROW_VECTORS,
                  first_column = block % COLUMN_BLOCKS * ITEM_COLUMNS;
        if (!HAS_VECTOR_LOADS && (tile->first_row + ROW_OFFSET(first_vector) >= tile->row_count ||
                                  tile->first_column + first_column >= tile->end_column))
          continue;
        sums_t sums;
        EACH_SUM sums.n[v][c][lane] =
            HAS_CHUNKS && !IS_COMPENSATED ? saved[block].n[v][c][lane] : tile->arguments->empty_sum;
        add_terms(tile, left, right, first_term, first_vector, first_column, &sums);
#if IS_COMPENSATED
        EACH_SUM sums.n[v][c][lane] =
            TYPED(add_compensated, sum_t)(saved[block].n[v][c][lane], sums.n[v][c][lane], &errors[block].n[v][c][lane]);
#endif
        if (HAS_CHUNKS) EACH_SUM saved[block].n[v][c][lane] = sums.n[v][c][lane];
        if (chunk == chunk_count - 1)
          EACH_ROW_VECTOR consume_vector(sink, tile, first_vector + v, first_column, sums.n[v]);
      }
      // At the loop's start, PoCL would take the branches before it to be the same for each work-item.
      BARRIER();
    }
  }
}

// Only a kernel can declare local memory.
#define VISIT_TILES(tile, sink)                                                       \
  local left_value_t left[STAGED_TERMS * LEFT_PITCH] __attribute__((aligned(16)));    \
  local right_value_t right[STAGED_TERMS * RIGHT_PITCH] __attribute__((aligned(16))); \
  visit_tiles(tile, left, right, sink)

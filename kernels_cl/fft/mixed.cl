// Transforms lines or images whose lengths have no prime factor above 13 in one trip through memory.
//
// A group holds ITEMS of HEIGHT x WIDTH complex points, and takes them through the steps of mixed_step.cl. The host
// generates those as `<steps>`, with EACH_STEP(USE). Between two steps, the points lie in local memory.
// Parameters: space, items, and roots, a table of ROOT_COUNT roots of unity.

#include "common/input.cl"
#define OUTPUT_WIDTH 2
#include "common/epilogue.cl"
typedef real_t part_t;
#include "fft/butterfly.cl"

typedef complex_t word_t;
#define IS_LINE (HEIGHT == 1)
#define UNTANGLING_ROOT(x) roots[(x) * (ROOT_COUNT / (2 * WIDTH))]
INLINE index_t get_mirror_row(index_t y) { return y == 0 ? 0 : HEIGHT - y; }
#include "fft/group.cl"

// The axes of a tile.
#define TILE_X 0
#define TILE_Y 1
#define TILE_ITEM 2

// An element of padding follows each `period` points of a row, unless that is 0.
INLINE uint get_local_index(uint row, uint x, uint period) { return row * ROW_STRIDE + x + (period ? x / period : 0); }

INLINE point_t read_local(const pass_t* pass, uint index) {
  const complex_t value = pass->local_buffer[index];
  return (point_t){value.x, value.y};
}

// Frequency (y, x) of a real signal, from the transform of its pairs.
INLINE point_t read_untangled(const pass_t* pass, uint first_row, uint y, uint x) {
  global const complex_t* const roots = pass->roots;
  point_t own = read_local(pass, get_local_index(first_row + y, x == WIDTH ? 0 : x, 0));
  point_t mirror = read_local(pass, get_local_index(first_row + get_mirror_row(y), x == 0 ? 0 : WIDTH - x, 0));
  untangle(&own, &mirror, UNTANGLING_ROOT(x));
  return scale_point(own, 0.5f);
}

// Items past the end read the last.
INLINE bool locate_item(const space_t* space, index_t items, uint item, index_t* at) {
  const index_t index = (index_t)get_group_id(0) * ITEMS + item;
  unravel(space, ITEMS > 1 ? min(index, items - 1) : index, 0, Y, at);
  at[ITEM_ROW] = item * HEIGHT;
  return ITEMS == 1 || index < items;
}

// A power from 1 to 3.
INLINE complex_t raise_root(complex_t root, int exponent) {
  const complex_t square = TYPED(multiply, complex_t)(root, root);
  return exponent == 1 ? root : exponent == 2 ? square : TYPED(multiply, complex_t)(root, square);
}

#include <steps>

KERNEL fft_mixed(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  local word_t local_buffer[ITEMS * HEIGHT * ROW_STRIDE];
#define RUN_STEP(step) step##_run(arguments, roots, local_buffer, &epilogue, &space, items);
  EACH_STEP(RUN_STEP)
  finish_epilogue(&epilogue);
}

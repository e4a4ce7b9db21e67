// A rank filter of 8- or 16-bit values, by Huang's sliding histogram. Each work-item has its own, in local memory, and
// slides it along its outputs: along x with SLIDES_ALONG_X, and else along y.
//
// A 16-bit value's high byte has one histogram. A second has the low bytes of the values with the selected high byte,
// and is built again when that changes.
//
// The parameter `runs` has RUN_COUNT runs of the window in that direction: each one's z, its offset in the plane, and
// the offset of its end. SELECTED_RANK is as in rank.cl.

#include "filter/tile.cl"
#include "filter/neighbours.cl"

#define IS_WIDE (sizeof(tile_value_t) == 2)
#define BIN_COUNT 256
#define SCRATCH_SIZE (2 * BIN_COUNT * GROUP_SIZE)
#define SCRATCH_PER_FILTER 0
#define STEP (SLIDES_ALONG_X ? 1 : PITCH)
#define MIN_VALUE (tile_value_t)(~MAX_TILE_VALUE)
#define BIN(histogram, index) (histogram)->bins[(index)*GROUP_SIZE]

typedef int filter_t;

typedef struct {
  local ushort* bins;
  int pivot;
  int lower_count;  // of the values below the pivot
} histogram_t;

INLINE void clear_histogram(histogram_t* histogram) {
  for (int i = 0; i < BIN_COUNT; ++i) BIN(histogram, i) = 0;
  histogram->lower_count = 0;
}

INLINE void add_byte(histogram_t* histogram, int byte, int count) {
  BIN(histogram, byte) += count;
  histogram->lower_count += byte < histogram->pivot ? count : 0;
}

INLINE void move_pivot(histogram_t* histogram, int rank) {
  while (histogram->lower_count > rank) histogram->lower_count -= BIN(histogram, --histogram->pivot);
  while (histogram->lower_count + BIN(histogram, histogram->pivot) <= rank)
    histogram->lower_count += BIN(histogram, histogram->pivot++);
}

// Either histogram may be null. `low` is of the values whose high byte is `prefix`.
INLINE void add_value(histogram_t* high, histogram_t* low, int prefix, tile_value_t value, int count) {
  const int key = value - MIN_VALUE;
  if (high) add_byte(high, IS_WIDE ? key >> 8 : key, count);
  if (IS_WIDE && low && key >> 8 == prefix) add_byte(low, key & 255, count);
}

INLINE void add_window(histogram_t* high, histogram_t* low, int prefix, const neighbours_t* around) {
  ROLLED for (int i = 0; i < RUN_COUNT; ++i) {
    global const int* const run = around->arguments->runs + 3 * i;
    local const tile_value_t* const corner = get_corner(around, run[0]);
    for (int offset = run[1], end = run[2]; offset < end; offset += STEP)
      add_value(high, low, prefix, corner[offset], 1);
  }
}

INLINE void start_filter(filter_t* filter, int index, const arguments_t* arguments, local tile_value_t* scratch,
                         index_t channel) {}

INLINE void filter_plane(filter_t* filter, const arguments_t* arguments, local const tile_value_t* planes, int slot,
                         local tile_value_t* scratch, int rows, int columns, tile_value_t results[ROWS * SPAN]) {
  local ushort* const bins = (local ushort*)scratch + get_local_id(0);
  histogram_t high = {bins, 0, 0}, low = {bins + IS_WIDE * BIN_COUNT * GROUP_SIZE, 0, 0};
  const int length = SLIDES_ALONG_X ? columns : rows, line_count = length <= 0 ? 0 : SLIDES_ALONG_X ? rows : columns;
  ROLLED for (int line = 0; line < line_count; ++line) {
    neighbours_t around = {arguments, planes + ITEM_Y * ROWS * PITCH + ITEM_X * SPAN + line * (PITCH + 1 - STEP),
                           (slot + PLANES - (WINDOW_Z - 1)) % PLANES};
    clear_histogram(&high);
    add_window(&high, 0, 0, &around);
    int prefix = -1;
    ROLLED for (int position = 0; position < length; ++position) {
      for (int i = 0; position > 0 && i < RUN_COUNT; ++i) {
        global const int* const run = around.arguments->runs + 3 * i;
        local const tile_value_t* const corner = get_corner(&around, run[0]) - STEP;
        const tile_value_t leaving = corner[run[1]], entering = corner[run[2]];
        add_value(&high, &low, prefix, leaving, -1);
        add_value(&high, &low, prefix, entering, 1);
      }
      move_pivot(&high, SELECTED_RANK);
      if (IS_WIDE && high.pivot != prefix) {
        prefix = high.pivot;
        clear_histogram(&low);
        add_window(0, &low, prefix, &around);
      }
      if (IS_WIDE) move_pivot(&low, SELECTED_RANK - high.lower_count);
      results[SLIDES_ALONG_X ? line * SPAN + position : position * SPAN + line] =
          (IS_WIDE ? high.pivot << 8 | low.pivot : high.pivot) + MIN_VALUE;
      around.elements += STEP;
    }
  }
}

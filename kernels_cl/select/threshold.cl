// Top-k with a group for each split of a line. See runs.cl.
//
// The entries of a tile that beat a threshold are appended to a buffer in local memory. If they are too many, each
// work-item appends only its best one, and the buffer is sorted and cut to `run_length`, which gives a new threshold.
//
// Macros: UNROLL_FACTOR, a work-item's vectors in a tile; CAPACITY, a power of two above `run_length` plus GROUP_SIZE.
// Parameters: space, split_count, split_length, first_position.

#include "common/input.cl"
#include "select/runs.cl"

#define ITEM_COUNT (UNROLL_FACTOR * VECTOR_WIDTH)
#define EACH_ITEM UNROLL for (int i = 0; i < ITEM_COUNT; ++i)
#define ITEM_OFFSET(i) ((i) / VECTOR_WIDTH * GROUP_SIZE * VECTOR_WIDTH + (i) % VECTOR_WIDTH)
#define ITEM_ENTRY(i) make_entry(values[i], first_position + first + ITEM_OFFSET(i))

// A bitonic sort of `count` entries, and of enough empty ones to fill a run. Barriers surround it.
INLINE void sort_entries(local entry_t* buffer, int count, int run_length) {
  const int size = 1 << (32 - clz(max(max(count, run_length), 2) - 1));
  for (int i = count + get_local_id(0); i < size; i += GROUP_SIZE) buffer[i] = EMPTY_ENTRY;
  BARRIER();
  ROLLED for (int half_size = 1; half_size < size; half_size *= 2) {
    ROLLED for (int stride = half_size; stride > 0; stride /= 2) {
      ROLLED for (int pair = get_local_id(0); pair < size / 2; pair += GROUP_SIZE) {
        const int low = pair + (pair & -stride), high = low ^ (stride == half_size ? 2 * stride - 1 : stride);
        const entry_t a = buffer[low], b = buffer[high];
        if (!precedes(b, a)) continue;
        buffer[low] = b;
        buffer[high] = a;
      }
      BARRIER();
    }
  }
}

// Returns a bit for each value that exists.
INLINE uint load_items(const arguments_t* arguments, index_t* at, index_t first, index_t end, element_t* values) {
  if (first + ITEM_OFFSET(ITEM_COUNT - 1) < end) {
    input_fetched_t raw[UNROLL_FACTOR];
    UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
      at[SELECTED_AXIS] = first + ITEM_OFFSET(d * VECTOR_WIDTH);
      input_fetch(arguments, at, &raw[d]);
    }
    EACH_ITEM {
      at[SELECTED_AXIS] = first + ITEM_OFFSET(i - i % VECTOR_WIDTH);
      values[i] = input_get_lane(arguments, at, &raw[i / VECTOR_WIDTH], i % VECTOR_WIDTH);
    }
    return (1u << ITEM_COUNT) - 1;
  }
  uint exists = 0;
  EACH_ITEM {
    at[SELECTED_AXIS] = first + ITEM_OFFSET(i);
    values[i] = at[SELECTED_AXIS] < end ? input_load(arguments, at) : 0;
    exists |= (uint)(at[SELECTED_AXIS] < end) << i;
  }
  return exists;
}

KERNEL select_by_threshold(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  local entry_t buffer[CAPACITY];
  local uint offered_count;
  const index_t line = divide_index(get_group_id(0), split_count);
  const index_t split = (index_t)get_group_id(0) - line * split_count.n;
  const index_t end = min(space.axes[SELECTED_AXIS].extent, (split + 1) * split_length);
  index_t at[RANK];
  unravel(&space, line, 0, SELECTED_AXIS, at);
  if (get_local_id(0) == 0) offered_count = 0;
  BARRIER();

  entry_t threshold = EMPTY_ENTRY;
  int count = 0;
  uint seen_count = 0;
  ROLLED for (index_t tile = split * split_length; tile < end; tile += GROUP_SIZE * ITEM_COUNT) {
    const index_t first = tile + get_local_id(0) * VECTOR_WIDTH;
    element_t values[ITEM_COUNT];
    uint pending = load_items(arguments, at, first, end, values);
    int slot, added_count;
    while (true) {
      EACH_ITEM pending &= ~((uint)!precedes(ITEM_ENTRY(i), threshold) << i);
      slot = count + (pending != 0 ? atomic_add(&offered_count, popcount(pending)) - seen_count : 0);
      BARRIER();
      added_count = offered_count - seen_count;
      seen_count += added_count;
      BARRIER();
      if (count + added_count <= CAPACITY - GROUP_SIZE) break;

      entry_t best = EMPTY_ENTRY;
      uint best_bit = 0;
      EACH_ITEM {
        if ((pending >> i & 1) == 0 || !precedes(ITEM_ENTRY(i), best)) continue;
        best = ITEM_ENTRY(i);
        best_bit = 1u << i;
      }
      pending ^= best_bit;
      buffer[count + get_local_id(0)] = best;
      sort_entries(buffer, count + GROUP_SIZE, run_length);
      count = min(count + GROUP_SIZE, (int)run_length);
      threshold = buffer[run_length - 1];
    }
    EACH_ITEM if ((pending >> i & 1) != 0) buffer[slot++] = ITEM_ENTRY(i);
    count += added_count;
  }

  sort_entries(buffer, count, run_length);
  for (int rank = get_local_id(0); rank < run_length; rank += GROUP_SIZE)
    store_entry(&epilogue, line, split, rank, buffer[rank]);
  finish_epilogue(&epilogue);
}

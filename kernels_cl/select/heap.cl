// Top-k with a work-item for each split of a line, which keeps its best entries in a heap. See runs.cl.
//
// Macros: CAPACITY, at least `run_length`, or 0 where the heaps are in the parameter `heaps`.
// Parameters: space, task_count (lines times splits), split_count, split_length, first_position.

#include "common/input.cl"
#include "select/runs.cl"

#if CAPACITY > 0
#define HEAP_SPACE private
#else
#define HEAP_SPACE global
#endif

// The worst entry is at the root.
INLINE void sift_down(HEAP_SPACE entry_t* heap, int size, int index, entry_t entry) {
  for (int child = 2 * index + 1; child < size; child = 2 * index + 1) {
    child += precedes(heap[child], heap[min(child + 1, size - 1)]);
    if (!precedes(entry, heap[child])) break;
    heap[index] = heap[child];
    index = child;
  }
  heap[index] = entry;
}

KERNEL select_by_heap(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  const index_t task = get_global_id(0);
  if (task >= task_count) return;
  const index_t line = divide_index(task, split_count), split = task - line * split_count.n;
  const index_t end = min(space.axes[SELECTED_AXIS].extent, (split + 1) * split_length);
  index_t at[RANK];
  unravel(&space, line, 0, SELECTED_AXIS, at);

#if CAPACITY > 0
  entry_t heap[CAPACITY];
#else
  global entry_t* const heap = (global entry_t*)heaps + task * run_length;
#endif
  const int size = run_length;
  ROLLED for (int i = size - 1; i >= 0; --i) {
    at[SELECTED_AXIS] = split * split_length + i;
    sift_down(heap, size, i,
              at[SELECTED_AXIS] < end ? make_entry(input_load(arguments, at), first_position + at[SELECTED_AXIS])
                                      : EMPTY_ENTRY);
  }

  // A later element loses a tie, so keys alone decide. Most vectors hold no better one.
  ROLLED for (index_t first = split * split_length + size; first < end; first += VECTOR_WIDTH) {
    const int count = min(end - first, (index_t)VECTOR_WIDTH);
    const order_key_t threshold = heap[0].x;
    element_t values[VECTOR_WIDTH];
    uint candidates = 0;
    if (count == VECTOR_WIDTH) {
      at[SELECTED_AXIS] = first;
      input_fetched_t raw;
      input_fetch(arguments, at, &raw);
      EACH_LANE values[lane] = input_get_lane(arguments, at, &raw, lane);
      EACH_LANE candidates |= (uint)(make_key(values[lane]) < threshold) << lane;
    } else {
      ROLLED for (int lane = 0; lane < count; ++lane) {
        at[SELECTED_AXIS] = first + lane;
        values[lane] = input_load(arguments, at);
      }
      candidates = (1u << count) - 1;
    }
    for (; candidates != 0; candidates &= candidates - 1) {
      const int lane = 31 - clz(candidates & -candidates);
      const entry_t entry = make_entry(values[lane], first_position + first + lane);
      if (precedes(entry, heap[0])) sift_down(heap, size, 0, entry);
    }
  }

  ROLLED for (int rank = size - 1; rank >= 0; --rank) {
    store_entry(&epilogue, line, split, rank, heap[0]);
    sift_down(heap, rank, 0, heap[rank]);
  }
  finish_epilogue(&epilogue);
}

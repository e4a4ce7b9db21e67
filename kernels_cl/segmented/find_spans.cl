// Checks the offsets of ragged segments, and cuts the work into spans of equal cost.
//
// The merge path steps through the values, with one extra step at the end of each segment. Span s is the steps from
// s * span on. For each, this finds the segment that the path is in, with a search of WAYS probes at a time.
// Work-items below `spans` search; all of them check. An error's code is the complement of the first bad index.
// Macros: offset_t. Parameters: all_offsets, first_offset, segments, span, spans, span_segments, offset_error, values.

#include "common/kernel.cl"

#define CHECKS 8
#define WAYS 8

// It has no branches, so that the loads overlap.
INLINE index_t find_invalid_offset(global const offset_t* offsets, index_t first, index_t last, index_t values,
                                   bool near_ends) {
  index_t bad = -1;
  UNROLL for (int k = CHECKS - 1; k >= 0; --k) {
    const index_t i = near_ends ? min(first + k * GROUP_SIZE, last) : first + k * GROUP_SIZE;
    const offset_t offset = offsets[i], before = offsets[near_ends ? max(i - 1, (index_t)0) : i - 1];
    bad = ((ulong)offset > (ulong)values) | (offset < before) ? i : bad;
  }
  return bad;
}

KERNEL find_spans(PARAMETERS) {
  BEGIN_KERNEL();
  global const offset_t* const offsets = all_offsets + first_offset;
  const index_t first_check = (index_t)get_group_id(0) * CHECKS * GROUP_SIZE;
  const index_t own = first_check + (index_t)get_local_id(0);
  const bool inner = first_check > 0 && first_check + CHECKS * GROUP_SIZE <= segments;
  const index_t bad = inner ? find_invalid_offset(offsets, own, segments, values, false)
                            : find_invalid_offset(offsets, own, segments, values, true);
  if (bad >= 0) atomic_max(&arguments->offset_error->code, ~(uint)min((ulong)bad, 0xFFFFFFFEul));

  const index_t id = get_global_id(0);
  if (id > spans) return;
  const ulong steps = (ulong)id * span + (ulong)offsets[0];
  index_t low = 0, high = segments;
  while (low < high) {
    const index_t first = low, step = (high - low) / WAYS + 1;
    bool before[WAYS];
    UNROLL for (int k = 0; k < WAYS; ++k) {
      const index_t probe = min(first + (k + 1) * step - 1, high - 1);
      before[k] = (ulong)offsets[probe + 1] + probe < steps;
    }
    int passed = 0;
    UNROLL for (int k = 0; k < WAYS; ++k) passed += before[k];
    low = min(first + passed * step, high);
    high = min(low + step - 1, high);
  }
  span_segments[id] = low;
}

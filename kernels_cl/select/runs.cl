// What the kernels of top-k share. Each makes sorted runs of `run_length` entries, padded with empty ones. With
// IS_LAST a line has one run, which goes to the epilogue. Otherwise the runs are stored in `runs`, where a line has
// `run_count` of them and this launch's start at `first_run`.
//
// The last axis of `space` is the selected one. Macros: entry_t, a pair of order_key_t; SKIP_NAN.

#include "common/epilogue.cl"
#include "common/order_key.cl"

#define SELECTED_AXIS (RANK - 1)
#define EMPTY_ENTRY ((entry_t)(MAX_KEY))

// Both zeros have one key.
INLINE order_key_t make_key(element_t value) {
  return SKIP_NAN && value != value ? MAX_KEY : to_order_key(IS_FLOATING && value == 0 ? 0 : value);
}

// The second member is twice the position, plus one for a negative zero.
INLINE entry_t make_entry(element_t value, index_t position) {
#if IS_FLOATING
  if (SKIP_NAN && value != value) return EMPTY_ENTRY;
  return (entry_t)(make_key(value), 2 * (order_key_t)position + (CONCAT(as_, signed_bits_t)(value) == SIGN_BIT));
#else
  return (entry_t)(make_key(value), 2 * (order_key_t)position);
#endif
}

INLINE bool precedes(entry_t a, entry_t b) {
  if (sizeof a == 8) return upsample((uint)a.x, (uint)a.y) < upsample((uint)b.x, (uint)b.y);
  return (a.x < b.x) | ((a.x == b.x) & (a.y < b.y));
}

INLINE void store_entry(epilogue_t* epilogue, index_t line, index_t run, index_t rank, entry_t entry) {
  const arguments_t* const arguments = epilogue->arguments;
#if IS_LAST
  index_t at[RANK];
  unravel(epilogue->space, line, 0, SELECTED_AXIS, at);
  at[SELECTED_AXIS] = rank;
  const element_t value = from_order_key(entry.x);
  result_t result;
  result.f0 = IS_FLOATING && entry.y % 2 != 0 && value == 0 ? -value : value;
  result.f1 = entry.y == MAX_KEY ? -1 : (long)(entry.y / 2);
  store(epilogue, locate_output(epilogue, at, RANK), result);
#else
  const index_t slot = line * arguments->run_count + arguments->first_run + run;
  ((global entry_t*)arguments->runs)[slot * arguments->run_length + rank] = entry;
#endif
}

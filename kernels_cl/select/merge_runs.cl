// Merges each `fan_in` neighbouring runs of `sources` into one, of which it keeps `run_length` entries. See runs.cl.
//
// A work-item has one entry, and finds its rank by a binary search in each other run. Missing runs count as empty.
// Parameters: space, entry_count, fan_in, source_length, source_count, padded_source_count.

#include "select/runs.cl"

KERNEL merge_runs(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  const index_t item = get_global_id(0);
  if (item >= entry_count) return;
  const index_t slot = divide_index(item, source_length), line = divide_index(slot, padded_source_count);
  const index_t own_run = slot - line * padded_source_count.n, length = source_length.n;
  global const entry_t* const entries = (global const entry_t*)sources + line * source_count * length;
  index_t rank = item - slot * length;
  const entry_t entry = own_run < source_count ? entries[own_run * length + rank] : EMPTY_ENTRY;

  const index_t merged_run = divide_index(own_run, fan_in);
  for (index_t run = merged_run * fan_in.n; run < (merged_run + 1) * fan_in.n && rank < run_length; ++run) {
    if (run == own_run) continue;
    // Only empty entries are equal, and those of the earlier run come first.
    index_t low = own_run >= source_count && run < own_run ? length : 0;
    for (index_t high = run < source_count ? length : 0; low < high;) {
      const index_t middle = low + (high - low) / 2;
      const entry_t other = entries[run * length + middle];
      const bool is_before = run < own_run ? !precedes(entry, other) : precedes(other, entry);
      low = is_before ? middle + 1 : low;
      high = is_before ? high : middle;
    }
    rank += low;
  }
  if (rank < run_length) store_entry(&epilogue, line, merged_run, rank, entry);
  finish_epilogue(&epilogue);
}

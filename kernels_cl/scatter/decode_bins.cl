// Stores the value of each bin; see bins.cl. A work-item has one, which it merges from `table_count` tables.
// Parameters: space, bins, table_length, and any earlier_bins.

#include "common/epilogue.cl"
#include "scatter/bins.cl"

KERNEL decode_bins(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  const index_t index = get_global_id(0);
  if (index >= space.axes[0].extent) return;
  bin_t bin = make_bin(0);
  for (index_t table = 0; table < table_count; ++table)
    bin = merge_bins(bin, ((global const bin_t*)bins)[table * table_length + index]);
#if PASS == PASS_FLOATING_SUM || PASS == PASS_LOW_KEY
  const uint earlier = earlier_bins[index];
#else
  const uint earlier = 0;
#endif
  store(&epilogue, locate_output(&epilogue, &index, 1), decode_bin(bin, earlier));
}

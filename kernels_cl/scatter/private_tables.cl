// Like scatter.cl, for a CPU: each group is one work-item, whose own table of `table_length` bins in `bins` needs no
// atomics. The order of its terms is fixed, so one pass is deterministic.

#include "scatter/bins.cl"
typedef global bin_t* table_t;
#include "scatter/range.cl"

INLINE void merge_term(const arguments_t* arguments, table_t table, uint index, bin_t term) {
  table[index] = merge_bins(table[index], term);
}

KERNEL scatter_privately(PARAMETERS) {
  BEGIN_KERNEL();
  global bin_t* const table = (global bin_t*)bins + (index_t)get_group_id(0) * table_length;
  for (index_t i = 0; i < table_length; ++i) table[i] = make_bin(0);
  merge_range(arguments, &space, table);
}

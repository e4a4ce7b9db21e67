// What the scans share. A line is scanned in `split_count` splits of `split_length`, with no order between them. Where
// there are several, one launch STORES_TOTALS of the splits in `totals`. Those are scanned, and then a launch that
// READS_TOTALS starts each split from them.

#include "reduce/result.cl"

// `index` is that of the split before.
INLINE acc_t load_carry(const acc_context_t* context, const arguments_t* arguments, bool is_first, index_t index) {
#if READS_TOTALS
  if (!is_first) return acc_make(arguments->totals[index], 1);
#endif
  return acc_make_empty(context);
}

INLINE void store_total(const arguments_t* arguments, index_t index, acc_t total) {
#if STORES_TOTALS
  arguments->totals[index] = acc_get_value(total);
#endif
}

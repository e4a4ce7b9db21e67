// A group's traversal of its `range_length` neighbouring vectors. The input has the label and then any value. The
// including file defines `table_t` before, and `merge_term` after.
//
// Macros: UNROLL_FACTOR, CHECKS_LABELS, HAS_COLUMNS; HAS_ALL_BINS, or else only `bin_count` from `first_bin` on.
// Parameters: space, whose positions are the columns; vector_count, range_length, label_count, column_count, and where
// they apply earlier_bins and label_error.

#include "common/input.cl"
#include "common/space.cl"
#include "scatter/bins.cl"

INLINE void merge_term(const arguments_t* arguments, table_t table, uint index, bin_t term);

INLINE void merge_element(const arguments_t* arguments, table_t table, input_value_t element, index_t column) {
#if CHECKS_LABELS
  if ((ulong)(long)element.f0 >= (ulong)arguments->label_count) {
    quartet_raise(arguments->label_error, 1, element.f0);
    return;
  }
#endif
  const index_t position = (index_t)element.f0 * (HAS_COLUMNS ? arguments->column_count : 1) + column;
  if (!HAS_ALL_BINS && (position < arguments->first_bin || position - arguments->first_bin >= arguments->bin_count))
    return;
  const uint index = HAS_ALL_BINS ? position : position - arguments->first_bin;
#if PASS == PASS_COUNT
  const bin_t term = encode_term(0, 0);
#elif PASS == PASS_FLOATING_SUM || PASS == PASS_LOW_KEY
  const bin_t term = encode_term(element.f1, arguments->earlier_bins[index]);
#else
  const bin_t term = encode_term(element.f1, 0);
#endif
  merge_term(arguments, table, index, term);
}

INLINE void merge_range(const arguments_t* arguments, const space_t* space, table_t table) {
  const index_t begin = (index_t)get_group_id(0) * arguments->range_length;
  const index_t end = min(arguments->vector_count, begin + arguments->range_length);
  const index_t extent = space->axes[VECTOR_AXIS].extent;
  const index_t column_step = HAS_COLUMNS ? space->axes[VECTOR_AXIS].position : 0;
  ROLLED for (index_t first = begin + get_local_id(0); first < end; first += UNROLL_FACTOR * GROUP_SIZE) {
    index_t at[UNROLL_FACTOR][RANK];
    input_fetched_t raw[UNROLL_FACTOR];
    UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
      unravel(space, first + d * GROUP_SIZE < end ? first + d * GROUP_SIZE : first, 0, RANK, at[d]);
      at[d][VECTOR_AXIS] *= VECTOR_WIDTH;
      if (at[d][VECTOR_AXIS] + VECTOR_WIDTH <= extent) input_fetch(arguments, at[d], &raw[d]);
    }
    UNROLL for (int d = 0; d < UNROLL_FACTOR; ++d) {
      if (first + d * GROUP_SIZE >= end) continue;
      index_t column = HAS_COLUMNS ? get_flat_position(space, at[d]) : 0;
      if (at[d][VECTOR_AXIS] + VECTOR_WIDTH <= extent) {
        EACH_LANE merge_element(arguments, table, input_get_lane(arguments, at[d], &raw[d], lane),
                                column + lane * column_step);
        continue;
      }
      ROLLED for (; at[d][VECTOR_AXIS] < extent; ++at[d][VECTOR_AXIS], column += column_step)
          merge_element(arguments, table, input_load(arguments, at[d]), column);
    }
  }
}

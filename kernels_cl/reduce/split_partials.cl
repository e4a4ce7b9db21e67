// For combine_partials.cl: each split of a reduction has one partial result for each output.
// Parameters: output_count, partial_count.

#define HAS_LONG_RANGES 0

INLINE range_t find_partials(const arguments_t* arguments, index_t output) {
  const bool exists = output < arguments->output_count;
  const range_t range = {output, exists ? arguments->partial_count : 0, arguments->output_count, exists ? output : -1,
                         0};
  return range;
}

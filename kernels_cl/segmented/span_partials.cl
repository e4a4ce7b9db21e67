// For combine_partials.cl: the partial results of the segment that a span starts in, if it also ends there.
// reduce_spans.cl says where they are, and find_spans.cl lists the parameters.

#define HAS_LONG_RANGES 1

INLINE range_t find_partials(const arguments_t* arguments, index_t id) {
  global const offset_t* const offsets = arguments->all_offsets + arguments->first_offset;
  range_t range = {0, 0, 1, -1, 0};
  const uint code = arguments->offset_error->code;
  if (code != 0 && id == 0) arguments->offset_error->value = offsets[~code];
  if (code != 0 || id == 0 || id >= arguments->spans) return range;

  const index_t segment = arguments->span_segments[id];
  if (segment >= arguments->span_segments[id + 1]) return range;
  range.output = segment;
  range.first_position = offsets[segment];
  // The span in which the segment starts. If that is at a span's very start, the one before has an empty tail.
  const index_t first_span = (range.first_position - (index_t)offsets[0] + segment) / arguments->span;
  range.first = min(2 * first_span + 1, 2 * id);
  range.end = 2 * id + 1;
  return range;
}

// Reduces the segments of one span for each group. See find_spans.cl for what a span is, and for the parameters.
//
// A segment that lies in one span is stored at once. One that crosses spans leaves a partial result in each: a tail at
// 2 * span + 1 where it continues, and a head at 2 * span where it ends. Those carry positions in the whole input.
//
// With a TILE, the group copies the span's values to local memory a tile at a time, and builds a pyramid on them.
// Without one, as on a CPU, a group is one work-item that reads the values from global memory.
// HAS_SHORT_SEGMENTS says that most segments are very short. Their results are then stored in whole sectors of memory.

#include "common/input.cl"
#include "reduce/result.cl"
#if TILE
#include "segmented/pyramid.cl"
#else
#define KEPT_AXIS_COUNT 0
#define UNROLL_FACTOR 1
#define HAS_SHARED_OUTPUTS 0
#include "reduce/range.cl"
#endif

#include <partial>

INLINE result_t get_segment_result(const acc_context_t* context, acc_t acc, index_t begin) {
  result_t result = get_relative_result(context, acc, begin, 1);
#if ACC_KEYED
  if (acc.value == INT_MAX) result.f1 = -1;  // an empty segment's key has no position
#endif
  return result;
}

INLINE void store_segment(epilogue_t* epilogue, const acc_context_t* context, index_t segment, index_t begin,
                          acc_t acc) {
  store(epilogue, locate_output(epilogue, &segment, 1), get_segment_result(context, acc, begin));
}

INLINE void store_partial(const arguments_t* arguments, const acc_context_t* context, index_t index, acc_t acc) {
  const result_t result = get_segment_result(context, acc, 0);
#define STORE_PARTIAL(T, array, unused, member) arguments->array[index] = result member;
  EACH_PARTIAL(STORE_PARTIAL)
}

// The first value of span `id`, which starts in `segment`.
INLINE index_t get_span_start(global const offset_t* offsets, index_t segments, index_t span, index_t id,
                              index_t segment) {
  return segment == segments ? (index_t)offsets[segments] : (index_t)offsets[0] + id * span - segment;
}

// The segment that is still open at the end of a tile, and what has been reduced of it.
typedef struct {
  acc_t acc;
  acc_total_t error;
  ACC_LAST_INDEX(segment);
} carry_t;

KERNEL reduce_spans(PARAMETERS) {
  BEGIN_KERNEL();
  acc_context_t context = acc_begin(arguments);
  BEGIN_EPILOGUE();
  global const offset_t* const offsets = all_offsets + first_offset;
  const index_t id = get_group_id(0);
  const index_t first_segment = span_segments[id], last_segment = span_segments[id + 1];
  if (arguments->offset_error->code != 0 || first_segment == segments) return;
  const index_t begin = get_span_start(offsets, segments, span, id, first_segment);
  const index_t end = get_span_start(offsets, segments, span, id + 1, last_segment);
  context.base = begin & ~(index_t)(VECTOR_WIDTH - 1);

  if (get_local_id(0) == 0 && first_segment == last_segment)
    store_partial(arguments, &context, 2 * id, acc_make_empty(&context));

  // Two, so that one work-item can write the next while the others still read this one.
  local carry_t carries[2];
  if (get_local_id(0) == 0) carries[0] = (carry_t){acc_make_empty(&context), (acc_total_t)0, first_segment};

#if TILE
  local input_value_t values[TILE + OVERREAD] __attribute__((aligned(16)));
  local acc_t runs[RUNS + OVERREAD], blocks[BLOCKS + OVERREAD];
  const index_t first_tile = context.base;
  const int tile_count = max(CEIL_DIV(end - first_tile, TILE), (index_t)1);
  // Where most segments are short, it is faster if none of a work-item's neighbours uses the pyramid.
  const int min_pyramid_length =
      !IS_RUN_VECTOR && (end - begin) / RUN < last_segment - first_segment ? 2 * RUN + 4 : RUN + 1;
  input_fetched_t raw[STAGE_UNROLL_FACTOR];
  fetch_batch(arguments, first_tile, min(end - first_tile, (index_t)TILE), 0, raw);
#else
  const int tile_count = 1;
#endif

  const index_t end_segment = min(last_segment + 1, segments);
  BARRIER();
#pragma unroll 1
  for (int t = 0; t < tile_count; ++t) {
    // The first offsets are asked for early, so that they arrive with the values.
    const index_t open = carries[t & 1].segment;
    index_t segment = (HAS_SHORT_SEGMENTS ? open & -min(GROUP_SIZE, 32) : open) + get_local_id(0);
    index_t next_start = offsets[min(segment, segments)], next_stop = offsets[min(segment + 1, segments)];
#if TILE
    const pyramid_t tile = {values, runs, blocks, first_tile + (index_t)t * TILE};
    const index_t from = max(begin, tile.first), to = min(end, tile.first + TILE);
    // Tiny segments would wait for each line of offsets in turn. Looking at one offset of each line fetches them all.
    const index_t ahead = open + get_local_id(0) * (128 / (int)sizeof(offset_t));
    const bool is_valid = ahead > last_segment || (index_t)offsets[ahead] >= 0;
    stage_tile(arguments, tile.first, to - tile.first, raw, values);
    fetch_batch(arguments, tile.first + TILE, min(end - to, (index_t)TILE), 0, raw);
    build_pyramid(&context, &tile, to - tile.first);
    if (!is_valid) segment = end_segment;
#else
    const index_t from = begin, to = end;
#endif
#pragma unroll 1
    for (; segment < end_segment && next_start <= to; segment += GROUP_SIZE) {
      const index_t start = next_start, stop = next_stop;
      global const offset_t* const next = offsets + min(segment + GROUP_SIZE, segments - 1);
      next_start = next[0];
      next_stop = next[1];
#if TILE
      if (HAS_SHORT_SEGMENTS && segment < open) continue;
      // Short segments inside the tile skip what only its two ends need.
      if (HAS_SHORT_SEGMENTS &&
          (segment != open) & (segment < last_segment) & (stop <= to) & (stop - start < min_pyramid_length)) {
        const acc_t acc =
            reduce_values(&context, &tile, acc_begin_run(&context, start), start - tile.first, stop - tile.first);
        store_segment(&epilogue, &context, segment, start, start < stop ? acc : acc_make_empty(&context));
        continue;
      }
      acc_t acc = reduce_tile_range(&context, &tile, max(start, from) - tile.first, min(stop, to) - tile.first,
                                    min_pyramid_length);
#else
      index_t at;
      // Combining a CPU's chains costs more than one vector saves.
      const assignment_t all = {0, span, 1, 0, 1, 2 * VECTOR_WIDTH + 1};
      acc_t acc = reduce_range(&context, arguments, 0, &at, max(start, from), min(stop, to), 1, all);
#endif
      acc_total_t error = 0;
      if (segment == open) {
        error = carries[t & 1].error;
        acc = acc_add_run(carries[t & 1].acc, acc, &error);
      }

      if (stop > to || segment == last_segment) {
        carries[~t & 1] = (carry_t){acc, error, segment};
        if (t == tile_count - 1) store_partial(arguments, &context, 2 * id + 1, acc);
      } else if (segment == first_segment && id > 0) {
        store_partial(arguments, &context, 2 * id, acc);
      } else {
        store_segment(&epilogue, &context, segment, start, acc);
      }
    }
#if TILE
    BARRIER();
#endif
  }
  finish_epilogue(&epilogue);
}

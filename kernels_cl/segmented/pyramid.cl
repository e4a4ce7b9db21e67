// Reduces any range of a tile in a few dozen steps, from partial results for each RUN of values and each RUN_FAN of
// those. With IS_RUN_VECTOR, for small values, a run is one vector, which is read at once.

#include "common/stage.cl"

#define RUNS (TILE / RUN)
#define RUN_FAN (RUNS > 64 ? 16 : 8)
#define BLOCKS CEIL_DIV(RUNS, RUN_FAN)

typedef struct {
  local input_value_t* values;
  local acc_t* runs;
  local acc_t* blocks;
  index_t first;
} pyramid_t;

// Several elements are read before any is reduced, since few work-items are here to hide each other's latency.
#define EACH_ELEMENT(begin, end, tile_value_t, local_buffer, step)                           \
  _Pragma("unroll 1") for (int i = begin, left = end - begin; left > 0; i += 4, left -= 4) { \
    tile_value_t loaded[4];                                                                  \
    UNROLL for (int k = 0; k < 4; ++k) loaded[k] = (local_buffer)[i + k];                    \
    UNROLL for (int k = 0; k < 4; ++k) if (k < left) acc = step;                             \
  }
#define OVERREAD 3

// Appends the values of a run whose bits are set in `lane_mask`.
INLINE acc_t append_run(const acc_context_t* context, const pyramid_t* tile, acc_t acc, int first, uint lane_mask) {
#if IS_RUN_VECTOR
  const uint4 vector = *(local const uint4*)(tile->values + first);
  const uint words[4] = {vector.x, vector.y, vector.z, vector.w};
#define IN_RUN(i) LANE_OF_WORD(input_value_t, words[(i) * sizeof(input_value_t) / 4], i)
#else
#define IN_RUN(i) tile->values[first + (i)]
#endif
  // Keys take their positions as constants, and are moved to their position at the end.
  const index_t origin = ACC_KEYED ? context->base : tile->first + first;
  acc_t run = ACC_KEYED ? acc_make_empty(context) : acc;
  UNROLL for (int i = 0; i < RUN; ++i) {
    if (!IS_RUN_VECTOR || (lane_mask >> i & 1)) run = acc_append(context, run, IN_RUN(i), origin + i);
  }
#if ACC_KEYED
  run = acc_merge(acc, acc_make(run.value + (tile->first + first - origin), 0));
#endif
  return run;
}

INLINE acc_t reduce_values(const acc_context_t* context, const pyramid_t* tile, acc_t acc, int begin, int end) {
#if IS_RUN_VECTOR
#pragma unroll 1
  for (int first = begin & -RUN; first < end && begin < end; first += RUN)
    acc = append_run(context, tile, acc, first, ~(~0u << min(end - first, RUN)) & ~0u << max(begin - first, 0));
#else
  EACH_ELEMENT(begin, end, input_value_t, tile->values, acc_append(context, acc, loaded[k], tile->first + i + k))
#endif
  return acc;
}

INLINE acc_t reduce_level(const acc_context_t* context, acc_t acc, local const acc_t* level, int begin, int end) {
  EACH_ELEMENT(begin, end, acc_t, level, acc_append_run(context, acc, loaded[k]))
  return acc;
}

// Ascends from `begin` to the largest whole partial results, and descends to `end`.
INLINE acc_t reduce_tile_range(const acc_context_t* context, const pyramid_t* tile, int begin, int end,
                               int min_pyramid_length) {
  if (begin >= end) return acc_make_empty(context);
  const bool is_short = end - begin < min_pyramid_length;
  const int first_run = CEIL_DIV((uint)begin, RUN), end_run = max((int)((uint)end / RUN), first_run);
  const int first_block = CEIL_DIV((uint)first_run, RUN_FAN), end_block = max(end_run / RUN_FAN, first_block);
  acc_t acc = reduce_values(context, tile, acc_begin_run(context, tile->first + begin), begin,
                            is_short ? end : first_run * RUN);
  if (is_short) return acc;
  acc = reduce_level(context, acc, tile->runs, first_run, min(first_block * RUN_FAN, end_run));
  acc = reduce_level(context, acc, tile->blocks, first_block, end_block);
  acc = reduce_level(context, acc, tile->runs, end_block * RUN_FAN, end_run);
  return reduce_values(context, tile, acc, end_run * RUN, end);
}

INLINE void build_pyramid(const acc_context_t* context, const pyramid_t* tile, int count) {
  BARRIER();
  UNROLL for (int iteration = 0; iteration < RUNS / GROUP_SIZE; ++iteration) {
    const int run = iteration * GROUP_SIZE + get_local_id(0);
    if ((run + 1) * RUN <= count)
      tile->runs[run] = append_run(context, tile, acc_begin_run(context, tile->first + run * RUN), run * RUN, ~0u);
  }
  BARRIER();
  const int block = get_local_id(0);
  if ((block + 1) * RUN_FAN * RUN <= count) {
    acc_t acc = tile->runs[block * RUN_FAN];
    UNROLL for (int i = 1; i < RUN_FAN; ++i) acc = acc_append_run(context, acc, tile->runs[block * RUN_FAN + i]);
    tile->blocks[block] = acc;
  }
  BARRIER();
}

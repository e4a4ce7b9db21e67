// Copies a tile of a one-dimensional expression to local memory, with neighbouring work-items on neighbouring vectors.
// The host defines TILE, the most values in a tile. `first` is a multiple of VECTOR_WIDTH.

#include "common/input.cl"

#define STAGE_LOADS CEIL_DIV(TILE / VECTOR_WIDTH, GROUP_SIZE)
#define STAGE_UNROLL_FACTOR 8

#define BATCH_INDEX(batch, d) ((((batch) + (d)) * GROUP_SIZE + (int)get_local_id(0)) * VECTOR_WIDTH)
#define EACH_LOAD(batch, count)                   \
  UNROLL for (int d = 0; d < STAGE_UNROLL_FACTOR; \
              ++d) if (batch + d < STAGE_LOADS && BATCH_INDEX(batch, d) < (count & -VECTOR_WIDTH))

// The first batch of loads is apart, so that a kernel can ask for it while it still works on the tile before.
INLINE void fetch_batch(const arguments_t* arguments, index_t first, int count, int batch, input_fetched_t* raw) {
  EACH_LOAD(batch, count) {
    const index_t at = first + BATCH_INDEX(batch, d);
    input_fetch(arguments, &at, &raw[d]);
  }
}

// `raw` holds the first batch.
INLINE void stage_tile(const arguments_t* arguments, index_t first, int count, input_fetched_t* raw,
                       local input_value_t* tile) {
  UNROLL for (int batch = 0; batch < STAGE_LOADS; batch += STAGE_UNROLL_FACTOR) {
    if (batch > 0) fetch_batch(arguments, first, count, batch, raw);
    EACH_LOAD(batch, count) {
      const index_t at = first + BATCH_INDEX(batch, d);
      input_value_t values[VECTOR_WIDTH];
      EACH_LANE values[lane] = input_get_lane(arguments, &at, &raw[d], lane);
      WRITE_ALIGNED(input_value_t, VECTOR_WIDTH, local, tile + BATCH_INDEX(batch, d), values);
    }
  }
#pragma unroll 1
  for (int local_index = (count & -VECTOR_WIDTH) + get_local_id(0); local_index < count; local_index += GROUP_SIZE) {
    const index_t at = first + local_index;
    tile[local_index] = input_load(arguments, &at);
  }
}

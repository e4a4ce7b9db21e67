// Reduces the short axis 0, of TERM_COUNT elements, in the tile that transposes the other axes.

#include "map/tile_read.cl"
#include "reduce/result.cl"

INLINE result_t compute_result(const arguments_t* arguments, const tile_t* tile, tile_position_t position,
                               index_t local_index, local const local_buffer_t* local_buffer) {
  const acc_context_t context = acc_begin(arguments);
  acc_t acc = acc_begin_run(&context, 0);
  UNROLL for (int i = 0; i < TERM_COUNT; ++i) {
    position.along[0] = i;
    acc = acc_append(&context, acc,
                     compute_value(arguments, tile, position, local_index + i * get_local_stride(0), local_buffer), i);
  }
  return get_result(&context, acc);
}

#include "map/tile_write.cl"

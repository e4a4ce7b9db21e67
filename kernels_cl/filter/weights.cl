// A filter's weights. Parameters: EACH_WEIGHTS, and weight_layout with their strides along z, y and x and then their
// offsets.

#include "filter/tile.cl"
#include <weights>

INLINE global const tile_value_t* get_weights(const arguments_t* arguments, int filter_index, index_t channel) {
#define SELECT_WEIGHTS(T, array, index, member) index == filter_index ? arguments->array:
  return (EACH_WEIGHTS(SELECT_WEIGHTS) 0) + arguments->weight_layout.n[3 + filter_index] + channel;
}

#define WEIGHT(weights, arguments, z, y, x) \
  weights[(z)*arguments->weight_layout.n[0] + (y)*arguments->weight_layout.n[1] + (x)*arguments->weight_layout.n[2]]

INLINE tile_value_t add_weighted(tile_value_t sum, tile_value_t element, tile_value_t weight) {
#if FLOATING
  return sum + element * weight;
#else
  return combine(sum, TYPED(multiply, tile_value_t)(element, weight));
#endif
}

// What a filter keeps in a tile, and how it combines two elements. The host defines tile_value_t, OPERATION, and
// element_t, the output's type.
//
// Minima, maxima and other ranks work on integer keys that are ordered like the values, with NaN before everything. One
// integer minimum then spreads NaN, where floats would take three instructions.

#include "common/input.cl"

// A tile may run FILTER_COUNT filters in turn. With HAS_INPUT_PER_FILTER, each has its own member of the input.
#if HAS_INPUT_PER_FILTER
typedef element_t filter_input_t;
#else
typedef input_value_t filter_input_t;
#endif

#define OPERATION_MINIMUM 0
#define OPERATION_MAXIMUM 1
#define OPERATION_SUM 2
#define OPERATION_MEAN 3

#define ORDERS (OPERATION == OPERATION_MINIMUM || OPERATION == OPERATION_MAXIMUM)
#define HALF_EPSILON (tile_value_t)(sizeof(tile_value_t) == 4 ? 0x1p-24f : 0x1p-53f)
#define MAX_TILE_VALUE (tile_value_t)((tile_value_t)-1 > 0 ? ~0ul : ~0ul >> (65 - 8 * sizeof(tile_value_t)))

#if OPERATION == OPERATION_MEAN

// An exact power of two, which keeps a sum from overflowing where the mean doesn't.
#define SHRINK (1 / (tile_value_t)(1ul << TAP_BITS))

INLINE tile_value_t to_tile_value(filter_input_t value) { return value * SHRINK; }

// A GPU's correctly rounded division is slow. A reciprocal in two positive parts also gives an exact quotient exactly.
INLINE element_t from_tile_value(tile_value_t element) {
  const tile_value_t divisor = SHRINK * WINDOW_Z * WINDOW_Y * WINDOW_X;
  if (!HAS_VECTOR_LOADS) return element / divisor;
  const tile_value_t high = (1 - 4 * HALF_EPSILON) / divisor, low = fma(-high, divisor, (tile_value_t)1) / divisor;
  return fma(element, high, element * low);
}

#elif ORDERS && FLOATING

#define NAN_KEY (OPERATION == OPERATION_MINIMUM ? ~MAX_TILE_VALUE : MAX_TILE_VALUE)

INLINE tile_value_t to_tile_value(filter_input_t value) {
  return value != value ? NAN_KEY : TYPED(order, tile_value_t)(CONCAT(as_, tile_value_t)(value));
}
INLINE element_t from_tile_value(tile_value_t element) {
  return CONCAT(as_, element_t)(TYPED(order, tile_value_t)(element));
}

#else

INLINE tile_value_t to_tile_value(filter_input_t value) { return value; }
#define from_tile_value(element) (element)

#endif

#if ORDERS
INLINE tile_value_t combine(tile_value_t a, tile_value_t b) {
  return OPERATION == OPERATION_MINIMUM ? min(a, b) : max(a, b);
}
#else
INLINE tile_value_t combine(tile_value_t a, tile_value_t b) { return TYPED(add, tile_value_t)(a, b); }
#endif

// Rounding moves the weighted mean of equal values off them, and a cast would truncate 254.99998. So a result within
// FLAT_TOLERANCE half epsilons of one element of its window becomes that element's value.
#if FLAT_TOLERANCE
INLINE element_t keep_flat(element_t result, tile_value_t sample) {
  const element_t value = OPERATION == OPERATION_MEAN ? sample * (tile_value_t)(1ul << TAP_BITS) : sample;
  return TYPED(keep_flat, element_t)(result, value, FLAT_TOLERANCE * HALF_EPSILON);
}
#else
#define keep_flat(result, sample) (result)
#endif

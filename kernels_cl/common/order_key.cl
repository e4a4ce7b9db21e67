// Unsigned keys in the order of their values, the best first. NaN is the best, and no other value has its key 0.
// Macros: element_t; order_key_t, which is at least as wide; IS_FLOATING; IS_MAXIMUM, whether the greatest is the best.

#include "common/operators.cl"

#define MAX_KEY ((order_key_t)-1)
#define KEY_DIRECTION (IS_MAXIMUM ? (bits_t)-1 : 0)

#if IS_FLOATING && ELEMENT_BYTES == 8
typedef ulong bits_t;
#define signed_bits_t long
#elif IS_FLOATING
typedef uint bits_t;
#define signed_bits_t int
#else
typedef order_key_t bits_t;
#endif

#define SIGN_BIT ((bits_t)1 << (8 * ELEMENT_BYTES - 1))

#if IS_FLOATING

INLINE order_key_t to_order_key(element_t value) {
  const bits_t ascending = TYPED(order, signed_bits_t)(CONCAT(as_, signed_bits_t)(value)) ^ SIGN_BIT;
  return value != value ? 0 : ascending ^ KEY_DIRECTION;
}

// MAX_KEY gives NaN too.
INLINE element_t from_order_key(order_key_t key) {
  const element_t value = CONCAT(as_, element_t)(TYPED(order, signed_bits_t)((bits_t)key ^ KEY_DIRECTION ^ SIGN_BIT));
  return value != value ? NAN : value;
}

#else

// Added to a value, it makes the least one 0.
#define KEY_BIAS ((element_t)-1 < 0 ? SIGN_BIT : 0)

INLINE order_key_t to_order_key(element_t value) { return ((bits_t)value + KEY_BIAS) ^ KEY_DIRECTION; }

// MAX_KEY gives the worst value.
INLINE element_t from_order_key(order_key_t key) { return (key ^ KEY_DIRECTION) - KEY_BIAS; }

#endif

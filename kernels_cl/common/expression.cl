// What the code that is generated from an expression builds on.

#include "common/operators.cl"
#include "common/vectors.cl"

INLINE long check_value(global quartet_error* error, long value, bool is_invalid) {
  if (is_invalid) quartet_raise(error, 1, value);
  return value;
}

// A lazy sum's term is computed between one of the first two and one of the last two.
#define BEGIN_UNROLLED_SUM(T, sum, i, extent) \
  T sum = 0;                                  \
  UNROLL for (index_t i = 0; i < extent; ++i) {
#define BEGIN_ROLLED_SUM(T, sum, i, extent) \
  T sum = 0, sum##_error = 0;               \
  for (index_t i = 0; i < extent; ++i) {
#define END_PLAIN_SUM(T, sum, term) \
  sum = add_##T(sum, term);         \
  }
#define END_COMPENSATED_SUM(T, sum, term)             \
  sum = add_compensated_##T(sum, term, &sum##_error); \
  }

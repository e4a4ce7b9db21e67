// The accumulator of a variance, with the interface of accumulator.cl. This is a template.
//
// It is Welford's update and Chan's merge, on the values less the first of them. That difference is small whatever the
// mean is, so no digits cancel. The host defines $pivot_t, the values' type, with $PIVOT_BYTES and $IS_INTEGER;
// $total_t, $SKIP_NAN and $COMPENSATED; and the result's fields: the sum of squared deviations, the count, the mean
// less the pivot, and the pivot.

#include "common/operators.cl"

typedef struct {
  $total_t mean, squares;
  $pivot_t pivot;
  index_t count;
#if $PIVOT_BYTES > 4 && !HAS_WIDE_INDEX
  int padding;
#endif
} $t;

typedef struct {
  index_t base;
} $context_t;

typedef $total_t $error_t;

INLINE $context_t $begin(const arguments_t* arguments) {
  const $context_t context = {0};
  return context;
}

INLINE $t $make($total_t mean, $total_t squares, $pivot_t pivot, index_t count) {
  $t acc;
  acc.mean = mean;
  acc.squares = squares;
  acc.pivot = pivot;
  acc.count = count;
  return acc;
}

INLINE $t $make_empty(const $context_t* context) { return $make(0, 0, 0, 0); }
INLINE $t $begin_run(const $context_t* context, index_t position) { return $make_empty(context); }
INLINE $error_t $make_zero_error(void) { return 0; }

// Integers are subtracted before they are rounded.
INLINE $total_t $subtract($pivot_t a, $pivot_t b) {
#if $IS_INTEGER
  return a < b ? -($total_t)((ulong)b - (ulong)a) : ($total_t)((ulong)a - (ulong)b);
#else
  return a - b;
#endif
}

// Before AVX-512, no vector instruction converts 64-bit integers.
INLINE $total_t $to_real(index_t count) {
  return HAS_WIDE_INDEX ? ($total_t)(int)((ulong)count >> 24) * (1 << 24) + (int)(count & 0xFFFFFF) : ($total_t)count;
}

// A GPU's correctly rounded division would take more instructions than the rest of an update.
INLINE $total_t $invert($total_t n) {
  if (!HAS_VECTOR_LOADS || sizeof(n) > 4) return 1 / n;
  const $total_t estimate = native_recip((float)n);
  return estimate + estimate * (1 - n * estimate);
}

// A run is short, so its count fits an int.
INLINE $t $append(const $context_t* context, $t acc, $pivot_t value, index_t position) {
  const $pivot_t pivot = acc.count == 0 ? value : acc.pivot;
  const $total_t deviation = $subtract(value, pivot) - acc.mean, step = deviation * $invert((int)acc.count + 1);
  const bool skips = $SKIP_NAN && value != value;
  return $make(skips ? acc.mean : acc.mean + step, skips ? acc.squares : acc.squares + deviation * (deviation - step),
               pivot, acc.count + !skips);
}

INLINE $t $from_value(const $context_t* context, $pivot_t value, index_t position) {
  return $append(context, $make_empty(context), value, position);
}

// Without `a.squares`, which the caller adds.
INLINE $t $merge_means($t a, $t b) {
  const index_t count = a.count + b.count;
  const $total_t distance = (a.count == 0) | (b.count == 0) ? 0 : $subtract(b.pivot, a.pivot) + (b.mean - a.mean);
  const $total_t step = distance * ($to_real(b.count) * $invert($to_real(count + (count == 0))));
  return $make(a.count == 0 ? b.mean : a.mean + step, b.squares + distance * (step * $to_real(a.count)),
               a.count == 0 ? b.pivot : a.pivot, count);
}

INLINE $t $merge($t a, $t b) {
  $t merged = $merge_means(a, b);
  merged.squares += a.squares;
  return merged;
}

INLINE $t $add_run($t total, $t run, $error_t* error) {
  $t merged = $merge_means(total, run);
  merged.squares = $COMPENSATED ? TYPED(add_compensated, $total_t)(total.squares, merged.squares, error)
                                : total.squares + merged.squares;
  return merged;
}

#define $BANK(size)                     \
  struct {                              \
    $total_t mean[size], squares[size]; \
    $pivot_t pivot[size];               \
    index_t count[size];                \
  }

#define $GET(bank, i) $make((bank).mean[i], (bank).squares[i], (bank).pivot[i], (bank).count[i])
#define $SET(bank, i, acc)              \
  do {                                  \
    const $t to_set = acc;              \
    (bank).mean[i] = to_set.mean;       \
    (bank).squares[i] = to_set.squares; \
    (bank).pivot[i] = to_set.pivot;     \
    (bank).count[i] = to_set.count;     \
  } while (0)

INLINE void $put_result(const $context_t* context, $t acc, index_t origin, int stride, $result_t* result) {
  (*result) $FIELD_0 = acc.squares;
  (*result) $FIELD_1 = acc.count;
  (*result) $FIELD_2 = acc.mean;
  (*result) $FIELD_3 = acc.pivot;
}

INLINE $t $from_result($result_t result) {
  return $make(result $FIELD_2, result $FIELD_0, result $FIELD_3, result $FIELD_1);
}

// How a reduction combines values. This is a template: each accumulator has its own prefix in place of the dollar sign.
//
// The host defines $total_t, the argument $IDENTITY, and one of three kinds of accumulator:
//   plain      a value, combined by $COMBINE
//   $COUNTED    that and a count, where there is no identity or a mean skips NaN
//   $INDEXED    the minimum (or, with $IS_MAXIMUM, the maximum) and its position
// $KEYED packs an 8- or 16-bit value above its distance from `base`, so that $INDEXED takes one integer minimum.
// $SKIP_NAN ignores NaN. $COMPENSATED bounds the rounding of a long sum. $ORDERED says that a work-item reads positions
// in ascending order. $FIELD_0 and $FIELD_1 are the members of $result_t that take the value and the tag.
//
// moments.cl and tuple.cl have the same interface.

#include "common/operators.cl"

#define $TAGGED ($COUNTED || ($INDEXED && !$KEYED))
#define $IS_NAN(value) TYPED(isnan, $total_t)(value)

// Mesa miscompiles a byte that lies beside a wider member: a position, or another accumulator of a tuple.
#if ($INDEXED || $IS_IN_TUPLE) && $TOTAL_BYTES < 4
typedef int $held_t;
#else
typedef $total_t $held_t;
#endif

// An index at the end of a struct of totals. The padding is explicit, since Mesa leaves it out of the struct's size.
#define $INDEX_BYTES (HAS_WIDE_INDEX ? 8 : 4)
#if $TOTAL_BYTES > $INDEX_BYTES
#define $LAST_INDEX(name) index_t name, padding[$TOTAL_BYTES / $INDEX_BYTES - 1]
#else
#define $LAST_INDEX(name) index_t name
#endif

typedef struct {
  $held_t value;
#if $TAGGED
  $LAST_INDEX(tag);
#endif
} $t;

typedef struct {
  $total_t identity;
  index_t base;  // no position that this work-item reads is lower
} $context_t;

INLINE $context_t $begin(const arguments_t* arguments) {
  const $context_t context = {arguments->$IDENTITY, 0};
  return context;
}

INLINE $t $make($held_t value, index_t tag) {
  $t acc;
  acc.value = value;
#if $TAGGED
  acc.tag = tag;
#endif
  return acc;
}

#if $KEYED
#define $POSITION_BITS (32 - 8 * (int)sizeof($total_t))
// Flips what must be flipped for the winner to be the least signed number.
#define $KEY_MASK ((($total_t)-1 < 0 ? 0 : 0x80000000u) ^ ($IS_MAXIMUM ? ~0u << $POSITION_BITS : 0))
#endif

INLINE $t $make_empty(const $context_t* context) {
#if $KEYED
  return $make(INT_MAX, 0);
#else
  return $make(context->identity, $INDEXED ? -1 : 0);
#endif
}

// The conditions below use & and |, since branches would stop a CPU's compiler from vectorising.
#if $KEYED

INLINE $t $merge($t a, $t b) { return $make(min(a.value, b.value), 0); }

#elif $INDEXED

INLINE bool $is_better($held_t a, $held_t b) { return !($IS_MAXIMUM ? a <= b : a >= b) & !$IS_NAN(b); }

INLINE $t $select(bool second, $t a, $t b) { return $make(second ? b.value : a.value, second ? b.tag : a.tag); }

INLINE $t $merge($t a, $t b) {
  const bool earlier_equal = (b.tag < a.tag) & !$is_better(a.value, b.value);
  return $select((b.tag >= 0) & ((a.tag < 0) | $is_better(b.value, a.value) | earlier_equal), a, b);
}

#elif $COUNTED

INLINE $t $merge($t a, $t b) {
  return $make(a.tag == 0 ? b.value : b.tag == 0 ? a.value : $COMBINE(a.value, b.value), a.tag + b.tag);
}

#else

INLINE $t $merge($t a, $t b) { return $make($COMBINE(a.value, b.value), 0); }

#endif

INLINE $t $from_value(const $context_t* context, $total_t value, index_t position) {
#if $KEYED
  return $make((uint)value << $POSITION_BITS ^ ((uint)(position - context->base) ^ $KEY_MASK), 0);
#else
  const bool skipped = $SKIP_NAN && $IS_NAN(value);
  return $make(skipped ? context->identity : value, $INDEXED ? (skipped ? -1 : position) : !skipped);
#endif
}

// A run of elements is `$begin_run` at its first position, and then `$append` for each. If they are $ORDERED, each
// loses ties without a comparison of positions, and the initial value represents a run that holds only the worst value.
#if $INDEXED && $ORDERED && !$KEYED

INLINE $t $begin_run(const $context_t* context, index_t position) {
  const $total_t worst =
      $IS_NAN(context->identity) ? ($total_t)($IS_MAXIMUM ? -INFINITY : INFINITY) : context->identity;
  return $SKIP_NAN ? $make_empty(context) : $make(worst, position);
}

INLINE $t $append(const $context_t* context, $t acc, $total_t value, index_t position) {
  const bool wins = !($IS_MAXIMUM ? value <= acc.value : value >= acc.value) & !$IS_NAN($SKIP_NAN ? value : acc.value);
  return $select(wins, acc, $make(value, position));
}

// Appends a whole run.
INLINE $t $append_run(const $context_t* context, $t acc, $t run) { return $append(context, acc, run.value, run.tag); }

#else

INLINE $t $begin_run(const $context_t* context, index_t position) { return $make_empty(context); }

INLINE $t $append(const $context_t* context, $t acc, $total_t value, index_t position) {
  return $merge(acc, $from_value(context, value, position));
}

INLINE $t $append_run(const $context_t* context, $t acc, $t run) { return $merge(acc, run); }

#endif

// A sum of many runs. Each run is added plainly, and the runs with their rounding errors carried along.
typedef $total_t $error_t;

INLINE $error_t $make_zero_error(void) { return 0; }

INLINE $t $add_run($t total, $t run, $error_t* error) {
#if $COMPENSATED
  $t next = $merge(total, run);
  next.value = TYPED(add_compensated, $total_t)(total.value, run.value, error);
  return next;
#else
  return $merge(total, run);
#endif
}

// Accumulators side by side. Values and tags are apart, so that a CPU's compiler can load them as vectors.
#define $BANK(size)                  \
  struct {                           \
    $held_t value[size];             \
    index_t tag[$TAGGED ? size : 1]; \
  }
#if $TAGGED
#define $GET(bank, i) $make((bank).value[i], (bank).tag[i])
#define $SET(bank, i, acc)          \
  do {                              \
    const $t to_set = acc;          \
    (bank).value[i] = to_set.value; \
    (bank).tag[i] = to_set.tag;     \
  } while (0)
#else
#define $GET(bank, i) $make((bank).value[i], 0)
#define $SET(bank, i, acc) (bank).value[i] = (acc).value
#endif

INLINE $total_t $get_value($t acc) {
#if $KEYED
  return (acc.value ^ $KEY_MASK) >> $POSITION_BITS;
#else
  return acc.value;
#endif
}

INLINE long $get_tag(const $context_t* context, $t acc) {
#if $KEYED
  return context->base + (acc.value & ((1 << $POSITION_BITS) - 1));
#elif $TAGGED
  return acc.tag;
#else
  return 0;
#endif
}

// Positions are counted from `origin`, in steps of `stride`.
INLINE void $put_result(const $context_t* context, $t acc, index_t origin, int stride, $result_t* result) {
  (*result) $FIELD_0 = $get_value(acc);
#if $COUNTED || $INDEXED
  const index_t tag = $get_tag(context, acc);
  (*result) $FIELD_1 = $INDEXED && tag >= 0 ? (tag - origin) / stride : tag;
#endif
}

#if $TAGGED
INLINE $t $from_result($result_t result) { return $make(result $FIELD_0, result $FIELD_1); }
#else
INLINE $t $from_result($result_t result) { return $make(result $FIELD_0, 0); }
#endif

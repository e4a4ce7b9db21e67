// Several accumulators as one, with the interface of accumulator.cl. This is a template.
//
// The host defines $input_t, $result_t, and $EACH_MEMBER(USE, a, b). That passes USE each member's prefix, in lower and
// upper case, the member of the input that it reduces, and `a` and `b`. The most aligned member comes first, and
// $PADDING is explicit, since Mesa mishandles implicit padding.

#define TUPLE_DECLARE(name, NAME, input, type, unused) name##_##type name;

typedef struct {
  $EACH_MEMBER(TUPLE_DECLARE, t, )
#if $PADDING
  char padding[$PADDING];
#endif
} $t;

typedef struct {
  index_t base;
  $EACH_MEMBER(TUPLE_DECLARE, context_t, )
} $context_t;

typedef struct {
  $EACH_MEMBER(TUPLE_DECLARE, error_t, )
} $error_t;

// Defines a function that returns `type`, each of whose members is set by the macro `SET`.
#define $DEFINE(type, signature, SET)   \
  INLINE type signature {               \
    type tuple;                         \
    $EACH_MEMBER(SET, , ) return tuple; \
  }

#define TUPLE_BEGIN(name, NAME, input, x, y) tuple.name = name##_begin(arguments), tuple.base = 0;
#define TUPLE_MAKE_EMPTY(name, NAME, input, x, y) tuple.name = name##_make_empty(&context->name);
#define TUPLE_MAKE_ZERO_ERROR(name, NAME, input, x, y) tuple.name = name##_make_zero_error();
#define TUPLE_BEGIN_RUN(name, NAME, input, x, y) tuple.name = name##_begin_run(&context->name, position);
#define TUPLE_MERGE(name, NAME, input, x, y) tuple.name = name##_merge(a.name, b.name);
#define TUPLE_ADD_RUN(name, NAME, input, x, y) tuple.name = name##_add_run(a.name, b.name, &error->name);
#define TUPLE_FROM_RESULT(name, NAME, input, x, y) tuple.name = name##_from_result(result);
#define TUPLE_FROM_VALUE(name, NAME, input, x, y) tuple.name = name##_from_value(&context->name, value input, position);
#define TUPLE_APPEND(name, NAME, input, x, y) tuple.name = name##_append(&context->name, a.name, value input, position);
#define TUPLE_PUT_RESULT(name, NAME, input, x, y) name##_put_result(&context->name, a.name, origin, stride, result);

$DEFINE($context_t, $begin(const arguments_t* arguments), TUPLE_BEGIN)
$DEFINE($t, $make_empty(const $context_t* context), TUPLE_MAKE_EMPTY)
$DEFINE($error_t, $make_zero_error(void), TUPLE_MAKE_ZERO_ERROR)
$DEFINE($t, $begin_run(const $context_t* context, index_t position), TUPLE_BEGIN_RUN)
$DEFINE($t, $merge($t a, $t b), TUPLE_MERGE)
$DEFINE($t, $add_run($t a, $t b, $error_t* error), TUPLE_ADD_RUN)
$DEFINE($t, $from_result($result_t result), TUPLE_FROM_RESULT)

#ifdef $input_t
$DEFINE($t, $from_value(const $context_t* context, $input_t value, index_t position), TUPLE_FROM_VALUE)
$DEFINE($t, $append(const $context_t* context, $t a, $input_t value, index_t position), TUPLE_APPEND)
#endif

INLINE void $put_result(const $context_t* context, $t a, index_t origin, int stride, $result_t* result) {
  $EACH_MEMBER(TUPLE_PUT_RESULT, , )
}

#define TUPLE_BANK(name, NAME, input, size, unused) NAME##_BANK(size) name;
#define TUPLE_GET(name, NAME, input, bank, i) .name = NAME##_GET((bank).name, i),
#define TUPLE_SET(name, NAME, input, bank, i) NAME##_SET((bank).name, i, tuple_to_set.name);

#define $BANK(size)                  \
  struct {                           \
    $EACH_MEMBER(TUPLE_BANK, size, ) \
  }

#define $GET(bank, i) (($t){$EACH_MEMBER(TUPLE_GET, bank, i)})
#define $SET(bank, i, acc)           \
  do {                               \
    const $t tuple_to_set = acc;     \
    $EACH_MEMBER(TUPLE_SET, bank, i) \
  } while (0)

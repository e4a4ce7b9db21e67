// Reduces the values of an epilogue with the accumulator `total`. Each group stores one partial result.
//
// `total_split_count` consecutive groups share each of `total_count` outputs. TOTAL_POSITION(value) is a value's
// position for argmin. A kernel may first define OUTPUT_CHAINS, the independent chains that a CPU's loop needs to be
// vectorised, and OUTPUT_HAS_SHORT_CHAINS if no chain gets enough values to need compensation.

#include <total>
#include <total_partial>

#if HAS_VECTOR_LOADS || !defined(OUTPUT_CHAINS)
#define TOTAL_CHAINS 1
#else
#define TOTAL_CHAINS OUTPUT_CHAINS
#endif

#define COMPENSATES_TOTAL (TOTAL_COMPENSATED && !OUTPUT_HAS_SHORT_CHAINS)

typedef struct {
  TOTAL_BANK(TOTAL_CHAINS) chains;
#if COMPENSATES_TOTAL
  total_error_t errors[TOTAL_CHAINS];
#endif
} running_total_t;

INLINE void begin_total(const arguments_t* arguments, running_total_t* running) {
  const total_context_t context = total_begin(arguments);
  for (int chain = 0; chain < TOTAL_CHAINS; ++chain) {
    TOTAL_SET(running->chains, chain, total_make_empty(&context));
#if COMPENSATES_TOTAL
    running->errors[chain] = total_make_zero_error();
#endif
  }
}

INLINE void add_to_total(const arguments_t* arguments, running_total_t* running, output_t value, int chain) {
  const total_context_t context = total_begin(arguments);
  const int i = TOTAL_CHAINS > 1 ? chain : 0;
#if COMPENSATES_TOTAL
  TOTAL_SET(running->chains, i,
            total_add_run(TOTAL_GET(running->chains, i), total_from_value(&context, value, TOTAL_POSITION(value)),
                          &running->errors[i]));
#else
  TOTAL_SET(running->chains, i, total_append(&context, TOTAL_GET(running->chains, i), value, TOTAL_POSITION(value)));
#endif
}

INLINE void finish_total(const arguments_t* arguments, running_total_t* running, local total_t* local_buffer) {
  TOTAL_MERGE_CHAINS(running->chains, TOTAL_CHAINS);
  local_buffer[get_local_id(0)] = TOTAL_GET(running->chains, 0);
  total_reduce_local(local_buffer, GROUP_SIZE, 1);
  if (get_local_id(0) != 0) return;

  const total_context_t context = total_begin(arguments);
  total_result_t result;
  total_put_result(&context, local_buffer[0], 0, 1, &result);
  const index_t output = (index_t)get_group_id(0) / arguments->total_split_count;
  const index_t split = (index_t)get_group_id(0) - output * arguments->total_split_count;
#define STORE_PARTIAL(T, array, index, member) \
  arguments->array[split * arguments->total_count + output] = result member;
  EACH_TOTAL_PARTIAL(STORE_PARTIAL)
}

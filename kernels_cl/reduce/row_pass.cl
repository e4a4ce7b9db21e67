// One pass of resident_rows.cl. This is a template, with the prefix of the pass's accumulator. No chain is long enough
// to need compensation.

INLINE void $reduce_row(const arguments_t* arguments, row_t* row, local $t* local_buffer) {
  const $context_t context = $begin(arguments);
#if HAS_VECTOR_LOADS
  $t acc = $make_empty(&context);
  EACH_VECTOR(row) EACH_LANE {
    const input_value_t value = input_compute(arguments, row->at, lane, &row->raw[d], true, row->results);
    acc = $append(&context, acc, value, row->at[VECTOR_AXIS] + lane);
  }
#else
  $BANK(VECTOR_WIDTH) chains;
  EACH_LANE $SET(chains, lane, $make_empty(&context));
  for (row->at[VECTOR_AXIS] = 0; row->at[VECTOR_AXIS] < row->length; row->at[VECTOR_AXIS] += VECTOR_WIDTH) {
    const int count = min(row->length - row->at[VECTOR_AXIS], (index_t)VECTOR_WIDTH);
    for (int lane = 0; lane < count; ++lane) {
      const input_value_t value = input_compute(arguments, row->at, lane, 0, false, row->results);
      $SET(chains, lane, $append(&context, $GET(chains, lane), value, row->at[VECTOR_AXIS] + lane));
    }
  }
  $MERGE_CHAINS(chains, VECTOR_WIDTH);
  $t acc = $GET(chains, 0);
#endif
#if THREADS_PER_ROW > 1
  local_buffer[MEMBER * ROWS_PER_GROUP + SLOT] = acc;
  $reduce_local(local_buffer, THREADS_PER_ROW, ROWS_PER_GROUP);
  acc = local_buffer[SLOT];
#endif
  $put_result(&context, acc, 0, 1, &row->results.fields);
  ++row->results.pass_count;
}

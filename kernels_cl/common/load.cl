// How a kernel reads an expression. This is a template: each expression has its own prefix in place of the dollar sign.
// The host generates:
//
//   $value_t                    the type of an element; of several roots, a struct
//   $fetch(…, at, raw)          reads the memory behind $WIDTH elements along $AXIS, from the coordinates `at`
//   $fetch_first(…, at, raw)    the same for the first lane alone
//   $EACH_FETCHED(USE)          the type, name and form of each member of `raw`, which is a $fetched_t
//   $compute(…)                 the element in one of those lanes
//   $IS_PEELED                  whether vectors start where an operand is aligned, not at multiples of their width
//   $QUOTIENT_COUNT             only if a gather's indices are not linear in the lane. Then there are two more:
//   $probe_run(…, quotients)    whether no index is limited in a lane, and the quotients of its indices
//   $compute_in_run(…)          `$compute`, between two such lanes with equal quotients
//
// Fetching is separate from computing so that a kernel can have several loads in flight, whatever a formula does.

INLINE $value_t $load(const arguments_t* arguments, const index_t* at) { return $compute(arguments, at, 0, 0, false); }

INLINE $value_t $get_lane(const arguments_t* arguments, const index_t* at, const $fetched_t* raw, int lane) {
  return $compute(arguments, at, lane, raw, true);
}

// The elements from `at` to the next position where a fetch may start.
INLINE index_t $get_misalignment(const arguments_t* arguments, const index_t* at) {
  return -$get_peeled_offset(arguments, at) & ($WIDTH - 1);
}

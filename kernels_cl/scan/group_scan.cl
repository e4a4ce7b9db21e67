// A scan among each THREAD_COUNT neighbouring work-items, with the accumulator `acc`. It keeps the operands' order.

#define SCAN_RADIX 4
#define SCAN_BUFFER_SIZE (2 * GROUP_SIZE)

// Returns what the work-items before this one sum to. The whole group calls it, with a barrier between two calls.
INLINE acc_t scan_group(const acc_context_t* context, local acc_t* buffer, acc_t own, acc_t* total) {
#if THREAD_COUNT == 1
  *total = own;
  return acc_make_empty(context);
#else
  const int member = (uint)get_local_id(0) % THREAD_COUNT;
  int slot = get_local_id(0);
  UNROLL for (int stride = 1; stride < THREAD_COUNT; stride *= SCAN_RADIX) {
    buffer[slot] = own;
    BARRIER();
    UNROLL for (int k = 1; k < SCAN_RADIX; ++k) {
      if (member >= k * stride) own = acc_merge(buffer[slot - k * stride], own);
    }
    slot ^= GROUP_SIZE;
  }
  buffer[slot] = own;
  BARRIER();
  *total = buffer[slot - member + THREAD_COUNT - 1];
  return member > 0 ? buffer[slot - 1] : acc_make_empty(context);
#endif
}

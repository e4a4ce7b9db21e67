// Combines several accumulators of one kind. This is a template, like accumulator.cl.

// Reduces the `count` accumulators of a bank, a power of two, into its first.
#define $MERGE_CHAINS(bank, count)                                             \
  UNROLL for (int width = (count) / 2; width > 0; width /= 2) {                \
    for (int chain = 0; chain < width; ++chain)                                \
      $SET(bank, chain, $merge($GET(bank, chain), $GET(bank, chain + width))); \
  }

// Reduces `rows` rows of `width` elements into the first. The whole group calls it, and barriers surround it.
#define $FAN 8

INLINE void $reduce_local(local $t* local_buffer, int rows, int width) {
  BARRIER();
  while (rows > 1) {
    const int end = rows * width;
    rows = CEIL_DIV(rows, $FAN);
    const int step = rows * width;
    for (int local_index = get_local_id(0); local_index < step; local_index += GROUP_SIZE) {
      $t acc = local_buffer[local_index];
      UNROLL for (int k = 1; k < $FAN; ++k) {
        if (local_index + k * step < end) acc = $merge(acc, local_buffer[local_index + k * step]);
      }
      local_buffer[local_index] = acc;
    }
    BARRIER();
  }
}

// The value that has SELECTED_RANK lower ones in its window. With NETWORK, the host generates `select_keys`. With
// READS_FOOTPRINT, `footprint` has a byte for each position in the window.

#if !NETWORK

#if READS_FOOTPRINT
#define IS_IN_FOOTPRINT(z, y, x) around->arguments->footprint[((index_t)z * WINDOW_Y + y) * WINDOW_X + x]
#else
#define IS_IN_FOOTPRINT(z, y, x) true
#endif
#define EACH_ROW_OF_TAPS ROLLED for (int z = 0; z < WINDOW_Z; ++z) ROLLED for (int y = 0; y < WINDOW_Y; ++y)
#define EACH_TAP EACH_ROW_OF_TAPS for (int x = 0; x < WINDOW_X; ++x) if (IS_IN_FOOTPRINT(z, y, x))

// Bisection on the keys. Each bound moves to a key that is there, so the steps are about the logarithm of their count.
INLINE void select_keys(const neighbours_t* around, tile_value_t* minimum, tile_value_t* selected) {
  tile_value_t low = MAX_TILE_VALUE, high = ~MAX_TILE_VALUE;
  EACH_TAP {
    low = min(low, read_tap(around, z, y, x));
    high = max(high, read_tap(around, z, y, x));
  }
  *minimum = low;
  while (low < high) {
    const tile_value_t middle = hadd(low, high);
    tile_value_t below = low, above = high;
    index_t count = 0;
    EACH_TAP {
      const tile_value_t key = read_tap(around, z, y, x);
      count += key <= middle;
      below = max(below, (tile_value_t)(key <= middle ? key : low));
      above = min(above, (tile_value_t)(key <= middle ? high : key));
    }
    if (count > SELECTED_RANK)
      high = below;
    else
      low = above;
  }
  *selected = low;
}

#endif

INLINE tile_value_t select_rank(const neighbours_t* around) {
  tile_value_t minimum, selected;
  select_keys(around, &minimum, &selected);
#if FLOATING
  return minimum == NAN_KEY ? minimum : selected;
#else
  return selected;
#endif
}

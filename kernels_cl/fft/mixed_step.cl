// One step of Stockham's algorithm, for mixed.cl. This is a template. The host defines:
//
//   $TRANSFORM                   0 or 1, as in fourier.cl
//   $IS_ALONG_Y                  else it is along x
//   $RADIX, $FACTOR              the points of a butterfly, and a divisor of that. A radix of 1 only moves points
//   $DONE                        the product of the radices before it on this axis
//   $INNER_AXIS                  of the tile, along which neighbouring work-items take neighbouring butterflies
//   $IS_FIRST, $IS_LAST          of its transform
//   $UNTANGLES                   it makes a real signal's frequencies
//   $READ_PERIOD, $WRITE_PERIOD  of get_local_index
//
// A work-item has all of its points in registers before it writes any, so local memory holds the tile only once.

#define $GAP (($IS_ALONG_Y ? HEIGHT : WIDTH + $UNTANGLES) / $RADIX)
#define $WIDTH ($IS_ALONG_Y ? WIDTH : $GAP)
#define $HEIGHT ($IS_ALONG_Y ? $GAP : HEIGHT)
#define $COUNT (ITEMS * $HEIGHT * $WIDTH)
#define $ROUNDS CEIL_DIV($COUNT, GROUP_SIZE)
#define $COFACTOR ($RADIX / $FACTOR)
// Point k of a butterfly is this far from the first, where they are `gap` apart.
#define $DY(k, gap) ($IS_ALONG_Y ? (k) * (gap) : 0)
#define $DX(k, gap) ($IS_ALONG_Y ? 0 : (k) * (gap))

// Work-items past the last butterfly repeat it, and store nothing.
INLINE bool $locate_butterfly(int round, uint* position) {
  const uint extents[] = {$WIDTH, $HEIGHT, ITEMS};
  const uint index = get_local_id(0) + round * GROUP_SIZE;
  const bool exists = (round + 1) * GROUP_SIZE <= $COUNT || index < $COUNT;
  uint rest = exists ? index : $COUNT - 1;
  UNROLL for (int i = 0; i < 3; ++i) {
    const int axis = i == 0 ? $INNER_AXIS : i - (i <= $INNER_AXIS);
    position[axis] = i == 2 ? rest : rest % extents[axis];
    rest /= extents[axis];
  }
  return exists;
}

// Most factors are products, since a table's entries lie far apart.
INLINE void $apply_twiddles(point_t* v, global const complex_t* roots, uint frequency) {
  const uint index = frequency * (ROOT_COUNT / ($DONE * $RADIX));
  const complex_t fine = roots[index], coarse = roots[$RADIX > 4 ? 4 * index : 0];
  UNROLL for (int k = 1; k < $RADIX; ++k) {
    if (k % 4 != 0) v[k] = rotate_point(v[k], raise_root(fine, k % 4));
    if (k >= 4) v[k] = rotate_point(v[k], raise_root(coarse, k / 4));
  }
}

INLINE void $transform_points(point_t* v) {
  point_t columns[$RADIX], a[13], b[13];
  UNROLL for (int j = 0; j < $COFACTOR; ++j) {
    UNROLL for (int k = 0; k < $FACTOR; ++k) a[k] = v[j + k * $COFACTOR];
    apply_butterfly(a, b, $FACTOR);
    UNROLL for (int k = 0; k < $FACTOR; ++k) {
      columns[j + k * $COFACTOR] = j * k == 0            ? b[k]
                                   : 4 * j * k == $RADIX ? multiply_by_minus_i(b[k])
                                                         : rotate_point(b[k], SMALL_ROOT(j * k, $RADIX));
    }
  }
  UNROLL for (int k = 0; k < $FACTOR; ++k) {
    UNROLL for (int j = 0; j < $COFACTOR; ++j) a[j] = columns[j + k * $COFACTOR];
    apply_butterfly(a, b, $COFACTOR);
    UNROLL for (int j = 0; j < $COFACTOR; ++j) v[k + j * $FACTOR] = b[j];
  }
}

INLINE void $run(const arguments_t* arguments, global const complex_t* roots, local word_t* local_buffer,
                 epilogue_t* epilogue, const space_t* space, index_t items) {
  const pass_t pass = {$TRANSFORM, arguments, roots, local_buffer};
  point_t v[$ROUNDS][$RADIX];
  uint position[3];
  index_t at[RANK + 1];
  UNROLL for (int round = 0; round < $ROUNDS; ++round) {
    $locate_butterfly(round, position);
    locate_item(space, items, position[TILE_ITEM], at);
    const uint y = position[TILE_Y], x = position[TILE_X], first = get_local_index(at[ITEM_ROW] + y, x, $READ_PERIOD);
    UNROLL for (int k = 0; k < $RADIX; ++k) {
#if $IS_FIRST
      v[round][k] = read_point(&pass, at, y + $DY(k, $GAP), x + $DX(k, $GAP));
#elif $UNTANGLES
      v[round][k] = read_untangled(&pass, at[ITEM_ROW], y, x);
#else
      v[round][k] = read_local(&pass, first + get_local_index($DY(k, $GAP), $DX(k, $GAP), $READ_PERIOD));
#endif
    }
  }

  const bool writes_local = !$IS_LAST || $TRANSFORM < LAST_TRANSFORM;
  if (writes_local && (!$IS_FIRST || $TRANSFORM > 0)) BARRIER();
  UNROLL for (int round = 0; round < $ROUNDS; ++round) {
    const bool exists = $locate_butterfly(round, position);
    const bool is_live = locate_item(space, items, position[TILE_ITEM], at) || writes_local;
    const uint along = position[$IS_ALONG_Y], frequency = along % $DONE;
    if ($DONE > 1) $apply_twiddles(v[round], roots, frequency);
    $transform_points(v[round]);
    position[$IS_ALONG_Y] = (along - frequency) * $RADIX + frequency;
    const uint y = position[TILE_Y], x = position[TILE_X], first = get_local_index(at[ITEM_ROW] + y, x, $WRITE_PERIOD);
    if (!exists || !is_live) continue;
    UNROLL for (int k = 0; k < $RADIX; ++k) {
#if $IS_LAST
      write_point(&pass, epilogue, at, y + $DY(k, $DONE), x + $DX(k, $DONE), apply_direction($TRANSFORM, v[round][k]));
#else
      local_buffer[first + get_local_index($DY(k, $DONE), $DX(k, $DONE), 0)] = (word_t)(v[round][k].re, v[round][k].im);
#endif
    }
  }
  if (writes_local) BARRIER();
}

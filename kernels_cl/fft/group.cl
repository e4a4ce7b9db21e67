// How a group that holds whole lines or images reads and writes their points. The last two axes are y and x.
//
// The kernel defines word_t, the type of its local memory; WIDTH, in complex points; IS_LINE, whether y has one point;
// ROW_STRIDE, of the points between two transforms; UNTANGLING_ROOT(x), one of 2 * WIDTH roots; and get_mirror_row.

#define Y (RANK - 2)
#define X (RANK - 1)
// A position has one more coordinate: the first row of its item in the tile.
#define ITEM_ROW RANK

// What the functions of one transform share.
typedef struct {
  int transform;
  const arguments_t* arguments;
  global const complex_t* roots;
  local word_t* local_buffer;
} pass_t;

INLINE local complex_t* locate_between(const pass_t* pass, const index_t* at) {
  return (local complex_t*)pass->local_buffer + ((int)at[ITEM_ROW] + (int)at[Y]) * ROW_STRIDE + (int)at[X];
}

// A complex value, or two real ones.
INLINE complex_t load_element(const arguments_t* arguments, index_t* at) {
#if READS_REAL(0)
  at[X] *= 2;
  input_fetched_t raw;
  input_fetch(arguments, at, &raw);
  return (complex_t)(input_get_lane(arguments, at, &raw, 0), input_get_lane(arguments, at, &raw, 1));
#else
  return input_load(arguments, at);
#endif
}

INLINE point_t read_element(const pass_t* pass, index_t* at, index_t y, index_t x) {
  at[Y] = y;
  at[X] = x;
  const complex_t value = pass->transform == 0 ? load_element(pass->arguments, at) : *locate_between(pass, at);
  return apply_direction(pass->transform, (point_t){value.x, value.y});
}

INLINE point_t read_point(const pass_t* pass, index_t* at, index_t y, index_t x) {
  global const complex_t* const roots = pass->roots;
  point_t own = read_element(pass, at, y, x);
  if (!WRITES_REAL(pass->transform)) return own;
  point_t mirror = read_element(pass, at, get_mirror_row(y), WIDTH - x);
  // NumPy keeps only the Hermitian part of the first and the last column.
  if (x == 0) {
    own = scale_point(add_points(own, conjugate(read_element(pass, at, get_mirror_row(y), 0))), 0.5f);
    mirror = scale_point(add_points(mirror, conjugate(read_element(pass, at, y, WIDTH))), 0.5f);
    if (IS_LINE) own.im = mirror.im = 0;
  }
  untangle(&own, &mirror, UNTANGLING_ROOT(x));
  return own;
}

INLINE void write_point(const pass_t* pass, epilogue_t* epilogue, const index_t* at, index_t y, index_t x,
                        point_t point) {
  if (pass->transform < LAST_TRANSFORM) {
    index_t own[RANK + 1];
    UNROLL for (int axis = 0; axis <= RANK; ++axis) own[axis] = axis == Y ? y : axis == X ? x : at[axis];
    local complex_t* const target = locate_between(pass, own);
    *target = compute_between(pass->arguments, own, (complex_t)(point.re, point.im));
    return;
  }
  const position_t row = advance(epilogue, locate_output(epilogue, at, Y), Y, y);
#if WRITES_REAL(LAST_TRANSFORM)
  const real_t pair[] = {point.re, point.im};
  store_vector(epilogue, advance(epilogue, row, X, 2 * x), pair);
#else
  store(epilogue, advance(epilogue, row, X, x), (complex_t)(point.re, point.im));
#endif
}

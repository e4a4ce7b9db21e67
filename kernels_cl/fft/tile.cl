// Transforms power-of-two lines or images in one trip through memory. The last two axes are y and x.
//
// A group holds a tile of complex points in registers, 2^POINT_BITS for each work-item. A point's index has X_BITS of
// x, above them Y_BITS of y, and above them BATCH_BITS that pick an item. Each phase does the butterflies of the next
// POINT_BITS, from the top, and then the group exchanges its points through local memory, in ROUNDS pieces each.
// With IN_ORDER, the last exchange lays the frequencies out as in the output, in rows of WIDTH + 1.
// With SPLIT, two groups share an image: each reduces its two halves, and makes the even or the odd rows.
//
// A slot is a work-item and one of its registers. The host generates `ROOTS`, the 2 * POINTS roots of unity, and:
//
//   get_point_index(transform, phase, slot)  the index of the point in a slot; after the last phase, of the frequency
//   get_write_index(transform, phase, slot)  the element that a slot goes to after a phase
//   get_read_index(transform, phase, slot)   the one that it then reads
//   get_local_index(frequency)               where a frequency is in the last exchange of a real forward transform
//
// Between two transforms, the points lie in local memory in rows of WIDTH + 1.
//
// Parameters: space, items, and roots, a table of 2^ROOT_BITS roots of unity.

#include "common/input.cl"
#define OUTPUT_WIDTH 2
#include "common/epilogue.cl"
typedef real_t part_t;
#include "fft/fourier.cl"
#include <schedule>

#define POINTS (1 << POINT_BITS)
#define IMAGE_BITS (X_BITS + Y_BITS)
#define PHASES CEIL_DIV(IMAGE_BITS, POINT_BITS)
#define WIDTH (1 << X_BITS)
#define HEIGHT (1 << Y_BITS)
#define MASK(bits) ((1u << (bits)) - 1)
#define OWN_SLOT ((uint)get_local_id(0) << POINT_BITS)
#define EACH_POINT UNROLL for (int i = 0; i < POINTS; ++i)

// A real forward transform pairs each frequency with its mirror image. Those of the middle column have none.
#define UNTANGLES(transform) READS_REAL(transform)
#define IS_IN_ORDER(transform) (IN_ORDER && (transform) == LAST_TRANSFORM)
#define TILE_ROWS (HEIGHT << BATCH_BITS)
#define MIDDLES (UNTANGLES(0) || UNTANGLES(LAST_TRANSFORM) ? CEIL_DIV(TILE_ROWS, GROUP_SIZE) : 0)

// One of the 2^bits roots of unity, from the table.
#define ROOT(k, bits) roots[(k) << (ROOT_BITS - (bits))]

// The maps are linear in a slot's bits, and mix only the lowest five. Saying so makes offsets constants.
#define LOCAL_INDEX(map, transform, phase, i) \
  ((map(transform, phase, OWN_SLOT) ^ (map(transform, phase, i) & 31)) + (map(transform, phase, i) & ~31))

#if ROUNDS == 1
typedef complex_t word_t;
INLINE word_t get_word(point_t point, int round) { return (word_t)(point.re, point.im); }
INLINE point_t set_word(point_t point, int round, word_t word) { return (point_t){word.x, word.y}; }
#elif ROUNDS == 2
typedef real_t word_t;
INLINE word_t get_word(point_t point, int round) { return round == 0 ? point.re : point.im; }
INLINE point_t set_word(point_t point, int round, word_t word) {
  return round == 0 ? (point_t){word, point.im} : (point_t){point.re, word};
}
#else
typedef uint word_t;
INLINE word_t get_word(point_t point, int round) {
  const uint2 halves = as_uint2(round < 2 ? point.re : point.im);
  return round % 2 == 0 ? halves.x : halves.y;
}
INLINE point_t set_word(point_t point, int round, word_t word) {
  const uint2 halves = as_uint2(round < 2 ? point.re : point.im);
  const double part = as_double(round % 2 == 0 ? (uint2)(word, halves.y) : (uint2)(halves.x, word));
  return round < 2 ? (point_t){part, point.im} : (point_t){point.re, part};
}
#endif

#define IS_LINE (Y_BITS == 0)
#define ROW_STRIDE (WIDTH + 1)
#define UNTANGLING_ROOT(x) ROOT(x, X_BITS + 1)
INLINE index_t get_mirror_row(index_t y) { return -y & MASK(Y_BITS + SPLIT); }
#include "fft/group.cl"

INLINE int reverse_bits(int i, int bits) {
  return ((i & 1) << 4 | (i & 2) << 2 | (i & 4) | (i & 8) >> 2 | (i & 16) >> 4) >> (5 - bits);
}

// Times the kth of the 2^bits roots, where both are constants.
INLINE point_t rotate_by_constant(point_t a, int k, int bits) {
  return k == 0               ? a
         : 4 * k == 1 << bits ? multiply_by_minus_i(a)
                              : rotate_point(a, ROOTS[k << (POINT_BITS + 1 - bits)]);
}

// The index comes in a work-item's part and a constant one. Items past the end read the last.
INLINE bool locate(const space_t* space, index_t items, uint own, uint fixed, index_t* at) {
  const index_t item = ((index_t)get_group_id(0) >> SPLIT << BATCH_BITS) + (own >> IMAGE_BITS) + (fixed >> IMAGE_BITS);
  unravel(space, BATCH_BITS > 0 ? min(item, items - 1) : item, 0, Y, at);
  at[Y] = (own >> X_BITS & MASK(Y_BITS)) + (fixed >> X_BITS & MASK(Y_BITS));
  at[X] = (own & MASK(X_BITS)) + (fixed & MASK(X_BITS));
  at[ITEM_ROW] = ((own >> IMAGE_BITS) + (fixed >> IMAGE_BITS)) << Y_BITS;
  return BATCH_BITS == 0 || item < items;
}

// Of the index bits from `bottom` to `top`, which lie in the registers from the lowest up.
INLINE void apply_butterflies(point_t* v, int bottom, int top) {
  UNROLL for (int bit = POINT_BITS - 1; bit >= 0; --bit) {
    if (bottom + bit >= top) continue;
    const int first_of_axis = bottom + bit >= X_BITS && X_BITS > bottom ? X_BITS - bottom : 0;
    EACH_POINT {
      if (i >> bit & 1) continue;
      const point_t difference = subtract_points(v[i], v[i | 1 << bit]);
      v[i] = add_points(v[i], v[i | 1 << bit]);
      v[i | 1 << bit] = rotate_by_constant(difference, (i & MASK(bit)) >> first_of_axis, bit - first_of_axis + 1);
    }
  }
}

// For the axis that continues below `bottom`. Most factors are products, since a table's entries lie far apart.
INLINE void apply_twiddles(point_t* v, global const complex_t* roots, int transform, int phase, int bottom, int top,
                           int odd_rows) {
  if (bottom == 0 || bottom == X_BITS) return;
  const int first = bottom > X_BITS ? X_BITS : 0, end = bottom > X_BITS || top < X_BITS ? top : X_BITS;
  const int split = SPLIT && phase == 0 && bottom > X_BITS;
  const uint rest = (get_point_index(transform, phase, OWN_SLOT) & MASK(bottom)) >> first;
  EACH_POINT {
    const int k = reverse_bits(i & MASK(end - bottom), end - bottom);
    const complex_t fine = ROOT(rest * (k & 3), end - first);
    const complex_t coarse = ROOT(rest * (((k & ~3) << split) + (split ? odd_rows : 0)), end - first + split);
    if (k >= 4 || split)
      v[i] = rotate_point(v[i], k % 4 == 0 ? coarse : TYPED(multiply, complex_t)(coarse, fine));
    else if (k > 0)
      v[i] = rotate_point(v[i], fine);
  }
}

INLINE uint get_target_index(int transform, int phase, int i) {
  if (!IS_IN_ORDER(transform) || phase + 1 < PHASES) return LOCAL_INDEX(get_write_index, transform, phase, i);
  const uint own = get_write_index(transform, phase, OWN_SLOT), fixed = get_write_index(transform, phase, i);
  return own + (own >> X_BITS) + fixed + (fixed >> X_BITS);
}

// In the last exchange of a real forward transform, each odd register takes the mirror image of the one before.
INLINE uint get_source_index(int transform, int phase, int i, int odd_rows) {
  if (!UNTANGLES(transform) || phase + 1 < PHASES || (i < POINTS && i % 2 == 0))
    return LOCAL_INDEX(get_read_index, transform, phase, i);
  const uint row = (get_local_id(0) + (i - POINTS) * GROUP_SIZE) % TILE_ROWS;
  if (i >= POINTS) return get_local_index(row << X_BITS | WIDTH / 2);
  const uint own = get_point_index(transform, PHASES, OWN_SLOT), fixed = get_point_index(transform, PHASES, i - 1);
  const uint y = -(own >> X_BITS) - (fixed >> X_BITS) - odd_rows, x = -own - fixed;
  return get_local_index((own | fixed) & ~MASK(IMAGE_BITS)) ^ get_local_index((y & MASK(Y_BITS)) << X_BITS) ^
         get_local_index(x & MASK(X_BITS));
}

INLINE void exchange(point_t* v, local word_t* local_buffer, int transform, int phase, int odd_rows) {
  UNROLL for (int round = 0; round < ROUNDS; ++round) {
    if (transform + phase + round > 0) BARRIER();
    EACH_POINT local_buffer[get_target_index(transform, phase, i)] = get_word(v[i], round);
    BARRIER();
    UNROLL for (int i = 0; i < POINTS + MIDDLES; ++i) {
      if (i < POINTS || (UNTANGLES(transform) && phase + 1 == PHASES))
        v[i] = set_word(v[i], round, local_buffer[get_source_index(transform, phase, i, odd_rows)]);
    }
  }
}

// Rows of WIDTH + 1 frequencies end anywhere in a sector of memory, and writing them in pairs costs up to a quarter
// more time. Where the last exchange holds whole points, each frequency is untangled by itself instead.
INLINE void write_in_order(const pass_t* pass, epilogue_t* epilogue, const space_t* space, index_t items) {
  global const complex_t* const roots = pass->roots;
  local const word_t* const local_buffer = pass->local_buffer;
  UNROLL for (int k = 0; k < CEIL_DIV(TILE_ROWS * (WIDTH + 1), GROUP_SIZE); ++k) {
    const uint position = get_local_id(0) + k * GROUP_SIZE, row = position / (WIDTH + 1),
               x = position - row * (WIDTH + 1);
    if ((k + 1) * GROUP_SIZE > TILE_ROWS * (WIDTH + 1) && row >= TILE_ROWS) continue;
    const uint opposite = (row & ~MASK(Y_BITS)) | get_mirror_row(row);
    point_t own = {0, 0}, mirror = own;
    own = set_word(own, 0, local_buffer[position - (x & WIDTH)]);
    mirror = set_word(mirror, 0, local_buffer[opposite * (WIDTH + 1) + (-x & MASK(X_BITS))]);
    untangle(&own, &mirror, UNTANGLING_ROOT(x));
    index_t at[RANK + 1];
    if (locate(space, items, row << X_BITS, 0, at)) write_point(pass, epilogue, at, at[Y], x, scale_point(own, 0.5f));
  }
}

// Items past the end are transformed like the last, and only not stored.
INLINE void transform_tile(const pass_t* pass, epilogue_t* epilogue, const space_t* space, index_t items) {
  const int transform = pass->transform;
  global const complex_t* const roots = pass->roots;
  const int odd_rows = get_group_id(0) & SPLIT;
  point_t v[POINTS + MIDDLES];
  index_t at[RANK + 1];

  EACH_POINT {
    locate(space, items, get_point_index(transform, 0, OWN_SLOT), get_point_index(transform, 0, i), at);
    const index_t y = at[Y], x = at[X];
    v[i] = read_point(pass, at, y, x);
    if (SPLIT) v[i] = add_points(v[i], scale_point(read_point(pass, at, y + HEIGHT, x), 1 - 2 * odd_rows));
  }
  UNROLL for (int i = POINTS; i < POINTS + MIDDLES; ++i) v[i] = v[0];
  const int register_rows = Y_BITS < POINT_BITS ? Y_BITS : POINT_BITS;
  if (odd_rows) EACH_POINT v[i] = rotate_by_constant(v[i], i >> (POINT_BITS - register_rows), register_rows + 1);

  UNROLL for (int phase = 0; phase < PHASES; ++phase) {
    const int top = IMAGE_BITS - phase * POINT_BITS, bottom = top > POINT_BITS ? top - POINT_BITS : 0;
    apply_butterflies(v, bottom, top);
    apply_twiddles(v, roots, transform, phase, bottom, top, odd_rows);
    exchange(v, pass->local_buffer, transform, phase, odd_rows);
  }

  if (IS_IN_ORDER(transform)) {
    write_in_order(pass, epilogue, space, items);
    return;
  }
  const bool is_held = transform < LAST_TRANSFORM;
  if (is_held) BARRIER();
  // NVIDIA's compiler doesn't unroll this in steps of two.
  EACH_POINT {
    if (UNTANGLES(transform) && i % 2 == 1) continue;
    const bool live =
        locate(space, items, get_point_index(transform, PHASES, OWN_SLOT), get_point_index(transform, PHASES, i), at) ||
        is_held;
    const index_t y = (at[Y] << SPLIT) + odd_rows;
    if (UNTANGLES(transform)) {
      untangle(&v[i], &v[i | 1], UNTANGLING_ROOT(at[X]));
      if (live) write_point(pass, epilogue, at, get_mirror_row(y), WIDTH - at[X], scale_point(v[i | 1], 0.5f));
    }
    if (live)
      write_point(pass, epilogue, at, y, at[X],
                  scale_point(apply_direction(transform, v[i]), UNTANGLES(transform) ? 0.5f : 1));
  }
  UNROLL for (int i = 0; i < MIDDLES; ++i) {
    const uint row = get_local_id(0) + i * GROUP_SIZE;
    if (!UNTANGLES(transform) || !(locate(space, items, row << X_BITS, 0, at) || is_held) || row >= TILE_ROWS) continue;
    write_point(pass, epilogue, at, get_mirror_row((at[Y] << SPLIT) + odd_rows), WIDTH / 2, conjugate(v[POINTS + i]));
  }
  if (is_held) BARRIER();
}

KERNEL fft_tile(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  local word_t local_buffer[GROUP_SIZE * POINTS + (IN_ORDER || IS_JOINED ? TILE_ROWS : 0)];
  const pass_t first = {0, arguments, roots, local_buffer};
  transform_tile(&first, &epilogue, &space, items);
#if IS_JOINED
  const pass_t second = {1, arguments, roots, local_buffer};
  transform_tile(&second, &epilogue, &space, items);
#endif
  finish_epilogue(&epilogue);
}

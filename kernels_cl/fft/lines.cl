// Transforms lines along the last axis, shaped for a CPU: a group is one work-item, and each of the LINES lanes of its
// vectors is another line, next along the axis before. LENGTH, in complex points, has no prime factor above 13.
//
// The lines are transposed into local memory, transformed there in place, and transposed back in the order of their
// frequencies. HAS_ADJACENT_LINES says that neighbouring lines are adjacent in the input, which needs no transposing,
// and OUTPUT_AXIS says so of the output. A second transform takes the points in the order that the first has left them,
// and undoes that. Parameters: space, roots.

#include "common/input.cl"
#define OUTPUT_WIDTH (OUTPUT_AXIS < RANK - 1 || (REAL && INVERSE != IS_JOINED) ? LINES : LINES / 2)
#include "common/epilogue.cl"
typedef CONCAT(real_t, LINES) part_t;
#include "fft/butterfly.cl"

#define LINE (RANK - 2)
#define X (RANK - 1)
#define POINTS_IN (LENGTH + WRITES_REAL(0))
#define POINTS_OUT(transform) (LENGTH + READS_REAL(transform))
#define EACH_LINE UNROLL for (int line = 0; line < LINES; ++line)

// The points of one line that fill a vector.
#define BLOCK (LINES / 2)

// The table has the roots of the signal's own length.
#define ROOT(k) roots[(k) << REAL]

// A line is split by 4 for as long as it can be, and then by each prime in turn.
#define EACH_RADIX(USE) USE(4) USE(2) USE(3) USE(5) USE(7) USE(11) USE(13)
#define EACH_RADIX_IN_REVERSE(USE) USE(13) USE(11) USE(7) USE(5) USE(3) USE(2) USE(4)

typedef union {
  part_t vectors[2];
  real_t reals[2 * LINES];
  complex_t points[LINES];
  result_t results[OUTPUT_WIDTH];
} staging_t;

INLINE void transpose(part_t* rows) {
  UNROLL for (int step = 1; step < LINES; step *= 2) {
    part_t next[LINES];
    EACH_LINE {
      const part_t a = rows[line % BLOCK * 2], b = rows[line % BLOCK * 2 + 1];
      next[line] = line < BLOCK ? (part_t)(a.even, b.even) : (part_t)(a.odd, b.odd);
    }
    EACH_LINE rows[line] = next[line];
  }
}

INLINE complex_t read_point(const arguments_t* arguments, const index_t* first, int line, int k) {
  index_t at[RANK];
  UNROLL for (int axis = 0; axis < RANK; ++axis) at[axis] = first[axis];
  at[LINE] += line;
  at[X] = k << READS_REAL(0);
#if READS_REAL(0)
  const real_t re = input_load(arguments, at);
  ++at[X];
  return (complex_t)(re, input_load(arguments, at));
#else
  return input_load(arguments, at);
#endif
}

// Lanes past `lines` repeat the last line.
INLINE void read_lines(const arguments_t* arguments, const index_t* first, int lines, local point_t* local_buffer) {
  int k = 0;
  staging_t stage;
  for (; !HAS_ADJACENT_LINES && k + BLOCK <= POINTS_IN; k += BLOCK) {
    part_t rows[LINES];
    EACH_LINE {
      UNROLL for (int i = 0; i < BLOCK; ++i) stage.points[i] =
          read_point(arguments, first, min(line, lines - 1), k + i);
      rows[line] = stage.vectors[0];
    }
    transpose(rows);
    UNROLL for (int i = 0; i < BLOCK; ++i) local_buffer[k + i] =
        apply_direction(0, (point_t){rows[2 * i], rows[2 * i + 1]});
  }
  for (; k < POINTS_IN; ++k) {
    if (HAS_ADJACENT_LINES && lines == LINES)
      EACH_LINE stage.points[line] = read_point(arguments, first, line, k);
    else
      for (int line = 0; line < LINES; ++line)
        stage.points[line] = read_point(arguments, first, min(line, lines - 1), k);
    const part_t a = stage.vectors[0], b = stage.vectors[1];
    local_buffer[k] = apply_direction(0, (point_t){(part_t)(a.even, b.even), (part_t)(a.odd, b.odd)});
  }
}

// Splits each run of `span` points into `radix` shorter transforms. A second transform merges those instead, by the
// transposed steps.
INLINE void split_runs(local point_t* local_buffer, int span, int radix, bool merges, global const complex_t* roots) {
  const int gap = span / radix, runs = LENGTH / span;
  for (int run = 0; run < runs; ++run, local_buffer += span) {
#pragma unroll 1
    for (int j = 0; j < gap; ++j) {
      point_t a[13], b[13];
      UNROLL for (int k = 0; k < radix; ++k) a[k] = !merges || k * j == 0
                                                        ? local_buffer[j + k * gap]
                                                        : rotate_point(local_buffer[j + k * gap], ROOT(j * k * runs));
      apply_butterfly(a, b, radix);
      UNROLL for (int k = 0; k < radix; ++k) local_buffer[j + k * gap] =
          merges || k * j == 0 ? b[k] : rotate_point(b[k], ROOT(j * k * runs));
    }
  }
}

// Where the splits have left frequency `k`.
INLINE uint get_local_index(uint k) {
  uint local_index = 0, span = LENGTH;
#define TAKE_DIGITS(radix)                         \
  UNROLL for (int digit = 0; digit < 8; ++digit) { \
    if (span % radix != 0) continue;               \
    span /= radix;                                 \
    local_index += k % radix * span;               \
    k /= radix;                                    \
  }
  EACH_RADIX(TAKE_DIGITS)
  return local_index;
}

// The points are permuted between the splits and any merges. The extra frequency is the last element.
INLINE uint locate_point(uint k, bool is_permuted) { return is_permuted && k < LENGTH ? get_local_index(k) : k; }

INLINE void untangle_lines(int transform, local point_t* local_buffer, global const complex_t* roots) {
  const bool is_permuted = IS_INVERSE(transform) == (transform == 1);
  if (IS_INVERSE(transform)) local_buffer[0].im = local_buffer[LENGTH].im = 0;
  if (!IS_INVERSE(transform)) local_buffer[LENGTH] = local_buffer[0];
  for (int k = 0; 2 * k <= LENGTH; ++k) {
    const uint low = locate_point(k, is_permuted), high = locate_point(LENGTH - k, is_permuted);
    point_t own = local_buffer[low], mirror = local_buffer[high];
    untangle(&own, &mirror, roots[k]);
    local_buffer[low] = own;
    local_buffer[high] = mirror;
  }
}

INLINE void transform_lines(int transform, local point_t* local_buffer, global const complex_t* roots) {
  if (WRITES_REAL(transform)) untangle_lines(transform, local_buffer, roots);
  int span = transform == 0 ? LENGTH : 1;
#define SPLIT_BY(radix) \
  for (; LENGTH % radix == 0 && span % radix == 0; span /= radix) split_runs(local_buffer, span, radix, false, roots);
  // A split by 2 is there only if the power of two is not one of four.
#define MERGE_BY(radix)                                                                                          \
  while (LENGTH % radix == 0 && LENGTH / span % radix == 0 && (radix != 2 || (LENGTH / span & 0x55555555) == 0)) \
    split_runs(local_buffer, span *= radix, radix, true, roots);
  if (transform == 0) {
    EACH_RADIX(SPLIT_BY)
  } else {
    EACH_RADIX_IN_REVERSE(MERGE_BY)
  }
  if (READS_REAL(transform)) untangle_lines(transform, local_buffer, roots);
}

INLINE point_t get_result(int transform, local const point_t* local_buffer, int k) {
  return scale_point(apply_direction(transform, local_buffer[locate_point(k, transform == 0)]),
                     READS_REAL(transform) ? 0.5f : 1);
}

INLINE void apply_between(const arguments_t* arguments, const index_t* first, int lines, local point_t* local_buffer) {
  for (int k = 0; k < POINTS_OUT(0); ++k) {
    const point_t point = get_result(0, local_buffer, k);
    staging_t parts = {{point.re, point.im}};
    EACH_LINE {
      index_t at[RANK];
      UNROLL for (int axis = 0; axis < RANK; ++axis) at[axis] = first[axis];
      at[LINE] += min(line, lines - 1);
      at[X] = k;
      const complex_t value = compute_between(arguments, at, (complex_t)(parts.reals[line], parts.reals[LINES + line]));
      parts.reals[line] = value.x;
      parts.reals[LINES + line] = value.y;
    }
    local_buffer[locate_point(k, true)] = apply_direction(1, (point_t){parts.vectors[0], parts.vectors[1]});
  }
}

INLINE void write_lines(epilogue_t* epilogue, position_t origin, int lines, local const point_t* local_buffer) {
  int k = 0;
  staging_t stage;
  for (; OUTPUT_AXIS == X && OUTPUT_IS_DENSE && k + BLOCK <= POINTS_OUT(LAST_TRANSFORM); k += BLOCK) {
    part_t rows[LINES];
    UNROLL for (int i = 0; i < BLOCK; ++i) {
      const point_t point = get_result(LAST_TRANSFORM, local_buffer, k + i);
      rows[2 * i] = point.re;
      rows[2 * i + 1] = point.im;
    }
    transpose(rows);
    const position_t first = advance(epilogue, origin, X, k << WRITES_REAL(LAST_TRANSFORM));
    EACH_LINE {
      stage.vectors[0] = rows[line];
      if (line < lines) store_vector(epilogue, advance(epilogue, first, LINE, line), stage.results);
    }
  }

  for (; k < POINTS_OUT(LAST_TRANSFORM); ++k) {
    const point_t point = get_result(LAST_TRANSFORM, local_buffer, k);
    const position_t first = advance(epilogue, origin, X, k << WRITES_REAL(LAST_TRANSFORM));
    if (OUTPUT_AXIS == LINE && !WRITES_REAL(LAST_TRANSFORM) && lines == LINES) {
      part_t low, high;
      low.even = point.re.lo;
      low.odd = point.im.lo;
      high.even = point.re.hi;
      high.odd = point.im.hi;
      stage.vectors[0] = low;
      stage.vectors[1] = high;
      store_vector(epilogue, first, stage.results);
      continue;
    }
    const staging_t parts = {{point.re, point.im}};
    for (int line = 0; line < lines; ++line) {
      const position_t position = advance(epilogue, first, LINE, line);
#if WRITES_REAL(LAST_TRANSFORM)
      store(epilogue, position, parts.reals[line]);
      store(epilogue, advance(epilogue, position, X, 1), parts.reals[LINES + line]);
#else
      store(epilogue, position, (complex_t)(parts.reals[line], parts.reals[LINES + line]));
#endif
    }
  }
}

KERNEL fft_lines(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  local point_t local_buffer[LENGTH + 1];
  index_t first[RANK];
  unravel(&space, get_group_id(0), 0, X, first);
  first[LINE] *= LINES;
  first[X] = 0;
  const int lines = min(space.axes[LINE].extent - first[LINE], (index_t)LINES);

  read_lines(arguments, first, lines, local_buffer);
  transform_lines(0, local_buffer, roots);
  if (IS_JOINED) {
    apply_between(arguments, first, lines, local_buffer);
    transform_lines(1, local_buffer, roots);
  }

  write_lines(&epilogue, locate_output(&epilogue, first, X), lines, local_buffer);
  finish_epilogue(&epilogue);
}

// The arithmetic that quartet's FFT kernels share. The host defines real_t, complex_t, INVERSE and REAL, and the kernel
// part_t, which is real_t or a vector of it.
//
// Every transform is a forward one: an inverse conjugates what it reads and what it writes. A real signal of 2 n
// points is taken as n complex ones, and `untangle` turns the spectrum of either into that of the other.
//
// With IS_JOINED, a kernel has two transforms: the results of transform 0 go through the expression `between`, and then
// transform 1 is the opposite one. INVERSE is of the first.

#include "common/kernel.cl"

#define LAST_TRANSFORM IS_JOINED
#define IS_INVERSE(transform) (INVERSE != (transform))
#define READS_REAL(transform) (REAL && !IS_INVERSE(transform))
#define WRITES_REAL(transform) (REAL && IS_INVERSE(transform))

typedef struct {
  part_t re, im;
} point_t;

INLINE point_t add_points(point_t a, point_t b) { return (point_t){a.re + b.re, a.im + b.im}; }
INLINE point_t subtract_points(point_t a, point_t b) { return (point_t){a.re - b.re, a.im - b.im}; }
INLINE point_t conjugate(point_t a) { return (point_t){a.re, -a.im}; }
INLINE point_t scale_point(point_t a, real_t by) { return (point_t){a.re * by, a.im * by}; }
INLINE point_t multiply_by_minus_i(point_t a) { return (point_t){a.im, -a.re}; }

INLINE point_t rotate_point(point_t a, complex_t root) {
  return (point_t){a.re * root.x - a.im * root.y, a.re * root.y + a.im * root.x};
}

INLINE point_t apply_direction(int transform, point_t a) { return IS_INVERSE(transform) ? conjugate(a) : a; }

// Takes frequencies k and n - k, and the kth of the 2 n roots. A forward transform must halve the results.
INLINE void untangle(point_t* own, point_t* mirror, complex_t root) {
  const point_t evens = add_points(*own, conjugate(*mirror));
  const point_t odds = rotate_point(multiply_by_minus_i(subtract_points(*own, conjugate(*mirror))), root);
  *own = add_points(evens, odds);
  *mirror = conjugate(subtract_points(evens, odds));
}

#if IS_JOINED
#if WRITES_REAL(0)
typedef real_t between_result_t;
#else
typedef complex_t between_result_t;
#endif
#define BETWEEN_FIELD(result, field) (result)
#define BETWEEN_HAS_PASS(result, pass) true
#include <between>

// `at` is the point's position, which along the last axis counts pairs of real values.
INLINE complex_t compute_between(const arguments_t* arguments, index_t* at, complex_t point) {
#if WRITES_REAL(0)
  at[RANK - 1] *= 2;
  return (complex_t)(between_compute(arguments, at, 0, 0, false, point.x),
                     between_compute(arguments, at, 1, 0, false, point.y));
#else
  return between_compute(arguments, at, 0, 0, false, point);
#endif
}
#else
#define compute_between(arguments, at, point) (point)
#endif

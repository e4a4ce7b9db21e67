// Transforms of a few points in registers. The host generates SMALL_ROOTS: the roots of unity of each radix in turn.

#include "fft/fourier.cl"
#include <small_roots>

#define SMALL_ROOT(k, radix) SMALL_ROOTS[(radix) * ((radix)-1) / 2 + (k)]

// `radix` is 1, 4, or a prime up to 13.
INLINE void apply_butterfly(const point_t* a, point_t* b, int radix) {
  if (radix == 2) {
    b[0] = add_points(a[0], a[1]);
    b[1] = subtract_points(a[0], a[1]);
  } else if (radix == 4) {
    const point_t odds = multiply_by_minus_i(subtract_points(a[1], a[3]));
    b[0] = add_points(add_points(a[0], a[2]), add_points(a[1], a[3]));
    b[1] = add_points(subtract_points(a[0], a[2]), odds);
    b[2] = subtract_points(add_points(a[0], a[2]), add_points(a[1], a[3]));
    b[3] = subtract_points(subtract_points(a[0], a[2]), odds);
  } else {
    b[0] = a[0];
    UNROLL for (int k = 1; 2 * k < radix; ++k) {
      b[0] = add_points(b[0], add_points(a[k], a[radix - k]));
      point_t cosines = a[0], sines = {0, 0};
      UNROLL for (int j = 1; 2 * j < radix; ++j) {
        const complex_t root = SMALL_ROOT(j * k % radix, radix);
        cosines = add_points(cosines, scale_point(add_points(a[j], a[radix - j]), root.x));
        sines = add_points(sines, scale_point(subtract_points(a[j], a[radix - j]), root.y));
      }
      b[k] = subtract_points(cosines, multiply_by_minus_i(sines));
      b[radix - k] = add_points(cosines, multiply_by_minus_i(sines));
    }
  }
}

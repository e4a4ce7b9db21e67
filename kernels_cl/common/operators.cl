// The operators of expressions, as functions named `operator_type`, for every element type.

#include "common/kernel.cl"

#define TYPED(name, T) CONCAT(name##_, T)

#define ANY_OPERATORS(T) \
  INLINE T where_##T(uchar condition, T yes, T no) { return condition ? yes : no; }

#define ORDERED_OPERATORS(T)                                             \
  ANY_OPERATORS(T)                                                       \
  INLINE uchar equal_##T(T a, T b) { return a == b; }                    \
  INLINE uchar not_equal_##T(T a, T b) { return a != b; }                \
  INLINE uchar less_##T(T a, T b) { return a < b; }                      \
  INLINE uchar less_equal_##T(T a, T b) { return a <= b; }               \
  INLINE uchar greater_##T(T a, T b) { return a > b; }                   \
  INLINE uchar greater_equal_##T(T a, T b) { return a >= b; }            \
  INLINE uchar isnan_##T(T a) { return a != a; }                         \
  INLINE T minimum_##T(T a, T b) { return (a < b) | (a != a) ? a : b; }  \
  INLINE T maximum_##T(T a, T b) { return (a > b) | (a != a) ? a : b; }  \
  INLINE T sign_##T(T a) { return a != a ? a : (T)((a > 0) - (a < 0)); } \
  INLINE T imag_##T(T a) { return 0; }                                   \
  INLINE T conj_##T(T a) { return a; }

// Signed overflow is undefined, so arithmetic goes through U, an unsigned type that isn't promoted.
#define INTEGER_OPERATORS(T, U)                                                                                 \
  ORDERED_OPERATORS(T)                                                                                          \
  INLINE T add_##T(T a, T b) { return (U)a + (U)b; }                                                            \
  INLINE T subtract_##T(T a, T b) { return (U)a - (U)b; }                                                       \
  INLINE T multiply_##T(T a, T b) { return (U)a * (U)b; }                                                       \
  INLINE T negate_##T(T a) { return 0 - (U)a; }                                                                 \
  INLINE T abs_##T(T a) { return abs(a); }                                                                      \
  INLINE bool is_minus_one_##T(T a) { return a < 0 && a == (T)-1; }                                             \
  INLINE T divide_##T(T a, T b) { return b == 0 ? 0 : is_minus_one_##T(b) ? negate_##T(a) : a / b; }            \
  INLINE T modulo_##T(T a, T b) { return b == 0 || is_minus_one_##T(b) ? 0 : a % b; }                           \
  INLINE T bit_and_##T(T a, T b) { return a & b; }                                                              \
  INLINE T bit_or_##T(T a, T b) { return a | b; }                                                               \
  INLINE T bit_xor_##T(T a, T b) { return a ^ b; }                                                              \
  INLINE T bit_not_##T(T a) { return ~a; }                                                                      \
  INLINE T shift_left_##T(T a, ulong by) { return by < 8 * sizeof(T) ? (U)a << by : 0; }                        \
  INLINE T shift_right_##T(T a, ulong by) { return by < 8 * sizeof(T) ? a >> by : (T)(a < 0 ? -1 : 0); }        \
  INLINE T pow_##T(T base, ulong exponent) {                                                                    \
    U result = 1;                                                                                               \
    for (U factor = base; exponent != 0; exponent >>= 1, factor *= factor) result *= exponent & 1 ? factor : 1; \
    return result;                                                                                              \
  }                                                                                                             \
  INLINE uchar isinf_##T(T a) { return 0; }                                                                     \
  INLINE uchar isfinite_##T(T a) { return 1; }

// Kahan's summation. An infinite sum has no error to carry: the difference would turn it into NaN.
#define FLOATING_OPERATORS(T)                             \
  INLINE T add_##T(T a, T b) { return a + b; }            \
  INLINE T subtract_##T(T a, T b) { return a - b; }       \
  INLINE T negate_##T(T a) { return -a; }                 \
  INLINE T add_compensated_##T(T sum, T term, T* error) { \
    const T corrected = term - *error;                    \
    const T next = sum + corrected;                       \
    const T lost = (next - sum) - corrected;              \
    *error = fabs(lost) < (T)INFINITY ? lost : (T)0;      \
    return next;                                          \
  }

#define REAL_OPERATORS(T)                                                           \
  ORDERED_OPERATORS(T)                                                              \
  FLOATING_OPERATORS(T)                                                             \
  INLINE T multiply_##T(T a, T b) { return a * b; }                                 \
  INLINE T divide_real_##T(T a, T by) { return a / by; }                            \
  INLINE T scale_##T(T a, T by) { return a * by; }                                  \
  INLINE T divide_##T(T a, T b) { return a / b; }                                   \
  INLINE T mod_##T(T a, T b) {                                                      \
    const T rest = fmod(a, b);                                                      \
    return rest == 0 ? copysign((T)0, b) : (rest < 0) != (b < 0) ? rest + b : rest; \
  }                                                                                 \
  INLINE T floor_divide_##T(T a, T b) {                                             \
    const T rest = fmod(a, b);                                                      \
    const T quotient = rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0)); \
    return b == 0 ? a / b : quotient == 0 ? copysign((T)0, a / b) : quotient;       \
  }                                                                                 \
  INLINE T keep_flat_##T(T mean, T sample, T tolerance) {                           \
    return fabs(mean - sample) < tolerance * fabs(sample) ? sample : mean;          \
  }                                                                                 \
  INLINE T abs_##T(T a) { return fabs(a); }                                         \
  INLINE uchar isinf_##T(T a) { return fabs(a) == INFINITY; }                       \
  INLINE uchar isfinite_##T(T a) { return fabs(a) < INFINITY; }                     \
  INLINE uchar signbit_##T(T a) { return signbit(a) != 0; }                         \
  INLINE T##2 complex_##T(T re, T im) { return (T##2)(re, im); }

// Division is Smith's, which scales by the larger part so that no square overflows. Near the ends of the type's range,
// given by LARGE and SMALL, operands are first scaled by a power of two.
#define COMPLEX_OPERATORS(C, T, LARGE, SMALL)                                                             \
  ANY_OPERATORS(C)                                                                                        \
  FLOATING_OPERATORS(C)                                                                                   \
  INLINE C multiply_##C(C a, C b) { return (C)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }           \
  INLINE C divide_real_##C(C a, T by) { return a / by; }                                                  \
  INLINE C scale_##C(C a, T by) { return a * by; }                                                        \
  INLINE T choose_scale_##C(C a) {                                                                        \
    const T larger = fmax(fabs(a.x), fabs(a.y));                                                          \
    return larger > LARGE ? (T)0.25f : larger < SMALL ? (T)0x1p54f : 1;                                   \
  }                                                                                                       \
  INLINE C divide_##C(C a, C b) {                                                                         \
    if (b.x == 0 && b.y == 0) return a / fabs(b);                                                         \
    const T top_scale = choose_scale_##C(a), bottom_scale = choose_scale_##C(b);                          \
    const bool is_rotated = fabs(b.x) < fabs(b.y);                                                        \
    const C top = (is_rotated ? (C)(a.y, -a.x) : a) * top_scale,                                          \
            bottom = (is_rotated ? (C)(b.y, -b.x) : b) * bottom_scale;                                    \
    const T ratio = bottom.y / bottom.x;                                                                  \
    const C quotient = (C)(top.x + top.y * ratio, top.y - top.x * ratio) / (bottom.x + bottom.y * ratio); \
    return quotient * (bottom_scale / top_scale);                                                         \
  }                                                                                                       \
  INLINE uchar equal_##C(C a, C b) { return a.x == b.x && a.y == b.y; }                                   \
  INLINE uchar not_equal_##C(C a, C b) { return !equal_##C(a, b); }                                       \
  INLINE uchar isnan_##C(C a) { return isnan_##T(a.x) || isnan_##T(a.y); }                                \
  INLINE uchar isinf_##C(C a) { return isinf_##T(a.x) || isinf_##T(a.y); }                                \
  INLINE uchar isfinite_##C(C a) { return isfinite_##T(a.x) && isfinite_##T(a.y); }                       \
  INLINE T abs_##C(C a) { return quartet_hypot(a.x, a.y); }                                               \
  INLINE T imag_##C(C a) { return a.y; }                                                                  \
  INLINE C conj_##C(C a) { return (C)(a.x, -a.y); }                                                       \
  INLINE C exp_##C(C a) {                                                                                 \
    if (a.y == 0) return (C)(exp(a.x), a.y);                                                              \
    const T magnitude = exp(a.x);                                                                         \
    const C direction = (C)(cos(a.y), sin(a.y));                                                          \
    return magnitude < INFINITY ? magnitude * direction : exp(a.x / 2) * direction * exp(a.x / 2);        \
  }                                                                                                       \
  INLINE C log_##C(C a) {                                                                                 \
    const T scale = choose_scale_##C(a);                                                                  \
    return (C)(log(abs_##C(a * scale)) - (scale == 1 ? 0 : log(scale)), atan2(a.y, a.x));                 \
  }                                                                                                       \
  INLINE C sqrt_##C(C a) {                                                                                \
    if (isinf_##T(a.y)) return (C)(fabs(a.y), a.y);                                                       \
    const T scale = choose_scale_##C(a);                                                                  \
    const T larger = sqrt((fabs(a.x) * scale + abs_##C(a * scale)) / 2) / sqrt(scale);                    \
    const T smaller = larger == 0 ? 0 : fabs(a.y) / (2 * larger);                                         \
    return a.x < 0 ? (C)(smaller, copysign(larger, a.y)) : (C)(larger, copysign(smaller, a.y));           \
  }

// Makes a float's bits an integer that is ordered like the float, or reverses that.
INLINE int order_int(int bits) { return bits ^ (bits >> 31 & INT_MAX); }
INLINE long order_long(long bits) { return bits ^ (bits >> 63 & LONG_MAX); }

// The operators of a gather's indices that are not linear. A limit seldom applies, and `value` is not negative.
INLINE int limit_below_int(int index, int limit) { return max(index, limit); }
INLINE int limit_above_int(int index, int limit) { return min(index, limit); }
INLINE long limit_below_long(long index, long limit) { return max(index, limit); }
INLINE long limit_above_long(long index, long limit) { return min(index, limit); }
INLINE int divide_by_magic_int(int value, int magic, int shift) { return DIVIDE_BY_MAGIC(value, magic, shift); }

// The output function of Steele, Lea and Flood's SplitMix64.
INLINE ulong mix_bits_ulong(ulong state) {
  state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9ul;
  state = (state ^ state >> 27) * 0x94d049bb133111ebul;
  return state ^ state >> 31;
}

// The high bits as a fraction in [0, 1), without rounding.
INLINE float to_unit_float_ulong(ulong bits) { return (uint)(bits >> 40) * 0x1p-24f; }

INTEGER_OPERATORS(char, uint)
INTEGER_OPERATORS(uchar, uint)
INTEGER_OPERATORS(short, uint)
INTEGER_OPERATORS(ushort, uint)
INTEGER_OPERATORS(int, uint)
INTEGER_OPERATORS(uint, uint)
INTEGER_OPERATORS(long, ulong)
INTEGER_OPERATORS(ulong, ulong)
REAL_OPERATORS(float)
COMPLEX_OPERATORS(float2, float, 0x1p125f, 0x1p-100f)
#ifdef cl_khr_fp64
INLINE double to_unit_double_ulong(ulong bits) { return (long)(bits >> 11) * 0x1p-53; }
REAL_OPERATORS(double)
COMPLEX_OPERATORS(double2, double, 0x1p1021, 0x1p-960)
#endif

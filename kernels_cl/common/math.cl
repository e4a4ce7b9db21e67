// Transcendental functions without branches or tables, within OpenCL's error bounds. A CPU's compiler vectorises these,
// where PoCL's own take 10 to 25 times as long. The host includes this file once for each `quartet_real`, before the
// users' code.

#define quartet_is_float (sizeof(quartet_real) == 4)
#define quartet_constant(for_float, for_double) (quartet_real)(quartet_is_float ? (for_float) : (for_double))
#define quartet_mantissa_bits (quartet_is_float ? 23 : 52)
#define quartet_bias (quartet_is_float ? 127 : 1023)
// Added to a whole number that is not negative, it leaves that in the lowest bits.
#define quartet_shifter quartet_constant(0x1p23, 0x1p52)
// What rounding has left of these constants.
#define quartet_ln2_rest quartet_constant(-1.904654299957768e-09, 2.3190468138462996e-17)
#define quartet_log10_2_rest quartet_constant(-1.4320988897559699e-08, -2.8037281277851704e-18)
#define quartet_pi_4_rest quartet_constant(-2.1855695000931214e-08, 3.061616997868383e-17)
#define quartet_two_thirds_rest quartet_constant(-1.9868214925130207e-08, 3.700743415417188e-17)

// NaN stays.
quartet_overload quartet_real quartet_limit(quartet_real x, quartet_real low, quartet_real high) {
  const quartet_real raised = low > x ? low : x;
  return high < raised ? high : raised;
}

// One instruction, where PoCL's `floor` goes through an integer.
quartet_overload quartet_real quartet_floor(quartet_real x) {
  return quartet_is_float ? __builtin_floorf(x) : (quartet_real)__builtin_floor(x);
}

// The whole number nearest to a product of a moderate size. PoCL's `rint` takes a dozen instructions.
quartet_overload quartet_real quartet_round_product(quartet_real a, quartet_real b) {
  return fma(a, b, quartet_shifter * 3 / 2) - quartet_shifter * 3 / 2;
}

// Of a whole number in the range of normal exponents.
quartet_overload quartet_real quartet_power_of_two(quartet_real k) {
  return quartet_as_real(quartet_as_bits(k + (quartet_shifter + quartet_bias)) << quartet_mantissa_bits);
}

// exp(r) - 1, for |r| <= ln(2) / 2.
quartet_overload quartet_real quartet_expm1_reduced(quartet_real r) { return r + r * r * quartet_exp_polynomial(r); }

// exp(r) * 2^k. Two factors reach the subnormal numbers and infinity.
quartet_overload quartet_real quartet_scale_exp(quartet_real r, quartet_real k) {
  const quartet_bits sum = quartet_as_bits(k + (quartet_shifter + 2 * quartet_bias)), first = sum >> 1;
  return (1 + quartet_expm1_reduced(r)) * quartet_as_real(first << quartet_mantissa_bits) *
         quartet_as_real((sum - first) << quartet_mantissa_bits);
}

quartet_overload quartet_real quartet_subtract_ln2(quartet_real x, quartet_real k) {
  return fma(-k, quartet_ln2_rest, fma(-k, (quartet_real)M_LN2, x));
}

// exp(x + rest) * 2^shift, where `rest` is about an ulp of x. A compiler drops the addition of -0.
quartet_overload quartet_real quartet_exp_of_sum(quartet_real x, quartet_real rest, int shift) {
  const quartet_real limited = quartet_limit(x, -quartet_bias, quartet_bias),
                     k = quartet_round_product(limited, (quartet_real)M_LOG2E);
  return quartet_scale_exp(quartet_subtract_ln2(limited, k) + (limited == x ? rest : -0.f), shift == 0 ? k : k + shift);
}

quartet_overload quartet_real quartet_exp(quartet_real x) { return quartet_exp_of_sum(x, (quartet_real)-0.f, 0); }

quartet_overload quartet_real quartet_exp2(quartet_real x) {
  const quartet_real limited = quartet_limit(x, -quartet_bias - 60, quartet_bias + 2),
                     k = quartet_round_product(limited, 1);
  return quartet_scale_exp((limited - k) * (quartet_real)M_LN2, k);
}

quartet_overload quartet_real quartet_expm1(quartet_real x) {
  const quartet_real limited = quartet_limit(x, -40, quartet_constant(89, 710)),
                     k = quartet_round_product(limited, (quartet_real)M_LOG2E);
  const quartet_real reduced = quartet_expm1_reduced(quartet_subtract_ln2(limited, k)),
                     half_scale = quartet_power_of_two(k - 1);
  return x == 0 ? x : k == 0 ? reduced : 2 * fma(half_scale, reduced, half_scale - (quartet_real)0.5);
}

quartet_overload quartet_real quartet_cosh(quartet_real x) {
  const quartet_real larger = quartet_exp_of_sum(fabs(x), (quartet_real)-0.f, -1);
  return larger + (quartet_real)0.25 / larger;
}

quartet_overload quartet_real quartet_sinh(quartet_real x) {
  const quartet_real e = quartet_expm1(fabs(x)), large = quartet_exp_of_sum(fabs(x), (quartet_real)-0.f, -1);
  return copysign(fabs(x) < 20 ? (e + e / (e + 1)) / 2 : large, x);
}

quartet_overload quartet_real quartet_tanh(quartet_real x) {
  const quartet_real e = quartet_expm1(2 * quartet_limit(fabs(x), 0, 20));
  return copysign(e / (e + 2), x);
}

// Returns m in [sqrt(1/2), sqrt(2)) with x = m * 2^k, for a finite x above 0.
quartet_overload quartet_real quartet_split_exponent(quartet_real x, quartet_real* k) {
  const bool is_subnormal = x < quartet_constant(FLT_MIN, DBL_MIN);
  const quartet_real one = 1, root = M_SQRT1_2;
  const quartet_bits bits =
      quartet_as_bits(is_subnormal ? x * quartet_shifter : x) + (quartet_as_bits(one) - quartet_as_bits(root));
  *k = quartet_as_real(bits >> quartet_mantissa_bits | quartet_as_bits(quartet_shifter)) -
       (quartet_shifter + quartet_bias) - (quartet_real)(is_subnormal ? quartet_mantissa_bits : 0);
  return quartet_as_real((bits & (((quartet_bits)1 << quartet_mantissa_bits) - 1)) + quartet_as_bits(root));
}

// The logarithm of that m.
quartet_overload quartet_real quartet_log_mantissa(quartet_real x, quartet_real* k) {
  const quartet_real f = quartet_split_exponent(x, k) - 1, s = f / (2 + f), z = s * s, half_square = f * f / 2;
  return f - (half_square - s * (half_square + z * ((quartet_real)(2.0 / 3) + z * quartet_log_polynomial(z))));
}

quartet_overload quartet_real quartet_finish_log(quartet_real x, quartet_real result) {
  return (x > 0) & (x < INFINITY) ? result : x == 0 ? -INFINITY : x < 0 ? NAN : x;
}

// log(x) + rest, for a small `rest`.
quartet_overload quartet_real quartet_add_to_log(quartet_real x, quartet_real rest) {
  quartet_real k;
  const quartet_real mantissa = quartet_log_mantissa(x, &k);
  return quartet_finish_log(x, fma(k, (quartet_real)M_LN2, mantissa + fma(k, quartet_ln2_rest, rest)));
}

quartet_overload quartet_real quartet_log(quartet_real x) { return quartet_add_to_log(x, 0); }

quartet_overload quartet_real quartet_log1p(quartet_real x) {
  const quartet_real sum = 1 + x;
  return x == 0 ? x : quartet_add_to_log(sum, (x - (sum - 1)) / sum);
}

quartet_overload quartet_real quartet_log2(quartet_real x) {
  quartet_real k;
  const quartet_real mantissa = quartet_log_mantissa(x, &k);
  return quartet_finish_log(x, fma(mantissa, (quartet_real)M_LOG2E, k));
}

quartet_overload quartet_real quartet_log10(quartet_real x) {
  quartet_real k;
  const quartet_real mantissa = quartet_log_mantissa(x, &k);
  return quartet_finish_log(
      x, fma(k, (quartet_real)0.30102999566398120, fma(mantissa, (quartet_real)M_LOG10E, k * quartet_log10_2_rest)));
}

// Returns the rounded sum, and adds its error to `rest`. `a` is 0 or has the larger exponent.
quartet_overload quartet_real quartet_add_exactly(quartet_real a, quartet_real b, quartet_real* rest) {
  const quartet_real sum = a + b;
  *rest += b - (sum - a);
  return sum;
}

// The exponent magnifies the logarithm's error a thousand times, so that is carried in two parts.
quartet_overload quartet_real quartet_pow(quartet_real x, quartet_real y) {
  const quartet_real magnitude = fabs(x), two_thirds = 2.0 / 3, ln2 = M_LN2;
  quartet_real k;
  const quartet_real m = quartet_split_exponent(magnitude, &k), divisor = m + 1, reciprocal = 1 / divisor;
  const quartet_real s = (m - 1) * reciprocal,
                     s_rest = (fma(-s, divisor, m - 1) - s * (m - (divisor - 1))) * reciprocal;
  const quartet_real z = s * s, cube = z * s, cube_rest = fma(z, s, -cube) + s * fma(s, s, -z);
  const quartet_real third_term = cube * two_thirds, whole = k * ln2;
  quartet_real rest = 2 * s_rest * (1 + z) + fma(cube, two_thirds, -third_term) + cube_rest * two_thirds +
                      cube * (quartet_two_thirds_rest + z * quartet_log_polynomial(z)) + fma(k, ln2, -whole) +
                      k * quartet_ln2_rest;
  quartet_real logarithm = quartet_add_exactly(whole, quartet_add_exactly(2 * s, third_term, &rest), &rest);
  quartet_real last_rest = 0;
  logarithm = quartet_finish_log(magnitude, quartet_add_exactly(logarithm, rest, &last_rest));
  const quartet_real exponent = y * logarithm;
  const quartet_real power = quartet_exp_of_sum(exponent, fma(y, last_rest, fma(y, logarithm, -exponent)), 0);

  const bool is_whole = quartet_floor(y) == y, is_odd = is_whole & (2 * quartet_floor(y / 2) != y);
  const quartet_real result = (y == 0) | ((magnitude == 1) & (y == y)) | (x == 1) ? 1 : power;
  return (x < 0) & (x > -INFINITY) & !is_whole ? NAN : is_odd ? copysign(result, x) : result;
}

// One step of Newton's method, on a value of about 1.
quartet_overload quartet_real quartet_cbrt(quartet_real x) {
  quartet_real k;
  const quartet_real m = quartet_split_exponent(fabs(x), &k), third = quartet_round_product(k, (quartet_real)(1.0 / 3));
  const quartet_real scaled = m * quartet_power_of_two(k - 3 * third);
  const quartet_real root = 1 + quartet_expm1_reduced(quartet_log(scaled) * (quartet_real)(1.0 / 3)),
                     square = root * root;
  const quartet_real excess = fma(square, root, -scaled) + root * fma(root, root, -square);
  return (x != 0) & (fabs(x) < INFINITY) ? copysign((root - excess / (3 * square)) * quartet_power_of_two(third), x)
                                         : x;
}

// The angle is a whole number of eighths of a turn, and at most half of one more or less.
quartet_overload quartet_real quartet_atan2(quartet_real y, quartet_real x) {
  const bool is_steep = fabs(y) > fabs(x), is_left = copysign((quartet_real)1, x) < 0;
  quartet_real low = is_steep ? fabs(x) : fabs(y), high = is_steep ? fabs(y) : fabs(x);
  const bool is_diagonal = (low * (quartet_real)(1 + M_SQRT2) > high) | (low == INFINITY);
  // Their sum must not overflow.
  const quartet_real scale = is_diagonal & (high > 1) ? 0.5 : 1;
  low *= scale;
  high *= scale;
  const quartet_real quotient = (is_diagonal ? low - high : low) / (is_diagonal ? low + high : high);
  const quartet_real t = low == high ? 0 : quotient;
  quartet_real eighths = is_diagonal ? 1 : 0;
  eighths = is_steep ? 2 - eighths : eighths;
  eighths = is_left ? 4 - eighths : eighths;
  const quartet_real angle = t + t * (t * t) * quartet_atan_polynomial(t * t);
  return copysign(
      fma(eighths, (quartet_real)M_PI_4, fma(eighths, quartet_pi_4_rest, is_steep != is_left ? -angle : angle)), y);
}

quartet_overload quartet_real quartet_atan(quartet_real x) { return quartet_atan2(x, (quartet_real)1); }
quartet_overload quartet_real quartet_asin(quartet_real x) {
  return quartet_atan2(x, sqrt(fma(-x, x, (quartet_real)1)));
}
quartet_overload quartet_real quartet_acos(quartet_real x) {
  return quartet_atan2(sqrt(fma(-x, x, (quartet_real)1)), x);
}

quartet_overload quartet_real quartet_erf(quartet_real x) {
  const quartet_real t = quartet_limit(fabs(x), 1, 6), middle = 2.5;
  const quartet_real large = 1 - quartet_exp(-t * t) * quartet_erfc_polynomial((t - middle) / (t + middle));
  return fabs(x) < 1 ? x * quartet_erf_polynomial(x * x) : copysign(large, x);
}

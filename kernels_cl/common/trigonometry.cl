// Like math.cl, for sines of `float`. Those of `double` would need a table of a thousand bits, and stay the device's.

// Returns x less the nearest multiple of a quarter turn, and that multiple modulo 4. Each part of 2 / pi has 29 bits,
// so its product with any `float` is exact, and so is removing whole turns from that.
quartet_inline float quartet_reduce_angle(float x, int* quarter_count) {
  const double parts[] = {0x1.45f306dp-1,   0x1.9391054p-30, 0x1.4fe13abp-59, 0x1.d1f534dp-88,
                          0x1.b81b6c5p-117, 0x1.5993c4p-148, 0x1.c820ff2p-175};
  double quarters = 0, whole = 0;
  _Pragma("unroll") for (int i = 0; i < 7; ++i) {
    // The later parts are too small to need these steps.
    const double term = fabs(x) * parts[i];
    quarters += i < 4 ? term - 4 * quartet_floor(term / 4) : term;
    const double nearest = i < 5 ? quartet_round_product(quarters, 1.0) : 0;
    quarters -= nearest;
    whole += nearest;
  }
  const float sign = copysign(1.f, x);
  *quarter_count = as_int(fma((float)whole, sign, 0x1.8p23f));
  return (float)(quarters * M_PI_2) * sign;
}

// sin(r + quarter_count * pi / 2).
quartet_inline float quartet_sin_reduced(float r, int quarter_count) {
  const float z = r * r, sine = r + r * z * quartet_sin_polynomial(z), cosine = 1 + z * quartet_cos_polynomial(z);
  const float value = quarter_count & 1 ? cosine : sine;
  return quarter_count & 2 ? -value : value;
}

quartet_overload float quartet_sin(float x) {
  int quarter_count;
  const float r = quartet_reduce_angle(x, &quarter_count);
  return x == 0 ? x : quartet_sin_reduced(r, quarter_count);
}

quartet_overload float quartet_cos(float x) {
  int quarter_count;
  const float r = quartet_reduce_angle(x, &quarter_count);
  return quartet_sin_reduced(r, quarter_count + 1);
}

quartet_overload float quartet_tan(float x) {
  int quarter_count;
  const float r = quartet_reduce_angle(x, &quarter_count);
  return x == 0 ? x : quartet_sin_reduced(r, quarter_count) / quartet_sin_reduced(r, quarter_count + 1);
}

quartet_overload double quartet_sin(double x) { return sin(x); }
quartet_overload double quartet_cos(double x) { return cos(x); }
quartet_overload double quartet_tan(double x) { return tan(x); }

// The host makes a built-in's name a macro for these overloads. Vectors keep the device's functions.
#define quartet_keep_unary(name, own, T) \
  quartet_overload T own(T x) { return name(x); }
#define quartet_keep_binary(name, own, T) \
  quartet_overload T own(T x, T y) { return name(x, y); }
#define quartet_keep_widths(keep, name, own, T) \
  keep(name, own, T##2) keep(name, own, T##3) keep(name, own, T##4) keep(name, own, T##8) keep(name, own, T##16)

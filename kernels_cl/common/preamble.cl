// The start of every program, and all that a user's formula can see. Every name here begins with quartet_.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Some drivers print warnings. A formula that forgets to return must not run.
#pragma clang diagnostic ignored "-Weverything"
#pragma clang diagnostic error "-Wreturn-type"
#pragma clang diagnostic error "-Wimplicit-function-declaration"

// Intel's GPU compiler doesn't unroll a loop that calls a `static inline` function, which leaves its arrays in memory.
#if defined(cl_intel_subgroups) && !defined(QUARTET_IS_CPU)
#define quartet_inline __attribute__((always_inline))
#else
#define quartet_inline static inline __attribute__((always_inline))
#endif
#define quartet_overload quartet_inline __attribute__((overloadable))

// Operands beyond `range` or its reciprocal are first scaled by a power of two. PoCL's `hypot` takes as long as 30
// square roots.
#define quartet_define_hypot(T, range)                                                                \
  quartet_overload T quartet_hypot(T a, T b) {                                                        \
    const T x = fabs(a), y = fabs(b);                                                                 \
    const bool is_large = (x > range) | (y > range), is_small = (x < 1 / range) & (y < 1 / range);    \
    const T up = range * range, down = 1 / up, scale = is_large ? down : is_small ? up : 1;           \
    const T length = sqrt((x * scale) * (x * scale) + (y * scale) * (y * scale)) * (is_large   ? up   \
                                                                                    : is_small ? down \
                                                                                               : 1);  \
    return (x == INFINITY) | (y == INFINITY) ? INFINITY : length;                                     \
  }
quartet_define_hypot(float, 0x1p48f);
#ifdef cl_khr_fp64
quartet_define_hypot(double, 0x1p400);
#endif

typedef struct {
  uint code;
  uint padding;
  long value;
} quartet_error;

// The first work-item to raise an error leaves its value.
quartet_inline void quartet_raise(global quartet_error* error, uint code, long value) {
  if (atomic_cmpxchg(&error->code, 0, code) == 0) error->value = value;
}

typedef struct {
  long along[8];
} quartet_indices;

#define quartet_fractional __attribute__((unavailable("an index or offset must be an integer; write (int)floor(x)")))
quartet_overload long quartet_index(int i) { return i; }
quartet_overload long quartet_index(uint i) { return i; }
quartet_overload long quartet_index(long i) { return i; }
quartet_overload long quartet_index(ulong i) { return i; }
quartet_overload quartet_fractional long quartet_index(float i);
#ifdef cl_khr_fp64
quartet_overload quartet_fractional long quartet_index(double i);
#endif

// A call, since Mesa crashes on some constant initialisers.
quartet_inline quartet_indices quartet_at(long a, long b, long c, long d, long e, long f, long g, long h) {
  const quartet_indices index = {{a, b, c, d, e, f, g, h}};
  return index;
}

// Declares what `whole` passes to a formula, and its checked look-up. An error's code is the bad axis plus one.
// `I` holds any offset in the table. Checks and addresses in 32 bits take a GPU half the instructions.
#define quartet_declare_table(table, look_up, T, rank, I, NORMALIZE)                                         \
  typedef struct {                                                                                           \
    global const T* data;                                                                                    \
    global quartet_error* error;                                                                             \
    I extent[rank];                                                                                          \
    I stride[rank];                                                                                          \
  } table;                                                                                                   \
                                                                                                             \
  quartet_inline T look_up(const table* from, quartet_indices index) {                                       \
    u##I at = 0;                                                                                             \
    bool is_inside = true;                                                                                   \
    _Pragma("unroll") for (int axis = 0; axis < rank; ++axis) {                                              \
      const I narrow = index.along[axis];                                                                    \
      is_inside &= (narrow == index.along[axis]) & ((u##I)narrow < (u##I)from->extent[axis]);                \
      at += (u##I)narrow * from->stride[axis];                                                               \
    }                                                                                                        \
    if (is_inside) return from->data[(I)at] NORMALIZE;                                                       \
    uint code = 0;                                                                                           \
    long value = 0;                                                                                          \
    _Pragma("unroll") for (int axis = rank - 1; axis >= 0; --axis) {                                         \
      if ((ulong)index.along[axis] >= (ulong)from->extent[axis]) code = axis + 1, value = index.along[axis]; \
    }                                                                                                        \
    quartet_raise(from->error, code, value);                                                                 \
    return (T)0;                                                                                             \
  }

// Moves N neighbouring elements at once. N is a power of two.

#include "common/kernel.cl"

#if HAS_VECTOR_LOADS
#define UNROLL_LANES UNROLL
#else
#define UNROLL_LANES
#endif
// For a CPU's loop whose iterations are independent, so that its compiler need not compare the pointers.
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#define FOR_LANES(N) UNROLL_LANES for (int lane = 0; lane < (N); ++lane)

#define WORDS(T, N, W) (int)CEIL_DIV(N * sizeof(T), sizeof(W))
#define PACKED(T, N, W)      \
  union {                    \
    T lanes[N];              \
    W words[WORDS(T, N, W)]; \
  }

// vloadn and vstoren promise the compiler no alignment, and NVIDIA's then moves one element at a time.
#define BY_WIDEST_WORD(MOVE, T, N, space, pointer, values) \
  do {                                                     \
    if (N == 1 || N * sizeof(T) < 4)                       \
      MOVE(T, N, T, space, pointer, values)                \
    else if (N * sizeof(T) == 4)                           \
      MOVE(T, N, uint, space, pointer, values)             \
    else if (N * sizeof(T) == 8)                           \
      MOVE(T, N, uint2, space, pointer, values)            \
    else                                                   \
      MOVE(T, N, uint4, space, pointer, values)            \
  } while (0)

#define READ_WORDS(T, N, W, space, pointer, values)                                                   \
  {                                                                                                   \
    PACKED(T, N, W) packed;                                                                           \
    UNROLL for (int w = 0; w < WORDS(T, N, W); ++w) packed.words[w] = ((space const W*)(pointer))[w]; \
    FOR_LANES(N)(values)[lane] = packed.lanes[lane];                                                  \
  }

#define WRITE_WORDS(T, N, W, space, pointer, values)                                           \
  {                                                                                            \
    PACKED(T, N, W) packed;                                                                    \
    FOR_LANES(N) packed.lanes[lane] = (values)[lane];                                          \
    UNROLL for (int w = 0; w < WORDS(T, N, W); ++w)((space W*)(pointer))[w] = packed.words[w]; \
  }

// A compiler would hold 16 bytes of small lanes in a 128-bit integer, and Oclgrind has none.
#define WRITE_QUARTERS(T, N, space, pointer, values)                            \
  {                                                                             \
    PACKED(T, N, uint) packed;                                                  \
    FOR_LANES(N) packed.lanes[lane] = (values)[lane];                           \
    const uint* const words = packed.words;                                     \
    *(space uint4*)(pointer) = (uint4)(words[0], words[1], words[2], words[3]); \
  }

// `pointer` is aligned to the lanes' size, or to 16 bytes if that is less.
#define READ_ALIGNED(T, N, space, pointer, values) BY_WIDEST_WORD(READ_WORDS, T, N, space, pointer, values)
#define WRITE_ALIGNED(T, N, space, pointer, values)              \
  do {                                                           \
    if (sizeof(T) < 4 && N * sizeof(T) == 16)                    \
      WRITE_QUARTERS(T, N, space, pointer, values)               \
    else                                                         \
      BY_WIDEST_WORD(WRITE_WORDS, T, N, space, pointer, values); \
  } while (0)

// For a CPU, which needs no alignment. Its compiler would not merge stores of complex elements.
#define WRITE_UNALIGNED(T, N, pointer, values)                                                                    \
  do {                                                                                                            \
    if (sizeof(T) >= 4 && N * sizeof(T) % 64 == 0) {                                                              \
      PACKED(T, N, uint16) packed;                                                                                \
      UNROLL for (int lane = 0; lane < N; ++lane) packed.lanes[lane] = (values)[lane];                            \
      UNROLL for (int w = 0; w < WORDS(T, N, uint16); ++w) vstore16(packed.words[w], w, (global uint*)(pointer)); \
    } else {                                                                                                      \
      FOR_LANES(N)(pointer)[lane] = (values)[lane];                                                               \
    }                                                                                                             \
  } while (0)

// The forms in which a generated `fetch` reads and holds an operand. Each has a declaration, a fetch, and a way to get
// any lane and to set the first.

#define DECLARE_EACH(T, N, name) T name[N]
#define FETCH_EACH(T, N, held, data, index, step) FOR_LANES(N)(held)[lane] = data[(index) + lane * (step)]
#define LANE_EACH(T, held, lane) (held)[lane]
#define SET_EACH(T, held, value) (held)[0] = value

#define DECLARE_ALIGNED DECLARE_EACH
#define FETCH_ALIGNED(T, N, held, data, index, step) READ_ALIGNED(T, N, global, data + (index), held)
#define LANE_ALIGNED LANE_EACH
#define SET_ALIGNED SET_EACH

// 8- and 16-bit lanes come as 32-bit words, since byte loads can't keep up with memory. They stay packed until they are
// used: unpacking would wait for the load. SHIFTED lanes are misaligned, so they come from the words around them.
#define DECLARE_PACKED(T, N, name) \
  struct {                         \
    uint words[4 + 1];             \
    int shift;                     \
  } name
#define FETCH_PACKED(T, N, held, data, index, step) \
  read_words((global const uint*)(data + (index)), WORDS(T, N, uint), (held).words)
#define LANE_PACKED(T, held, lane) LANE_OF_WORD(T, (held).words[(lane) * sizeof(T) / 4], lane)
#define SET_PACKED(T, held, value) ((held).words[0] = (uint)(value) << LANE_BITS(T, 0), (held).shift = 0)

#define DECLARE_SHIFTED DECLARE_PACKED
#define FETCH_SHIFTED(T, N, held, data, index, step)                                  \
  do {                                                                                \
    const index_t first = index;                                                      \
    global const uint* words = (global const uint*)data + (first >> (2 / sizeof(T))); \
    (held).shift = ((uint)first * (uint)sizeof(T) & 3) * 8;                           \
    UNROLL for (int w = 0; w < WORDS(T, N, uint); ++w)(held).words[w] = words[w];     \
    (held).words[WORDS(T, N, uint)] = words[WORDS(T, N, uint) - ((held).shift == 0)]; \
  } while (0)
#define LANE_SHIFTED(T, held, lane) \
  LANE_OF_WORD(T, shift_word((held).words + (lane) * sizeof(T) / 4, (held).shift), lane)
#define SET_SHIFTED(T, held, value) (SET_PACKED(T, held, value), (held).words[1] = 0)

INLINE void read_words(global const uint* from, int count, uint* words) {
  uint4 all = 0;
  if (count == 1) all.x = *from;
  if (count == 2) all.xy = *(global const uint2*)from;
  if (count == 4) all = *(global const uint4*)from;
  UNROLL for (int w = 0; w < 4; ++w) words[w] = w == 0 ? all.x : w == 1 ? all.y : w == 2 ? all.z : all.w;
}

#define LANE_OF_WORD(T, word, lane) (T)((word) >> LANE_BITS(T, lane))
#ifdef __ENDIAN_LITTLE__
#define LANE_BITS(T, lane) ((lane) * sizeof(T) % 4 * 8)
INLINE uint shift_word(const uint* pair, int shift) { return ((ulong)pair[1] << 32 | pair[0]) >> shift; }
#else
#define LANE_BITS(T, lane) (32 - (lane) * sizeof(T) % 4 * 8 - sizeof(T) * 8)
INLINE uint shift_word(const uint* pair, int shift) { return ((ulong)pair[0] << 32 | pair[1]) >> (32 - shift); }
#endif

// What a bin holds: WORD_COUNT 32-bit words, the least significant first, which start as 0. Atomics merge terms by
// integer sums or maxima, so that their order changes no bit. A pass may need the word that an `earlier` one left in
// the bin.
//
// PASS is one of these:

#define PASS_COUNT 0
#define PASS_INTEGER_SUM 1
#define PASS_EXPONENT 2      // the greatest biased exponent
#define PASS_FLOATING_SUM 3  // in fixed point, scaled by that exponent
#define PASS_KEY 4           // the complement of the best key, or its high word
#define PASS_LOW_KEY 5       // the low word, among the keys that have that high word
// These two cannot be merged with atomics.
#define PASS_WIDE_KEY 6         // all 64 bits
#define PASS_COMPENSATED_SUM 7  // a floating sum and its rounding error

#include "common/order_key.cl"

#define IS_SUM (PASS == PASS_COUNT || PASS == PASS_INTEGER_SUM || PASS == PASS_FLOATING_SUM)
#define EACH_WORD UNROLL for (int w = 0; w < WORD_COUNT; ++w)

typedef struct {
  uint words[WORD_COUNT];
} bin_t;

INLINE bin_t make_bin(ulong value) {
  bin_t bin;
  EACH_WORD bin.words[w] = w < 2 ? value >> 32 * w : 0;
  return bin;
}

INLINE ulong get_low_bits(bin_t bin) { return upsample(WORD_COUNT > 1 ? bin.words[1 % WORD_COUNT] : 0, bin.words[0]); }

#if PASS == PASS_COMPENSATED_SUM

typedef union {
  bin_t bin;
  struct {
    element_t sum, error;
  };
} compensated_t;

INLINE bin_t merge_bins(bin_t a, bin_t b) {
  compensated_t total = {a}, term = {b};
  element_t error = total.error;
  total.sum = TYPED(add_compensated, element_t)(total.sum, term.sum - term.error, &error);
  total.error = error;
  return total.bin;
}

#else

INLINE bin_t merge_bins(bin_t a, bin_t b) {
  if (PASS == PASS_WIDE_KEY) return make_bin(max(get_low_bits(a), get_low_bits(b)));
  if (IS_SUM && WORD_COUNT == 2) return make_bin(get_low_bits(a) + get_low_bits(b));
  ulong sum = 0;
  EACH_WORD {
    sum = (sum >> 32) + a.words[w] + b.words[w];
    a.words[w] = IS_SUM ? (uint)sum : max(a.words[w], b.words[w]);
  }
  return a;
}

#endif

INLINE bin_t negate_if(bool is_negated, bin_t bin) {
  EACH_WORD bin.words[w] ^= -(uint)is_negated;
  return merge_bins(bin, make_bin(is_negated));
}

#if PASS == PASS_EXPONENT || PASS == PASS_FLOATING_SUM

#define MANTISSA_BITS (ELEMENT_BYTES == 8 ? 52 : 23)
#define NON_FINITE_EXPONENT (ELEMENT_BYTES == 8 ? 2047 : 255)
// A term with the greatest exponent has its leading bit just below the top one of these words. The rest take carries.
// A term is then off by less than 2^-62 of the greatest in single precision, and 2^-94 in double.
#define TERM_WORDS (ELEMENT_BYTES == 8 ? 3 : 2)
// A bin with a non-finite term counts positive infinities from bit 0 and negative ones from this. NaN is both.
#define NEGATIVE_INFINITY_BIT 48

INLINE bits_t get_magnitude_bits(element_t value) { return CONCAT(as_, signed_bits_t)(value) & ~SIGN_BIT; }

// Subnormal values have the scale of the exponent 1.
INLINE uint get_exponent(element_t value) { return max((uint)(get_magnitude_bits(value) >> MANTISSA_BITS), 1u); }

#endif

#if PASS == PASS_FLOATING_SUM

INLINE bin_t encode_term(element_t value, uint earlier) {
  if (earlier == NON_FINITE_EXPONENT)
    return make_bin(!(value < INFINITY) | (ulong) !(value > -INFINITY) << NEGATIVE_INFINITY_BIT);
  const uint exponent = get_exponent(value);
  const ulong mantissa = (ulong)(get_magnitude_bits(value) - ((bits_t)(exponent - 1) << MANTISSA_BITS))
                         << (62 - MANTISSA_BITS);
  // A compiler may round a term differently in each pass, so its exponent may be one above the greatest.
  const uint shift = earlier - exponent + 1;
  const ulong high = shift < 64 ? mantissa << 1 >> shift : 0;
  const uint low = shift <= 32 ? (uint)(mantissa << 1 << (32 - shift)) : shift < 96 ? mantissa << 1 >> (shift - 32) : 0;
  bin_t bin;
  EACH_WORD bin.words[w] = w == TERM_WORDS - 1   ? high >> 32
                           : w == TERM_WORDS - 2 ? (uint)high
                           : w < TERM_WORDS      ? low
                                                 : 0;
  return negate_if(value < 0, bin);
}

INLINE element_t decode_bin(bin_t bin, uint earlier) {
  if (earlier == NON_FINITE_EXPONENT) {
    const bool has_positive = get_low_bits(bin) << (64 - NEGATIVE_INFINITY_BIT) != 0;
    const bool has_negative = (get_low_bits(bin) >> NEGATIVE_INFINITY_BIT | bin.words[2]) != 0;
    return has_positive == has_negative ? NAN : has_positive ? INFINITY : -INFINITY;
  }
  const bool is_negative = (int)bin.words[WORD_COUNT - 1] < 0;
  bin = negate_if(is_negative, bin);
  element_t sum = 0;
  EACH_WORD sum = sum * 0x1p-32f + (element_t)bin.words[w];
  return ldexp(is_negative ? -sum : sum, (int)earlier - NON_FINITE_EXPONENT / 2 + 32 * (WORD_COUNT - TERM_WORDS) - 30);
}

#elif IS_SUM

INLINE bin_t encode_term(element_t value, uint earlier) { return make_bin(PASS == PASS_COUNT ? 1 : value); }
INLINE ulong decode_bin(bin_t bin, uint earlier) { return get_low_bits(bin); }

#elif PASS == PASS_COMPENSATED_SUM

INLINE bin_t encode_term(element_t value, uint earlier) { return ((compensated_t){.sum = value, .error = 0}).bin; }
INLINE element_t decode_bin(bin_t bin, uint earlier) { return ((compensated_t){bin}).sum; }

#elif PASS == PASS_EXPONENT

INLINE bin_t encode_term(element_t value, uint earlier) { return make_bin(get_exponent(value)); }

#else

INLINE bin_t encode_term(element_t value, uint earlier) {
  const order_key_t key = ~to_order_key(value);
  const uint high = key >> (8 * sizeof key - 32);
  return make_bin(PASS == PASS_WIDE_KEY ? key : PASS == PASS_KEY ? high : high == earlier ? (uint)key : 0);
}

// An empty bin gives what MAX_KEY gives.
INLINE element_t decode_bin(bin_t bin, uint earlier) {
  return from_order_key(~(get_low_bits(bin) | (ulong)earlier << 32));
}

#endif

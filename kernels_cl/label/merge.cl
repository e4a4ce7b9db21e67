// Unites each run with the runs before it that it touches. A later root always goes under an earlier one, so the roots
// don't depend on the order of the work-items. Macros: CONNECTIVITY. Parameters: those of runs.cl.

#include "label/runs.cl"

INLINE void unite(global int* parents, int a, int b) {
  if (((volatile global int*)parents)[a] == ((volatile global int*)parents)[b]) return;
  a = find_root(parents, a);
  b = find_root(parents, b);
  while (a != b) {
    const int later = max(a, b), earlier = min(a, b);
    const int parent = atomic_cmpxchg(parents + later, later, earlier);
    a = parent == later ? earlier : find_root(parents, parent);
    b = earlier;
  }
}

// A word with those beside it in its row.
typedef struct {
  index_t index;
  uint before, bits, after;
} word_t;

INLINE word_t read_word(const arguments_t* arguments, const space_t* space, index_t index, index_t column) {
  global const uint* const words = arguments->words + index;
  return (word_t){index, column > 0 ? words[-1] : 0, words[0], column + 1 < space->axes[2].extent ? words[1] : 0};
}

// Each bit is that of the element `shift` columns on, for a shift from -1 to 1.
INLINE uint shift_bits(word_t word, int shift) {
  return shift < 0 ? upsample(word.bits, word.before) >> 31 : upsample(word.after, word.bits) >> shift;
}

// For each of the `contacts`, unites that element of `own` with the one of `other` that is `shift` columns on.
INLINE void unite_contacts(const arguments_t* arguments, word_t own, word_t other, int shift, uint contacts) {
  for (; contacts != 0; contacts &= contacts - 1) {
    const int bit = find_first_bit(contacts), other_bit = bit + shift;
    const int step = other_bit < 0 ? -1 : other_bit / WORD_BITS;
    const uint other_bits = step < 0 ? other.before : step > 0 ? other.after : other.bits;
    unite(arguments->parents, get_node(arguments, own.index, own.bits, bit),
          get_node(arguments, other.index + step, other_bits, other_bit & (WORD_BITS - 1)));
  }
}

KERNEL label_merge(PARAMETERS) {
  BEGIN_KERNEL();
  const index_t index = get_global_id(0);
  if (index < word_count && words[index] != 0) {
    index_t at[RANK];
    unravel(&space, index, 0, RANK, at);
    const word_t own = read_word(arguments, &space, index, at[2]);
    unite_contacts(arguments, own, own, -1, own.bits & own.before >> 31);
    // The row before, and the three nearest of the plane before.
    ROLLED for (int row = 0; row < (CONNECTIVITY > 1 ? 4 : 2); ++row) {
      const int dz = row == 0 ? 0 : -1, dy = row == 1 ? 0 : row == 3 ? 1 : -1;
      if (at[0] + dz < 0 || at[1] + dy < 0 || at[1] + dy >= space.axes[1].extent) continue;
      const word_t other =
          read_word(arguments, &space, index + (dz * space.axes[1].extent + dy) * space.axes[2].extent, at[2]);
      // A contact that continues the one beside it joins nothing new.
      unite_contacts(arguments, own, other, 0, own.bits & other.bits & ~(shift_bits(own, -1) & shift_bits(other, -1)));
      UNROLL for (int shift = -1; shift <= 1; shift += 2) {
        if (CONNECTIVITY > (row < 2 ? 1 : 2))
          unite_contacts(arguments, own, other, shift,
                         own.bits & ~other.bits & shift_bits(other, shift) & ~shift_bits(own, shift));
      }
    }
  }
  check_loops(arguments);
}

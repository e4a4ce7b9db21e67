// Merges each element into the bin of its label and column, with atomics. See range.cl and bins.cl.
//
// A group merges its elements into a table of TABLE_WORDS in local memory, and then that into `bins`. The table has
// REPLICA_COUNT copies of each of `slot_count` slots, against conflicts between work-items. With IS_CACHED there are
// more bins than slots: a slot belongs to the first bin that claims it, which is likely a frequent one, and the other
// bins are updated in place.

typedef local uint* table_t;
#include "scatter/range.cl"

// A slot's words, and then its tag: 0, or one more than the index of its bin.
#define SLOT_WORDS (WORD_COUNT + IS_CACHED)

// Each carry is seen by the one addition that causes it. Most terms change only one or two words.
#define MERGE_ATOMICALLY(pointer, stride, term)                                                  \
  do {                                                                                           \
    uint carry = 0;                                                                              \
    EACH_WORD {                                                                                  \
      const uint addend = (term).words[w] + carry;                                               \
      carry = addend < carry;                                                                    \
      if (addend != 0 && !IS_SUM) atomic_max((pointer) + w * (stride), addend);                  \
      if (addend != 0 && IS_SUM) carry = atomic_add((pointer) + w * (stride), addend) > ~addend; \
    }                                                                                            \
  } while (0)

INLINE void merge_into_bins(const arguments_t* arguments, uint index, bin_t term) {
  MERGE_ATOMICALLY(arguments->bins + (index_t)index * WORD_COUNT, 1, term);
}

INLINE void merge_term(const arguments_t* arguments, table_t table, uint index, bin_t term) {
  // Fibonacci hashing.
  const uint slot_index = IS_CACHED ? mul_hi(index * 0x9E3779B9u, (uint)arguments->slot_count) : index;
  local uint* const slot = table + (slot_index * SLOT_WORDS * REPLICA_COUNT + (uint)get_local_id(0) % REPLICA_COUNT);
  const uint owner = IS_CACHED ? atomic_cmpxchg(slot + WORD_COUNT * REPLICA_COUNT, 0, index + 1) : 0;
  if (owner == 0 || owner == index + 1)
    MERGE_ATOMICALLY(slot, REPLICA_COUNT, term);
  else
    merge_into_bins(arguments, index, term);
}

KERNEL scatter(PARAMETERS) {
  BEGIN_KERNEL();
  local uint table[TABLE_WORDS];
  for (int i = get_local_id(0); i < slot_count * SLOT_WORDS * REPLICA_COUNT; i += GROUP_SIZE) table[i] = 0;
  BARRIER();
  merge_range(arguments, &space, table);
  BARRIER();

  for (int i = get_local_id(0); i < slot_count; i += GROUP_SIZE) {
    local const uint* const slot = table + i * SLOT_WORDS * REPLICA_COUNT;
    bin_t total = make_bin(0);
    for (int k = 0; k < REPLICA_COUNT; ++k) {
      bin_t replica;
      EACH_WORD replica.words[w] = slot[w * REPLICA_COUNT + (uint)(i + k) % REPLICA_COUNT];
      total = merge_bins(total, replica);
    }
    const uint tag = IS_CACHED ? slot[WORD_COUNT * REPLICA_COUNT] : i + 1;
    if (tag != 0) merge_into_bins(arguments, tag - 1, total);
  }
  check_loops(arguments);
}

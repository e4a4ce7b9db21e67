// Packs the mask, and makes each run a component. Parameters: width, and those of runs.cl.

#include "common/input.cl"
#include "label/runs.cl"

KERNEL label_pack(PARAMETERS) {
  BEGIN_KERNEL();
  const index_t word = get_global_id(0);
  if (word < word_count) {
    index_t at[RANK];
    unravel(&space, word, 0, RANK, at);
    const index_t first = at[2] * WORD_BITS;
    uint bits = 0;
    if (first + WORD_BITS <= width) {
      UNROLL for (int bit = 0; bit < WORD_BITS; ++bit) {
        at[2] = first + bit;
        bits |= (uint)input_load(arguments, at) << bit;
      }
    } else {
      for (at[2] = first; at[2] < width; ++at[2]) bits |= (uint)input_load(arguments, at) << (at[2] - first);
    }
    words[word] = bits;
    for (uint starts = get_run_starts(bits); starts != 0; starts &= starts - 1) {
      const int node = word * nodes_per_word + find_first_bit(starts) / 2;
      parents[node] = node;
    }
  }
  check_loops(arguments);
}

// Marks the nodes of each word that are roots. Parameters: roots, and those of runs.cl.

#include "label/runs.cl"

KERNEL label_roots(PARAMETERS) {
  BEGIN_KERNEL();
  const index_t word = get_global_id(0);
  if (word < word_count) {
    int marks = 0;
    for (uint starts = get_run_starts(words[word]); starts != 0; starts &= starts - 1) {
      const int slot = find_first_bit(starts) / 2, node = word * nodes_per_word + slot;
      marks |= (parents[node] == node) << slot;
    }
    roots[word] = marks;
  }
  check_loops(arguments);
}

// Gives each element the count of roots up to its own. Parameters: roots; root_ends, their count up to the end of each
// word; node_divisor, which is `nodes_per_word`; width; and those of runs.cl.

#define OUTPUT_WIDTH 32
#include "common/epilogue.cl"
#include "label/runs.cl"

KERNEL label_number(PARAMETERS) {
  BEGIN_KERNEL();
  BEGIN_EPILOGUE();
  const index_t word = get_global_id(0);
  if (word < word_count) {
    int labels[WORD_BITS];
    EACH_OUTPUT_LANE labels[lane] = 0;
    const uint bits = words[word];
    // Each run's label goes to its first element and all after it, unless it is the label of the run before.
    int last_root = -1;
    for (uint starts = get_run_starts(bits); starts != 0; starts &= starts - 1) {
      const int first = find_first_bit(starts), root = find_root(parents, word * nodes_per_word + first / 2);
      if (root == last_root) continue;
      last_root = root;
      const index_t root_word = divide_index(root, node_divisor);
      const int label = root_ends[root_word] - popcount(roots[root_word] >> (root - root_word * nodes_per_word + 1));
      FOR_LANES(WORD_BITS) labels[lane] = lane >= first ? label : labels[lane];
    }
    FOR_LANES(WORD_BITS) labels[lane] = bits >> lane & 1 ? labels[lane] : 0;
    index_t at[RANK];
    unravel(&space, word, 0, RANK, at);
    at[2] *= WORD_BITS;
    store_first_lanes(&epilogue, locate_output(&epilogue, at, RANK), labels, width - at[2]);
  }
  finish_epilogue(&epilogue);
}

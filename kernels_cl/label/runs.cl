// What the kernels of `label_components` share. The mask is packed: each row has its own words of 32 elements. A
// work-item has one word, and the space has the axes z, y and words.
//
// A run is a maximal sequence of set bits in one word. Runs start at least two bits apart, so each has a node at half
// its first bit, of `nodes_per_word`. Nodes are in row-major order, and each one's parent is an earlier node of its
// component, or itself at the root. Parameters: space, word_count, nodes_per_word, words, parents.

#include "common/space.cl"

#define WORD_BITS 32

INLINE uint get_run_starts(uint bits) { return bits & ~(bits << 1); }
INLINE int find_first_bit(uint bits) { return 31 - clz(bits & -bits); }

// Of the run that has this bit.
INLINE int get_node(const arguments_t* arguments, index_t word, uint bits, int bit) {
  return word * arguments->nodes_per_word + (32 - clz(~bits & ((1u << bit) - 1))) / 2;
}

// Halves the path as it goes. Other work-items may do so too: whichever ancestor is read or left, it is a right one.
INLINE int find_root(volatile global int* parents, int node) {
  for (int parent = parents[node]; parent != node;) {
    const int grandparent = parents[parent];
    if (grandparent == parent) return parent;
    parents[node] = grandparent;
    node = grandparent;
    parent = parents[node];
  }
  return node;
}

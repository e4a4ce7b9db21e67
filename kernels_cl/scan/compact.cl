// Stores the input's elements at the set bits of `words`, one after another.
//
// A group takes a block of WORDS_PER_ITEM words for each work-item, and `block_ends` counts the set bits up to each
// block's end. It lists the block's set bits in local memory, so that neighbouring work-items store neighbours.
// Parameters: space, whose last axis has the output's stride; words, word_count, block_ends.

#include "common/input.cl"
#include "common/epilogue.cl"
#include <acc>
#define THREAD_COUNT GROUP_SIZE
#include "scan/group_scan.cl"

#define BLOCK_BITS (GROUP_SIZE * WORDS_PER_ITEM * 32)

KERNEL compact(PARAMETERS) {
  BEGIN_KERNEL();
  const acc_context_t context = acc_begin(arguments);
  BEGIN_EPILOGUE();
  local acc_t buffer[SCAN_BUFFER_SIZE];
  local ushort set_bits[BLOCK_BITS];
  const index_t block = get_group_id(0), first_word = (index_t)get_global_id(0) * WORDS_PER_ITEM;
  const int own_word_count = clamp(word_count - first_word, (index_t)0, (index_t)WORDS_PER_ITEM);

  int own_count = 0;
  for (int w = 0; w < own_word_count; ++w) own_count += popcount(words[first_word + w]);
  acc_t total;
  int slot = scan_group(&context, buffer, acc_make(own_count, 0), &total).value;
  for (int w = 0; w < own_word_count; ++w) {
    for (uint bits = words[first_word + w]; bits != 0; bits &= bits - 1)
      set_bits[slot++] = (get_local_id(0) * WORDS_PER_ITEM + w) * 32 + 31 - clz(bits & -bits);
  }
  BARRIER();

  const index_t first_output = block_ends[block] - total.value;
  for (int i = get_local_id(0); i < total.value; i += GROUP_SIZE) {
    index_t at[RANK];
    unravel(&space, block * BLOCK_BITS + set_bits[i], 0, RANK, at);
    store(&epilogue, advance(&epilogue, locate_output(&epilogue, at, 0), RANK - 1, first_output + i),
          input_load(arguments, at));
  }
  finish_epilogue(&epilogue);
}

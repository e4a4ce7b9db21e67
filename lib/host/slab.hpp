// An array that is cut along its first axis, whether by a stream or among MPI ranks: what is done with each slab, and
// how their results combine.
#pragma once

#include <quartet/detail/stream.hpp>

namespace quartet::detail {

class chunk_tracker;

/// Items along the first axis.
struct item_range {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }
  QUARTET_API item_range intersect(const item_range& other) const;
  QUARTET_API item_range add_halo(std::int64_t halo, std::int64_t total) const;
};

/// A view of `items`, from an array whose first is item `first` of the whole.
QUARTET_API tensor slice_items(const tensor& array, std::int64_t first, const item_range& items);

QUARTET_API void check_cuttable(const dims& shape, std::int64_t halo);

/// A user's function on the chunks of one array. It throws where the results would not be the whole array's.
class chunk_function {
 public:
  /// `name` is the operation's, for errors. With `is_fused`, each call runs under `fuse`.
  QUARTET_API chunk_function(const char* name, const chunk_callback& function, std::int64_t halo, bool is_fused);

  /// The results for `own`, from a chunk whose first item is `first`.
  QUARTET_API node_ptr apply(const tensor& chunk, std::int64_t first, const item_range& own);

  /// The checks of a chunk of one item must be stricter, so they are skipped if a longer chunk gets them.
  void skip_single_item_checks() { checks_single_items_ = false; }

 private:
  const char* name_;
  const chunk_callback& function_;
  std::int64_t halo_;
  bool is_fused_;
  std::shared_ptr<chunk_tracker> tracker_;
  bool checks_single_items_ = true;
};

/// Combines the slabs' partial results, in the order given.
class running_reduction {
 public:
  running_reduction(reduce_op op, bool skip_nan) : op_(std::move(op)), skip_nan_(skip_nan) {}

  QUARTET_API void add(const tensor& partial);

  /// `first` is added to the partial's indices.
  QUARTET_API void add(const indexed_tensors& partial, std::int64_t first);

  QUARTET_API tensor get_values() const;
  indexed_tensors get_indexed() const { return {get_values(), indices_}; }

 private:
  void add_compensated(const tensor& partial);

  reduce_op op_;
  bool skip_nan_;
  tensor values_, indices_, error_;
};

/// What a slab's argmin indices count from, for a slab of this shape whose first item is `first`.
QUARTET_API std::int64_t get_first_index(const dims& shape, std::int64_t first, const arg_options& search);

QUARTET_API bool reduces_first_axis(const dims& shape, const dims& axes);
QUARTET_API bool reduces_first_axis(const dims& shape, const arg_options& search);

}  // namespace quartet::detail

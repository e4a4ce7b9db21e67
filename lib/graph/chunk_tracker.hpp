// Follows a chunk of a larger array through a user's function, to find whether the result is the whole array's.
#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "graph/chunk_dependence.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

/// It sees the calls of every thread on the chunk's context, through `access_scope`.
class chunk_tracker {
 public:
  /// A function that is given the chunk's first index may treat items differently by their position.
  explicit chunk_tracker(bool allows_positional_writes) : allows_positional_writes_(allows_positional_writes) {}

  /// `chunk` is row-major and fills the start of its buffer. What was computed from earlier chunks becomes stale.
  void begin_chunk(const tensor& chunk);

  /// Throws unless every item of `result` depends only on the items within `halo` of it.
  void check_result(const node_ptr& result, std::int64_t halo);

  /// Throws if `array` depends on the chunk: the host's use of its values cannot be followed.
  void check_host_read(const tensor& array);

  /// Of the output of an operation that reads `input` in this way.
  optional_dependence find_dependence(const node_ptr& input, const access_pattern& pattern);

  void record_write(const tensor& target, const optional_dependence& values);

 private:
  struct buffer_record {
    std::weak_ptr<storage> data;  ///< keeps the key's address from being reused
    item_layout layout{};
    byte_range written{};           ///< spans all that depends on a chunk
    chunk_dependence dependence{};  ///< only its offsets and its violation
    bool is_stale = false;
    /// How the count of single-item writes changes at each position. A loop over all items leaves no change inside.
    std::map<std::int64_t, std::int64_t> write_count_steps{};
    /// Such a read may be inside the loop that writes, so only the final counts tell whether all items were alike.
    mutable bool is_read_by_item = false;
  };

  optional_dependence find_dependence(const tensor& array) const;
  optional_dependence find_dependence(const node_ptr& root) const;
  static bool replaces_contents(const buffer_record& record, const tensor& target, const optional_dependence& values);
  bool is_short_slice(const buffer_record& record, const tensor& view) const;
  item_layout infer_layout(const tensor& target, const chunk_dependence& values) const;
  void record_partial_write(buffer_record& record, const chunk_dependence& positions) const;
  std::int64_t get_deferred_radius(const buffer_record& record) const;
  void add_edge(chunk_dependence& dependence, std::int64_t position) const;

  const bool allows_positional_writes_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::map<const storage*, buffer_record> records_;
  const storage* chunk_ = nullptr;
  std::int64_t item_count_ = 0;
  std::int64_t deferred_radius_ = 0;  ///< of this chunk's records that were replaced
};

}  // namespace quartet::detail

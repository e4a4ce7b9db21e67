// How an operation reports its accesses to the functions that are running on chunks.
#pragma once

#include <vector>

#include "graph/chunk_dependence.hpp"

namespace quartet::detail {

class chunk_tracker;

/// Only a thread's outermost scope reports, so an operation's own use of others is hidden. It does nothing unless a
/// tracker is registered.
class access_scope {
 public:
  explicit access_scope(runtime& owner);
  ~access_scope();
  access_scope(const access_scope&) = delete;
  access_scope& operator=(const access_scope&) = delete;

  /// Call it before anything is written. The output must have the axes that `pattern` leaves.
  void record_read(const node_ptr& input, const access_pattern& pattern = {});
  void record_broadcast(const dims& from, const dims& to);

  /// Returns `result`. `out` holds the same values.
  const tensor& record_write(const tensor& result, const output& out = {}) const;

  /// Throws if `array` depends on a chunk.
  void check_host_read(const tensor& array) const;

 private:
  struct observer {
    std::shared_ptr<chunk_tracker> tracker;
    optional_dependence inputs{};
  };

  std::vector<observer> observers_;
};

/// Registers a tracker with a context until the end of its scope.
class tracker_registration {
 public:
  tracker_registration(runtime& owner, std::shared_ptr<chunk_tracker> tracker);
  ~tracker_registration();
  tracker_registration(const tracker_registration&) = delete;
  tracker_registration& operator=(const tracker_registration&) = delete;

 private:
  runtime& owner_;
  std::shared_ptr<chunk_tracker> tracker_;
};

}  // namespace quartet::detail

// The untyped part of `context::fuse`. Not part of the interface.
#pragma once

#include <quartet/detail/config.hpp>

#include <memory>

namespace quartet::detail {

class deferred_graph;
class runtime;

/// Defers this thread's operations on `owner`. A nested scope adds to the graph of the outermost, which flushes it.
class fusion_scope {
 public:
  QUARTET_API explicit fusion_scope(const std::shared_ptr<runtime>& owner);

  /// Flushes too, and discards the errors of that: an exception of the caller's is already in flight.
  QUARTET_API ~fusion_scope();
  fusion_scope(const fusion_scope&) = delete;
  fusion_scope& operator=(const fusion_scope&) = delete;

  QUARTET_API void flush();

 private:
  deferred_graph* graph_ = nullptr;  ///< null if the scope is nested
};

}  // namespace quartet::detail

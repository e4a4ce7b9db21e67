// The entry point of `context::fuse`.
#include "fuse/plan.hpp"
#include "graph/deferred_graph.hpp"
#include "quartet/detail/fusion_scope.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

fusion_scope::fusion_scope(const runtime_ptr& owner) {
  const operation scope("fuse");
  if (deferred_graph::find_current(*owner) == nullptr) graph_ = deferred_graph::open(owner, plan_fused);
}

fusion_scope::~fusion_scope() {
  if (graph_ == nullptr) return;
  try {
    graph_->flush();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the results that were not written keep the error
  }
  graph_->close();
}

void fusion_scope::flush() {
  if (graph_ != nullptr) graph_->flush();
}

}  // namespace quartet::detail

#include "graph/access_scope.hpp"

#include "graph/chunk_tracker.hpp"
#include "runtime/runtime.hpp"

namespace quartet::detail {

namespace {
thread_local int scope_depth = 0;
}  // namespace

access_scope::access_scope(runtime& owner) {
  if (scope_depth == 0 && owner.has_chunk_trackers) {
    const std::scoped_lock lock(owner.mutex);
    for (const auto& tracker : owner.chunk_trackers) observers_.push_back({tracker});
  }
  ++scope_depth;
}

access_scope::~access_scope() { --scope_depth; }

void access_scope::record_read(const node_ptr& input, const access_pattern& pattern) {
  for (auto& [tracker, inputs] : observers_)
    inputs = combine_dependences(inputs, tracker->find_dependence(input, pattern));
}

void access_scope::record_broadcast(const dims& from, const dims& to) {
  for (auto& [tracker, inputs] : observers_) inputs = broadcast_dependence(inputs, from, to);
}

const tensor& access_scope::record_write(const tensor& result, const output& out) const {
  for (const auto& [tracker, inputs] : observers_) {
    tracker->record_write(result, inputs);
    if (out.array && out.array->data != result.data) tracker->record_write(*out.array, inputs);
  }
  return result;
}

void access_scope::check_host_read(const tensor& array) const {
  for (const observer& each : observers_) each.tracker->check_host_read(array);
}

tracker_registration::tracker_registration(runtime& owner, std::shared_ptr<chunk_tracker> tracker)
    : owner_(owner), tracker_(std::move(tracker)) {
  const std::scoped_lock lock(owner.mutex);
  owner.chunk_trackers.push_back(tracker_);
  owner.has_chunk_trackers = true;
}

tracker_registration::~tracker_registration() {
  const std::scoped_lock lock(owner_.mutex);
  std::erase(owner_.chunk_trackers, tracker_);
  owner_.has_chunk_trackers = !owner_.chunk_trackers.empty();
}

}  // namespace quartet::detail

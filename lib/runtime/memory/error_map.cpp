#include "runtime/memory/error_map.hpp"

#include <algorithm>

namespace quartet::detail {

deferred_error_ptr error_map::get_error_at(std::int64_t offset) const {
  const auto next = errors_.upper_bound(offset);
  return next == errors_.begin() ? nullptr : std::prev(next)->second;
}

void error_map::write(const region& bytes, const deferred_error_ptr& error) {
  if (!error && !has_errors()) return;
  if (bytes.run_bytes == storage_bytes_) {
    *this = error_map(storage_bytes_);
    if (error) errors_[0] = error;
    return;
  }
  if (bytes.run_bytes == 0) return;

  is_invalid_.resize(static_cast<std::size_t>(storage_bytes_), has_errors());
  bytes.for_each_run([&](std::int64_t begin, std::int64_t end) {
    std::fill(is_invalid_.begin() + begin, is_invalid_.begin() + end, error != nullptr);
  });
  if (!error) return;
  errors_[bytes.end] = get_error_at(bytes.end);
  errors_.erase(errors_.lower_bound(bytes.begin), errors_.find(bytes.end));
  errors_[bytes.begin] = error;
}

deferred_error_ptr error_map::find(const region& bytes) const {
  // A result without elements still reports its error.
  if (is_invalid_.empty()) return bytes.run_bytes > 0 || storage_bytes_ == 0 ? get_error_at(0) : nullptr;

  deferred_error_ptr error;
  bytes.for_each_run([&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t offset = begin; offset < end && !error; ++offset)
      if (is_invalid_[offset]) error = get_error_at(offset);
  });
  return error;
}

}  // namespace quartet::detail

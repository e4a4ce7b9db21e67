// Which bytes of a storage hold results of a kernel that reported an error. Pure.
#pragma once

#include <exception>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/memory/region.hpp"

namespace quartet::detail {

struct deferred_error {
  std::exception_ptr exception;
  bool is_thrown = false;
};
using deferred_error_ptr = std::shared_ptr<deferred_error>;

class error_map {
 public:
  explicit error_map(std::int64_t storage_bytes) : storage_bytes_(storage_bytes) {}

  /// A null `error` makes the bytes valid.
  void write(const region& bytes, const deferred_error_ptr& error);
  /// Null if all the bytes are valid.
  deferred_error_ptr find(const region& bytes) const;
  bool has_errors() const { return !errors_.empty(); }

  /// The error of the bytes from each offset up to the next, unless the bitmap says that they are valid.
  const std::map<std::int64_t, deferred_error_ptr>& get_errors() const { return errors_; }

 private:
  deferred_error_ptr get_error_at(std::int64_t offset) const;

  std::int64_t storage_bytes_;
  std::map<std::int64_t, deferred_error_ptr> errors_;
  std::vector<bool> is_invalid_;  ///< for each byte; empty until a write covers only part of the storage
};

}  // namespace quartet::detail

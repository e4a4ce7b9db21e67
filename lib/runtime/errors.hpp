// Errors that name the running operation.
#pragma once

#include <quartet/error.hpp>

#include "runtime/format.hpp"

namespace quartet::detail {

/// Names the public call that this thread is in, for errors and profiles. The outermost name wins.
/// Throws in a forked child.
class operation {
 public:
  QUARTET_API explicit operation(const char* name);

  /// Replaces the outer name, for deferred work that runs inside another call.
  struct deferred {};
  operation(const char* name, deferred);

  QUARTET_API ~operation();
  operation(const operation&) = delete;
  operation& operator=(const operation&) = delete;

  QUARTET_API static const char* get_current();

 private:
  const char* outer_name_;
};

template <class Error = argument_error, class... Arguments>
[[noreturn]] void fail(format_string<Arguments...> format, const Arguments&... arguments) {
  throw Error(std::string(operation::get_current()) + ": " + format_text(format, arguments...));
}

}  // namespace quartet::detail

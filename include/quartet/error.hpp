#pragma once

#include <quartet/detail/config.hpp>

#include <stdexcept>

namespace quartet {

/// The base of everything quartet throws. A message names the operation, the argument and the values.
/// The context stays usable after any of them.
class QUARTET_API error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call was wrong: a shape, axis, type, name or option. Nothing was written.
class QUARTET_API argument_error : public error {
 public:
  using error::error;
};

/// A kernel did not compile. For a formula, the message holds its text and the compiler's words.
class QUARTET_API build_error : public error {
 public:
  using error::error;
};

/// There is no device, it lacks a feature, or its driver failed.
class QUARTET_API device_error : public error {
 public:
  using error::error;
};

/// The device has no memory for an array.
class QUARTET_API out_of_memory : public device_error {
 public:
  using device_error::device_error;
};

/// A kernel met a bad index or offset. Thrown when its result, or one computed from it, is read.
class QUARTET_API range_error : public error {
 public:
  using error::error;
};

}  // namespace quartet

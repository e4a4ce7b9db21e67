// Host memory with strides, as one sequence of bytes in row-major order. Pure.
#pragma once

#include <span>

#include "runtime/shapes.hpp"

namespace quartet::detail {

class strided_memory {
 public:
  /// `first` is the address of the element at index 0, and `layout` gives the type, shape and strides.
  strided_memory(const void* first, const tensor& layout);

  std::int64_t get_bytes() const { return run_bytes_ * count_elements(extents_); }

  /// Null unless the bytes are contiguous.
  std::byte* get_contiguous() const { return extents_.empty() ? first_ : nullptr; }

  /// These copy the part of the sequence that starts at `position`. Only memory that was given as mutable is written.
  void read(std::int64_t position, std::span<std::byte> part) const;
  void write(std::int64_t position, std::span<const std::byte> part) const;

 private:
  template <class Copy>
  void for_each_run(std::int64_t position, std::int64_t bytes, const Copy& copy) const;

  std::byte* first_;
  std::int64_t run_bytes_;
  dims extents_;  ///< of the axes outside a run, from the innermost
  dims byte_strides_;
};

}  // namespace quartet::detail

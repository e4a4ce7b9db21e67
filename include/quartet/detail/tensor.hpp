// The untyped array behind `quartet::array`. Not part of the interface.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <quartet/detail/type_rules.hpp>
#include <quartet/dims.hpp>

namespace boost::compute {
class buffer;
class event;
}  // namespace boost::compute

namespace quartet::detail {

class runtime;
class storage;
using runtime_ptr = std::shared_ptr<runtime>;

struct tensor {
  std::shared_ptr<storage> data;
  dtype type{};
  dims shape = {0};
  dims strides = {1};
  std::int64_t offset = 0;
  bool is_read_only = false;  ///< the client's buffer forbids kernels to write
  /// The largest stride among the axes that were too short for the layout to show how they were sliced, or 0.
  std::int64_t short_slice_stride = 0;
};

QUARTET_API std::int64_t count_elements(const dims& shape);

/// Throws for a default-constructed or moved-from array.
QUARTET_API const runtime_ptr& get_owner(const tensor& array);

QUARTET_API tensor allocate(const runtime_ptr& owner, dtype type, const dims& shape);
QUARTET_API void download(const tensor& array, void* values);
QUARTET_API void download_item(const tensor& array, void* value);

/// `capacity` is how many elements of the buffer may be viewed; none means all that fit.
QUARTET_API tensor view(const runtime_ptr& owner, dtype type, const boost::compute::buffer& buffer,
                        std::optional<std::size_t> capacity, const dims& shape, std::int64_t offset,
                        const dims& strides);
QUARTET_API const boost::compute::buffer& expose_buffer(const tensor& array);
QUARTET_API boost::compute::event get_ready_event(const tensor& array);

QUARTET_API tensor transpose(const tensor& array);
QUARTET_API tensor transpose(const tensor& array, const dims& axes);
QUARTET_API tensor reshape(const tensor& array, const dims& shape);
QUARTET_API tensor slice(const tensor& array, std::int64_t axis, std::optional<std::int64_t> start,
                         std::optional<std::int64_t> stop, std::int64_t step);
QUARTET_API tensor sliding_window_view(const tensor& array, const dims& window, const dims& steps);

}  // namespace quartet::detail

// The untyped copies between arrays and the host's memory or files. Not part of the interface.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <quartet/detail/node.hpp>

namespace quartet::detail {

struct host_elements {
  const void* first;                   ///< mutable for a copy to the host
  std::optional<std::size_t> count{};  ///< of a range
  dims strides{};                      ///< none mean row-major
};

QUARTET_API tensor upload(const runtime_ptr& owner, dtype type, const host_elements& host, const dims& shape);
QUARTET_API void copy_from_host(const tensor& array, const host_elements& host);
QUARTET_API void copy_to_host(const tensor& array, const host_elements& host);

/// Its destructor waits.
struct transfer_state;
using transfer_ptr = std::shared_ptr<transfer_state>;

QUARTET_API transfer_ptr start_copy_from_host(const tensor& array, const host_elements& host);
QUARTET_API transfer_ptr start_copy_to_host(const tensor& array, const host_elements& host);
QUARTET_API void wait_for_transfer(transfer_state& state);
QUARTET_API bool is_transfer_ready(const transfer_state& state);
QUARTET_API const boost::compute::event& get_transfer_event(const transfer_state& state);

QUARTET_API tensor load_npy(const runtime_ptr& owner, dtype type, const std::filesystem::path& path);
QUARTET_API void save_npy(const std::filesystem::path& path, const node_ptr& input);

QUARTET_API std::ostream& print_array(std::ostream& out, const node_ptr& input);

}  // namespace quartet::detail

// Chooses a device.
#pragma once

#include <quartet/detail/config.hpp>

#include <array>
#include <boost/compute/device.hpp>
#include <cstdint>
#include <optional>
#include <string_view>

namespace quartet::detail {

struct device_traits {
  std::string version;
  std::string platform;
  cl_device_type type;
  bool has_compiler;
  bool shares_host_memory;
  std::uint64_t throughput;
};

/// The greater is the better: first by its class, and then by its throughput.
using device_priority = std::pair<std::array<bool, 5>, std::uint64_t>;
device_priority rank_device(const device_traits& device);

/// `device`, and then the others of its platform and its class.
QUARTET_API std::vector<boost::compute::device> list_similar_devices(const boost::compute::device& device);

/// An empty `platform` matches all. Without an index, the best of the matches.
boost::compute::device find_device(std::string_view platform, std::optional<std::int64_t> index);

/// `choice` is `name` or `name:index`.
QUARTET_API boost::compute::device parse_device(std::string_view choice);

/// `QUARTET_DEVICE`, or the best of all.
QUARTET_API boost::compute::device find_default_device();

}  // namespace quartet::detail

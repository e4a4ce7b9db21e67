#include "runtime/device/devices.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/compute/system.hpp>
#include <charconv>
#include <cstdlib>
#include <mutex>
#include <quartet/context.hpp>

#include "runtime/device/opencl_errors.hpp"
#include "runtime/device/process.hpp"

namespace quartet {

namespace compute = boost::compute;

std::vector<compute::device> devices() {
  const detail::operation scope("devices");
  detail::watch_for_fork();
  // Loaders and drivers initialise at the first query, and not all of them lock.
  static std::mutex first_query;
  const std::scoped_lock lock(first_query);
  std::vector<compute::device> found;
  for (const compute::platform& platform : compute::system::platforms()) {
    try {
      std::ranges::copy(platform.devices(), std::back_inserter(found));
    } catch (const compute::opencl_error&) {
      continue;  // one broken driver must not hide the others
    }
  }
  return found;
}

namespace detail {

namespace {

bool matches(const compute::platform& platform, std::string_view requested) {
  const std::string name = platform.name();
  const std::string names =
      fmt::format("{}\n{}{}", name, platform.vendor(), name == "Portable Computing Language" ? "\npocl" : "");
  return boost::algorithm::icontains(names, requested, std::locale::classic());
}

device_priority get_priority(const compute::device& device) {
  return rank_device({device.get_info<std::string>(CL_DEVICE_VERSION), device.platform().name(), device.type(),
                      device.get_info<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE,
                      device.get_info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
                      std::uint64_t{device.compute_units()} * device.clock_frequency()});
}

std::string format_devices(const std::vector<compute::device>& all) {
  std::string out;
  for (const compute::device& device : all) append(out, "\n  {}: {}", device.platform().name(), device.name());
  return out;
}

}  // namespace

// Compute units mean different things to different vendors, and to Mesa, so they come last.
device_priority rank_device(const device_traits& device) {
  const bool is_too_old = device.version.starts_with("OpenCL 1.0") || device.version.starts_with("OpenCL 1.1");
  return {{device.has_compiler && !is_too_old, (device.type & CL_DEVICE_TYPE_GPU) != 0,
           (device.type & CL_DEVICE_TYPE_CPU) == 0, !device.shares_host_memory,
           device.platform != "rusticl" && device.platform != "Clover"},
          device.throughput};
}

std::vector<compute::device> list_similar_devices(const compute::device& device) {
  std::vector<compute::device> similar = device.platform().devices();
  std::erase_if(similar,
                [&](const compute::device& other) { return get_priority(other).first != get_priority(device).first; });
  std::rotate(similar.begin(), std::ranges::find(similar, device), similar.end());
  return similar;
}

compute::device find_device(std::string_view platform, std::optional<std::int64_t> index) {
  const auto all = devices();
  if (all.empty())
    fail<device_error>(
        "no OpenCL platform with a device was found. Install your GPU's OpenCL driver, or PoCL to run on the CPU (on "
        "Debian and Ubuntu: apt install pocl-opencl-icd)");

  std::vector<compute::device> found;
  std::ranges::copy_if(all, std::back_inserter(found),
                       [&](const compute::device& device) { return matches(device.platform(), platform); });
  if (found.empty())
    fail("no platform's name holds \"{}\". The platforms and devices are:{}", platform, format_devices(all));
  if (!index) return *std::ranges::max_element(found, {}, get_priority);
  if (*index < 0 || *index >= std::ssize(found))
    fail("\"{}\" has no device {}. Counting from 0, it has:{}", platform, *index, format_devices(found));
  return found[static_cast<std::size_t>(*index)];
}

compute::device parse_device(std::string_view choice) {
  const std::size_t colon = choice.rfind(':');
  std::int64_t index = 0;
  const char* end = choice.data() + choice.size();
  const auto parsed = std::from_chars(choice.data() + (colon + 1), end, index);
  if (colon == std::string_view::npos || parsed.ec != std::errc{} || parsed.ptr != end)
    return find_device(choice, std::nullopt);
  return find_device(choice.substr(0, colon), index);
}

compute::device find_default_device() {
  const char* choice = std::getenv("QUARTET_DEVICE");
  return parse_device(choice != nullptr ? choice : "");
}

}  // namespace detail
}  // namespace quartet

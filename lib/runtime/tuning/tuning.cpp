#include "runtime/tuning/tuning.hpp"

#include <charconv>

#include "runtime/errors.hpp"

namespace quartet::detail {

namespace {

struct tuning_parameter {
  std::string_view name;
  std::int32_t tuning::*member;
  std::int32_t gpu, cpu, min_value, max_value;
};

constexpr std::array tuning_parameters{
#define QUARTET_TUNING_PARAMETER(key, member, gpu, cpu, min_value, max_value) \
  tuning_parameter{key, &tuning::member, gpu, cpu, min_value, max_value},
#include "runtime/tuning/tuning_table.def"
#undef QUARTET_TUNING_PARAMETER
};

}  // namespace

// With these, the vendors' compilers keep nearly all of the bench's kernels in registers; see .ci/vendors.
std::string_view get_vendor_tuning(std::uint32_t vendor_id) {
  constexpr std::uint32_t amd = 0x1002, intel = 0x8086;
  if (vendor_id == amd) return "stencil.rows=2,stencil.unrolled_weights=64,stencil.deep_registers=68";
  if (vendor_id == intel)
    return "stencil.lanes=2,stencil.rows=2,stencil.deep_registers=34,stencil.brief_registers=0,formula.cells=4,"
           "fft.group=256,fft.large_group=512,columns.shared_outputs=4";
  return {};
}

tuning tuning::from_device_class(bool gpu) {
  tuning result;
  for (const tuning_parameter& entry : tuning_parameters) result.*entry.member = gpu ? entry.gpu : entry.cpu;
  return result;
}

void tuning::set(std::string_view name, std::int64_t value) {
  const auto* entry = std::ranges::find(tuning_parameters, name, &tuning_parameter::name);
  if (entry == tuning_parameters.end()) {
    std::string names;
    for (const tuning_parameter& other : tuning_parameters) append(names, " {}", other.name);
    fail("there is no tuning value \"{}\"; the names are{}", name, names);
  }
  if (value < entry->min_value || value > entry->max_value)
    fail("{} takes {} to {}, not {}", name, entry->min_value, entry->max_value, value);
  this->*entry->member = static_cast<std::int32_t>(value);
}

std::map<std::string, std::int64_t> tuning::to_map() const {
  std::map<std::string, std::int64_t> values;
  for (const tuning_parameter& entry : tuning_parameters) values.emplace(entry.name, this->*entry.member);
  return values;
}

void tuning::apply(std::string_view settings) {
  std::istringstream list{std::string(settings)};
  for (std::string item; std::getline(list, item, ',');) {
    if (item == "gpu" || item == "cpu") {
      *this = from_device_class(item == "gpu");
      continue;
    }
    const std::size_t equals = item.find('=');
    const char* end = item.data() + item.size();
    std::int64_t value = 0;
    const auto parsed = std::from_chars(item.data() + (equals + 1), end, value);
    if (equals == std::string::npos || parsed.ec != std::errc{} || parsed.ptr != end)
      fail("the tuning \"{}\" is not gpu, cpu or name=integer", item);
    set(item.substr(0, equals), value);
  }
}

}  // namespace quartet::detail

#include "runtime/tuning/tuning_file.hpp"

#include <boost/compute/platform.hpp>
#include <boost/filesystem/operations.hpp>
#include <boost/property_tree/ini_parser.hpp>
#include <boost/property_tree/ptree.hpp>
#include <fstream>

#include "runtime/directories.hpp"
#include "runtime/errors.hpp"
#include "runtime/files.hpp"

namespace quartet::detail {

namespace {

constexpr const char* tuning_format = "1";

// Files of 0.1.0 may hold these. No value of theirs changed a result, so they are skipped.
constexpr std::array<std::string_view, 9> removed_keys{
    "columns.brief_bytes", "columns.store_bytes",  "map.inner",
    "stencil.deep",        "stencil.fused_window", "stencil.network",
    "stencil.row_window",  "stencil.shortest_row", "transpose.loads"};

boost::filesystem::path get_tuning_path(const boost::compute::device& device) {
  const std::string directory = get_tuning_directory();
  if (directory.empty()) return {};
  std::string name = device.platform().name() + '-' + device.name();
  std::ranges::replace_if(
      name, [](char c) { return !std::isalnum(c, std::locale::classic()); }, '-');
  return boost::filesystem::path(directory) / (name + ".ini");
}

}  // namespace

void load_tuning(const boost::compute::device& device, tuning& values) {
  const auto path = get_tuning_path(device);
  if (boost::system::error_code unreachable; path.empty() || !boost::filesystem::exists(path, unreachable)) return;
  try {
    boost::property_tree::ptree file;
    std::ifstream in(path.string());
    if (!in) throw error("it cannot be read");
    std::string contents = (std::ostringstream() << in.rdbuf()).str();
    if (contents.starts_with("\xEF\xBB\xBF")) contents.erase(0, 3);
    if (contents.find('\0') != std::string::npos) throw error("it is not UTF-8 text");
    std::istringstream lines(contents);
    boost::property_tree::read_ini(lines, file);
    // It is the last line, so a file that was cut short lacks it.
    const std::string format = file.get("quartet.format", "missing");
    if (format != tuning_format)
      throw error(fmt::format("its format is {}, and this quartet reads {}", format, tuning_format));
    for (const auto& [area, tuning_parameters] : file) {
      if (tuning_parameters.empty()) throw error(fmt::format("\"{}\" is outside any section", area));
      for (const auto& [name, value] : tuning_parameters) {
        // A line that is appended to the file falls in the last section, and must name its own.
        if (area == "quartet" && (name == "device" || name == "format")) continue;
        const std::string key = area == "quartet" ? name : fmt::format("{}.{}", area, name);
        if (std::ranges::count(removed_keys, key) == 0) values.apply(fmt::format("{}={}", key, value.data()));
      }
    }
  } catch (const std::runtime_error& failure) {
    fail<error>("the tuning file {} cannot be used; repair or delete it. The cause: {}", path.string(), failure.what());
  }
}

std::string save_tuning(const boost::compute::device& device, const tuning& values, const tuning& defaults) {
  const auto path = get_tuning_path(device);
  if (path.empty()) fail<error>("there is no directory for tuning files; set QUARTET_TUNING_DIR");
  boost::property_tree::ptree file;
  const auto table = defaults.to_map();
  for (const auto& [name, value] : values.to_map())
    if (value != table.at(name)) file.put(name, fmt::to_string(value));
  file.put("quartet.device", device.name());
  file.put("quartet.format", tuning_format);

  try {
    boost::filesystem::create_directories(path.parent_path());
    replace_file(path.string(), [&](std::ostream& out) { boost::property_tree::write_ini(out, file); });
  } catch (const std::runtime_error& failure) {
    fail<error>("cannot write {}: {}", path.string(), failure.what());
  }
  return path.string();
}

}  // namespace quartet::detail

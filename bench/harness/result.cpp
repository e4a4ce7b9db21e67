#include "harness/result.hpp"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

namespace bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(result, id, platform, device, tuning, judged_by, device_us, wall_us, spread, bytes,
                                   copy_share, phases, variants, baselines, commands, skipped, error)

namespace {
constexpr int format_version = 1;
}  // namespace

std::string to_json_text(const results& rows) {
  const nlohmann::json file{{"format", format_version}, {"results", rows}};
  return file.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

results read_results(const std::string& file) {
  std::ifstream in(file);
  if (!in) throw std::runtime_error("cannot read " + file);
  try {
    const auto contents = nlohmann::json::parse(in);
    if (contents.at("format") != format_version)
      throw std::runtime_error("its format is " + contents.at("format").dump() + ", and this bench reads 1");
    return contents.at("results").get<results>();
  } catch (const std::exception& failure) {
    throw std::runtime_error(file + " does not hold bench results: " + failure.what());
  }
}

void check_writable(const std::string& file) {
  const bool existed = std::filesystem::exists(file);
  if (!std::ofstream(file, std::ios::app)) throw std::runtime_error("cannot write " + file);
  if (!existed) std::filesystem::remove(file);
}

bool is_same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code missing;
  return fs::equivalent(a, b, missing) ||
         fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b));
}

void write_file(const std::string& file, const std::string& contents) {
  std::ofstream out(file);
  if (!(out << contents).flush()) throw std::runtime_error("cannot write " + file);
}

}  // namespace bench

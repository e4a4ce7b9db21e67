#include "runtime/directories.hpp"

#include <boost/filesystem/path.hpp>
#include <cstdlib>

namespace quartet::detail {

namespace {

// A variable that holds a directory, and a path relative to it.
using location = std::pair<const char*, const char*>;

#if defined(_WIN32)
constexpr std::initializer_list<location> caches{{"LOCALAPPDATA", "quartet"}};
constexpr std::initializer_list<location> settings{{"APPDATA", "quartet"}};
#elif defined(__APPLE__)
constexpr std::initializer_list<location> caches{{"HOME", "Library/Caches/quartet"}};
constexpr std::initializer_list<location> settings{{"HOME", "Library/Application Support/quartet"}};
#else
constexpr std::initializer_list<location> caches{{"XDG_CACHE_HOME", "quartet"}, {"HOME", ".cache/quartet"}};
constexpr std::initializer_list<location> settings{{"XDG_CONFIG_HOME", "quartet"}, {"HOME", ".config/quartet"}};
#endif

std::string find_directory(const char* own_variable, std::initializer_list<location> locations) {
  if (const char* chosen = std::getenv(own_variable)) return chosen;
  for (const auto& [variable, below] : locations)
    if (const char* base = std::getenv(variable); base != nullptr && boost::filesystem::path(base).is_absolute())
      return (boost::filesystem::path(base) / below).string();
  return {};
}

}  // namespace

std::string get_cache_directory() { return find_directory("QUARTET_CACHE_DIR", caches); }
std::string get_tuning_directory() { return find_directory("QUARTET_TUNING_DIR", settings); }

}  // namespace quartet::detail

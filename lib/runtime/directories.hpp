// Where quartet keeps files between runs. Empty where there is no such directory.
#pragma once

#include <string>

namespace quartet::detail {

/// `QUARTET_CACHE_DIR`, or quartet's directory in the platform's cache directory.
std::string get_cache_directory();

/// `QUARTET_TUNING_DIR`, or quartet's directory in the platform's directory for settings.
std::string get_tuning_directory();

}  // namespace quartet::detail

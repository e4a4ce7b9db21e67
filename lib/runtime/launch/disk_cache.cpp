#include "runtime/launch/disk_cache.hpp"

#include <algorithm>
#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>
#include <ctime>
#include <fstream>
#include <sstream>
#include <vector>

#include "runtime/digest.hpp"
#include "runtime/errors.hpp"

#ifndef _WIN32
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace quartet::detail {

namespace {

namespace fs = boost::filesystem;

constexpr const char* extension = ".qbin";
constexpr std::size_t checksum_length = 32;

std::string compute_hex_digest(std::string_view bytes) {
  const digest value = compute_digest(bytes);
  return fmt::format("{:016x}{:016x}", value[0], value[1]);
}

// The name is in the checksum, so a file under the wrong name is a miss too.
std::string compute_checksum(const std::string& name, std::string_view binary) {
  return compute_hex_digest(name + compute_hex_digest(binary));
}

// The cache holds code that gets executed, so it is trusted only where nobody else can write.
bool is_private([[maybe_unused]] const fs::path& path) {
#ifdef _WIN32
  return true;
#else
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
#endif
}

// A killed writer's temporary file has the same extension, so it ages out with the rest.
void prune(const fs::path& directory, std::uintmax_t capacity) {
  struct file {
    fs::path path;
    std::time_t used;
    std::uintmax_t size;
  };
  std::vector<file> files;
  boost::system::error_code failure;
  for (fs::directory_iterator it(directory, failure), end; !failure && it != end; it.increment(failure)) {
    boost::system::error_code gone;
    file found{it->path(), fs::last_write_time(it->path(), gone), fs::file_size(it->path(), gone)};
    if (!gone && found.path.extension() == extension) files.push_back(std::move(found));
  }
  std::ranges::sort(files, std::greater{}, &file::used);
  std::uintmax_t total = 0;
  for (const file& entry : files) {
    total += entry.size;
    if (total > capacity) fs::remove(entry.path, failure);
  }
}

}  // namespace

disk_cache::disk_cache(const std::string& directory, std::uintmax_t capacity)
    : directory_(directory.empty() ? directory : (fs::path(directory) / "kernels").string()), capacity_(capacity) {}

std::optional<std::string> disk_cache::load(std::string_view identity) const {
  if (!is_enabled()) return std::nullopt;
  const std::string name = compute_hex_digest(identity);
  const fs::path path = fs::path(directory_) / (name + extension);
  if (!is_private(directory_) || !is_private(path)) return std::nullopt;

  const std::string contents = (std::ostringstream() << std::ifstream(path.string(), std::ios::binary).rdbuf()).str();
  if (contents.size() <= checksum_length) return std::nullopt;
  std::string binary = contents.substr(checksum_length);
  if (!contents.starts_with(compute_checksum(name, binary))) return std::nullopt;

  boost::system::error_code ignored;
  fs::last_write_time(path, std::time(nullptr), ignored);
  return binary;
}

void disk_cache::store(std::string_view identity, std::string_view binary) const {
  if (!is_enabled()) return;
  const fs::path directory(directory_);
  boost::system::error_code failure;
  if (fs::create_directories(directory, failure)) fs::permissions(directory, fs::owner_all, failure);
  if (failure || !is_private(directory)) return;

  const std::string name = compute_hex_digest(identity);
  const fs::path temporary = directory / fs::unique_path(fmt::format("new-%%%%%%%%%%%%%%%%{}", extension), failure);
  if (failure) return;
  std::ofstream file(temporary.string(), std::ios::binary);
  fs::permissions(temporary, fs::owner_read | fs::owner_write, failure);
  file << compute_checksum(name, binary) << binary;
  file.close();
  if (file && !failure) fs::rename(temporary, directory / (name + extension), failure);
  fs::remove(temporary, failure);
  prune(directory, capacity_);
}

}  // namespace quartet::detail

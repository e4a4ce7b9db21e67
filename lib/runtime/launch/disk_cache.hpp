// The offline cache of program binaries. Every failure is a miss: nothing here throws for I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace quartet::detail {

class disk_cache {
 public:
  /// An empty `directory` turns the cache off. Beyond `capacity` bytes, the least recently used files go.
  explicit disk_cache(const std::string& directory, std::uintmax_t capacity = 256 << 20);

  /// `identity` is everything the binary depends on: source, options, device and driver.
  std::optional<std::string> load(std::string_view identity) const;
  void store(std::string_view identity, std::string_view binary) const;

  bool is_enabled() const { return !directory_.empty(); }

 private:
  std::string directory_;
  std::uintmax_t capacity_;
};

}  // namespace quartet::detail

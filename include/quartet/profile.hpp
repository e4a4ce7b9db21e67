#pragma once

#include <quartet/detail/config.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

namespace quartet {

/// What `context::profile` saw.
struct profile_report {
  /// A kernel or a copy, with its event's four timestamps in nanoseconds on the device's clock.
  struct command {
    std::string name;  ///< the operations that it does, and then the kernel, as in "stencil + sum: stencil"
    std::uint64_t queued = 0;
    std::uint64_t submitted = 0;
    std::uint64_t started = 0;
    std::uint64_t ended = 0;
    int queue = 0;  ///< 0 for the context's queue; uploads beside it are on 1, and downloads on 2
  };

  /// Two operations in a `fuse` that use the same data and were not fused, and why.
  struct separation {
    std::string first;
    std::string second;
    std::string reason;

    friend bool operator==(const separation&, const separation&) = default;
  };

  /// A program that the host had to build, or to load from the offline cache, before it could launch.
  struct compilation {
    std::string name;
    std::chrono::nanoseconds duration{};
    bool from_cache = false;
  };

  std::vector<command> commands;
  std::vector<compilation> compilations;
  std::size_t buffers_created = 0;      ///< the allocations that the pool could not serve
  std::size_t bytes_created = 0;        ///< their size
  std::size_t bytes_requested = 0;      ///< the size of all results and scratch arrays
  std::vector<separation> separations;  ///< each once

  /// Writes the commands as a Chrome trace, which Perfetto opens.
  QUARTET_API void write_trace(const std::filesystem::path& file) const;
};

/// Writes a table with one line for each command name, and the compile time apart.
QUARTET_API std::ostream& operator<<(std::ostream& out, const profile_report& report);

}  // namespace quartet

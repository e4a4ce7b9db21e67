// Writes a file whole, or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace quartet::detail {

/// `write` fills a new file, which then takes the name and permissions of the one that `path` leads to. Throws a
/// `std::system_error`.
void replace_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

}  // namespace quartet::detail

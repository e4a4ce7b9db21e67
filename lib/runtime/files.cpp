#include "runtime/files.hpp"

#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <fstream>

namespace quartet::detail {
namespace {

void check_stream(const std::ios& stream) {
  if (!stream) throw std::system_error(errno != 0 ? errno : EIO, std::generic_category());
}

void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write,
                std::ios::openmode mode = {}) {
  errno = 0;
  std::ofstream file(path, std::ios::binary | mode);
  check_stream(file);
  write(file);
  file.close();
  check_stream(file);
}

}  // namespace

void replace_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write) {
  const std::filesystem::file_status status = std::filesystem::status(path);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) return write_file(path, write);
  // A rename would also replace a file that may not be written.
  if (std::filesystem::exists(status))
    write_file(
        path, [](std::ostream&) {}, std::ios::app);

  std::filesystem::path target = path;
  while (std::filesystem::is_symlink(target)) target = target.parent_path() / std::filesystem::read_symlink(target);
  const std::filesystem::path temporary =
      target.parent_path() / boost::filesystem::unique_path(".quartet-%%%%%%%%%%%%").string();
  try {
    write_file(temporary, [&](std::ostream& file) {
      if (std::filesystem::exists(status)) std::filesystem::permissions(temporary, status.permissions());
      write(file);
    });
    std::filesystem::rename(temporary, target);
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(temporary, ignored);
    throw;
  }
}

}  // namespace quartet::detail

#pragma once

#include <string_view>

namespace quartet::detail {

/// The text of a file that CMake embeds. `path` is relative to kernels_cl.
std::string_view get_kernel_file(std::string_view path);

}  // namespace quartet::detail

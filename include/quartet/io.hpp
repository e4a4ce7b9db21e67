// NumPy's files, and printing.
#pragma once

#include <quartet/expression.hpp>

namespace quartet {

/// The array in a `.npy` file, row-major. Another element type is converted, unless that would change a value. Any
/// fault of the file is an `argument_error` that names it.
template <element T>
array<T> load_npy(const context& ctx, const std::filesystem::path& path) {
  return array<T>(detail::load_npy(ctx.untyped(), detail::dtype_of<T>, path));
}

/// Writes an array or an expression as a `.npy` file. After a failure, an existing file is intact.
inline constexpr auto save_npy = []<array_like A>(const std::filesystem::path& path, const A& input) {
  detail::save_npy(path, detail::to_node(input));
};

/// Writes what NumPy's `print` does. Of over 1000 elements, only the three at each end of each axis are read and shown.
template <array_like A>
std::ostream& operator<<(std::ostream& out, const A& input) {
  return detail::print_array(out, detail::to_node(input));
}

}  // namespace quartet

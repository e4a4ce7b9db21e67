// Adds an expression to a kernel. This is where fusion, views and casts happen, for every operation.
#pragma once

#include "codegen/vector_access.hpp"

namespace quartet::detail {

/// Adds the part `<prefix>` of load.cl, and its parameters. The program's operands are the rows of `space` from
/// `first_row` on. A kernel may have any number of expressions, each with its own prefix.
void add_expression(kernel_launch& kernel, const char* prefix, const program& expression, const layout& space,
                    std::size_t first_row, const vector_access& access);

/// The expression that input.cl includes.
inline void add_input(kernel_launch& kernel, const program& input, const layout& space, const vector_access& access) {
  add_expression(kernel, "input", input, space, 0, access);
}

/// How many values an index needs to have, to address the program's space and its operands.
std::int64_t count_indices(const program& expression);

}  // namespace quartet::detail

// The `whole` tables that a user's function looks up. See preamble.cl.
#pragma once

#include "graph/formula/function.hpp"
#include "runtime/launch/kernel_launch.hpp"

namespace quartet::detail {

/// The type of its extents and strides.
dtype choose_table_index_type(const tensor& table);

/// Declares the type of such tables in the users' code, and returns its name.
std::string declare_table(generator_context& context, dtype type, std::size_t rank, const char* index_type);

/// Of a parameter that takes the address of a table.
parameter_type describe_table_parameter(const std::string& name, dtype type, std::size_t rank);

/// `uses` has each function that takes the table, with the index of that parameter.
error_describer describe_look_up(std::vector<std::pair<function_ptr, std::size_t>> uses, const dims& shape);

}  // namespace quartet::detail

// The tokens of a user's OpenCL C.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace quartet::detail {

/// Each points into the source, and is not empty.
using token_list = std::vector<std::string_view>;

/// Identifiers, literals, punctuators and line ends, without comments.
token_list tokenize(std::string_view source);

bool is_identifier(std::string_view token);
bool is_number(std::string_view token);

/// Whether `token` is in a space-separated list.
bool is_one_of(std::string_view token, std::string_view list);

/// Drops line ends and directives, and expands macros, without `#` and `##`. Every branch of an `#if` is kept.
/// None if the expansion exceeds a million tokens.
std::optional<token_list> expand_macros(const token_list& tokens);

}  // namespace quartet::detail

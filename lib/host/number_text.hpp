// Numbers as NumPy prints them. Pure.
#pragma once

#include <quartet/element.hpp>
#include <span>
#include <string>
#include <vector>

namespace quartet::detail {

/// The elements in `bytes`, in one notation and one width.
std::vector<std::string> format_elements(dtype type, std::span<const std::byte> bytes);

/// One value by itself, with all its digits.
std::string format_scalar(dtype type, std::span<const std::byte> bytes);

}  // namespace quartet::detail

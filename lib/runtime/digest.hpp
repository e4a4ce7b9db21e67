#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace quartet::detail {

/// 128 bits of SHA-1: what identifies a text, and checks a cached binary.
using digest = std::array<std::uint64_t, 2>;

digest compute_digest(std::string_view bytes);

}  // namespace quartet::detail

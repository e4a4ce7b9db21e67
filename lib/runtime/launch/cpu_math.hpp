// Replaces OpenCL's transcendental functions on PoCL's CPU device by those of math.cl.
#pragma once

#include <string>
#include <string_view>

namespace quartet::detail {

/// The source that precedes the users' code, for the functions that `code` names.
std::string write_cpu_math(std::string_view code);

}  // namespace quartet::detail

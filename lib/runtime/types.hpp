// What the library knows of an element type at run time.
#pragma once

#include <quartet/detail/type_rules.hpp>
#include <string>

namespace quartet::detail {

/// The type's name in OpenCL C.
const char* get_opencl_name(dtype type);

/// OpenCL C that converts `value`, a variable, as `cast` does.
std::string get_conversion_source(const std::string& value, dtype from, dtype to);

QUARTET_API scalar make_scalar(dtype type, double value);

/// The ends of an ordered type: infinities where it has them.
scalar get_lowest(dtype type);
scalar get_highest(dtype type);

/// Calls `visitor` with a zero of the type.
template <int Index = 0, class Visitor>
auto visit_type(dtype type, const Visitor& visitor) {
  constexpr auto candidate = static_cast<dtype>(Index);
  if constexpr (candidate != dtype::c128)
    if (type != candidate) return visit_type<Index + 1>(type, visitor);
  return visitor(element_of<candidate>{});
}

}  // namespace quartet::detail

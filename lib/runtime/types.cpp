#include "runtime/types.hpp"

#include <limits>
#include <ostream>

#include "runtime/errors.hpp"

namespace quartet::detail {

const char* get_opencl_name(dtype type) {
  static constexpr std::array names{"uchar", "char",  "uchar", "short",  "ushort", "int",    "uint",
                                    "long",  "ulong", "float", "double", "float2", "double2"};
  return names[static_cast<std::size_t>(type)];
}

std::string to_string(dtype type) {
  static constexpr std::array names{"bool",  "int8",   "uint8", "int16",  "uint16",         "int32",          "uint32",
                                    "int64", "uint64", "float", "double", "complex<float>", "complex<double>"};
  return names[static_cast<std::size_t>(type)];
}

std::string get_conversion_source(const std::string& value, dtype from, dtype to) {
  const char* type = get_opencl_name(to);
  if (from == to) return value;
  if (to == dtype::boolean) return is_complex(from) ? fmt::format("any({} != 0)", value) : value + " != 0";
  if (is_complex(from) && is_complex(to)) return fmt::format("convert_{}({})", type, value);
  if (is_complex(from)) return get_conversion_source(value + ".x", get_real_type(from), to);
  if (is_complex(to)) return fmt::format("({})(({}){}, 0)", type, get_opencl_name(get_real_type(to)), value);
  // llvmpipe crashes on a direct conversion from floating to under 32 bits.
  if (get_size(to) < 4 && !is_integer(from))
    return fmt::format("convert_{}_sat({})", type, get_conversion_source(value, from, dtype::i32));
  if (is_integer(to) && !is_integer(from))
    return fmt::format("{} != {} ? 0 : convert_{}_sat({})", value, value, type, value);
  return fmt::format("({}){}", type, value);
}

scalar make_scalar(dtype type, double value) {
  return visit_type(type, [&]<class T>(T) { return scalar(convert<T>(value)); });
}

scalar get_lowest(dtype type) {
  if (!is_integer(type)) return make_scalar(type, -std::numeric_limits<double>::infinity());
  return visit_type(type, []<class T>(T) { return scalar(std::numeric_limits<T>::lowest()); });
}

scalar get_highest(dtype type) {
  if (!is_integer(type)) return make_scalar(type, std::numeric_limits<double>::infinity());
  return visit_type(type, []<class T>(T) { return scalar(std::numeric_limits<T>::max()); });
}

}  // namespace quartet::detail

#include "runtime/launch/cpu_math.hpp"

#include <algorithm>
#include <array>

#include "graph/formula/tokens.hpp"
#include "runtime/format.hpp"
#include "runtime/launch/kernel_files.hpp"

namespace quartet::detail {

std::string write_cpu_math(std::string_view code) {
  const token_list tokens = tokenize(code);
  constexpr std::array replaced{"acos",  "asin", "atan", "atan2", "cbrt",  "cos", "cosh",
                                "erf",   "exp",  "exp2", "expm1", "hypot", "log", "log10",
                                "log1p", "log2", "pow",  "sin",   "sinh",  "tan", "tanh"};
  std::string overloads, macros;
  for (const std::string name : replaced) {
    if (std::ranges::find(tokens, name) == tokens.end()) continue;
    const bool is_binary = name == "atan2" || name == "hypot" || name == "pow";
    for (const char* type : {"float", "double"})
      append(overloads, "quartet_keep_widths(quartet_keep_{0}, {1}, quartet_{1}, {2})\n",
             is_binary ? "binary" : "unary", name, type);
    append(macros, "#undef {0}\n#define {0} quartet_{0}\n", name);
  }
  // Parsing the functions takes a compiler time.
  if (macros.empty()) return {};
  // A compiler that goes through SPIR is not PoCL's, and may lack clang's built-ins.
  std::string source = fmt::format("#if defined(QUARTET_IS_CPU) && defined(cl_khr_fp64) && !defined(__SPIR__)\n{}",
                                   get_kernel_file("common/polynomials.cl"));
  for (const auto& [real, bits] : {std::pair("float", "uint"), std::pair("double", "ulong")}) {
    for (const auto& [macro, prefix, type] :
         {std::tuple("real", "", real), {"bits", "", bits}, {"as_real", "as_", real}, {"as_bits", "as_", bits}})
      append(source, "#undef quartet_{0}\n#define quartet_{0} {1}{2}\n", macro, prefix, type);
    source += get_kernel_file("common/math.cl");
  }
  return fmt::format("{}{}{}{}#endif\n", source, get_kernel_file("common/trigonometry.cl"), overloads, macros);
}

}  // namespace quartet::detail

#include "fft/mixed_source.hpp"

#include "runtime/format.hpp"

namespace quartet::detail {
namespace {

// `apply_butterfly` takes both it and the quotient.
std::int32_t choose_factor(std::int32_t radix) {
  for (const std::int32_t factor : {4, 2, 3})
    if (radix % factor == 0) return factor;
  return radix;
}

std::string write_steps(generator_context& /*context*/, const mixed_step_list& steps) {
  std::string code, list;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const mixed_step& step = steps[i];
    for (const auto& [name, value] : {std::pair{"TRANSFORM", step.transform},
                                      {"IS_ALONG_Y", step.is_along_y},
                                      {"RADIX", step.radix},
                                      {"FACTOR", choose_factor(step.radix)},
                                      {"DONE", step.done},
                                      {"INNER_AXIS", step.inner_axis},
                                      {"IS_FIRST", step.is_first},
                                      {"IS_LAST", step.is_last},
                                      {"UNTANGLES", step.untangles},
                                      {"READ_PERIOD", step.read_period},
                                      {"WRITE_PERIOD", step.write_period}})
      append(code, "#define STEP{}_{} {}\n", i, name, value);
    append(code, "#include \"fft/mixed_step.cl\" step{}\n", i);
    append(list, " USE(step{})", i);
  }
  return fmt::format("{}#define EACH_STEP(USE){}\n", code, list);
}

std::string write_small_roots(generator_context& /*context*/, const dtype& precision) {
  std::string roots;
  for (std::int64_t radix = 1; radix <= max_radix; ++radix)
    for (std::int64_t k = 0; k < radix; ++k) roots += write_root(k, radix, precision);
  return fmt::format("constant complex_t SMALL_ROOTS[] = {{{}}};\n", roots);
}

}  // namespace

void add_mixed_steps(kernel_launch& kernel, const mixed_plan& tile) {
  kernel.define("WIDTH", tile.width);
  kernel.define("HEIGHT", tile.height);
  kernel.define("ITEMS", tile.item_count);
  kernel.define("ROW_STRIDE", tile.row_stride);
  kernel.generate<write_steps>("steps", tile.steps);
}

void add_small_roots(kernel_launch& kernel, dtype precision) {
  kernel.generate<write_small_roots>("small_roots", precision);
}

std::string write_root(std::int64_t k, std::int64_t n, dtype precision) {
  const std::complex<double> root = get_root_of_unity(k, n, false);
  return fmt::format("(complex_t)({0:a}{2}, {1:a}{2}), ", root.real(), root.imag(), is_double(precision) ? "" : "f");
}

}  // namespace quartet::detail

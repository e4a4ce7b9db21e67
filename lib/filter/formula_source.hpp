// The generated parts of formula.cl, and their parameters.
#pragma once

#include "codegen/expression_source.hpp"
#include "filter/filter_layout.hpp"
#include "filter/formula_geometry.hpp"

namespace quartet::detail {

/// The launches of one operation share these.
using error_slot_list = std::vector<error_slot_ptr>;

/// `types` are the fields'. `slots` is empty at first.
void add_formulas(kernel_launch& kernel, std::span<const filter_descriptor> descriptors, const zyx_axes& axes,
                  const type_list& types, const formula_size& size, const formula_tile& tile, error_slot_list& slots);

}  // namespace quartet::detail

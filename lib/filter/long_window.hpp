// Box filters whose window is many times longer than the array.
#pragma once

#include "filter/pass.hpp"

namespace quartet::detail {

/// Plans a box minimum, maximum or mean along one axis, in a time that follows the array's size and not the window's.
void plan_box_filter(operation_plan& plan, const node_ptr& input, const filter& box_filter, const epilogue& outputs);

}  // namespace quartet::detail

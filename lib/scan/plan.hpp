// Plans scans. Pure.
#pragma once

#include "scan/validate.hpp"

namespace quartet::detail {

void plan_scan(operation_plan& plan, const scan_descriptor& descriptor);

}  // namespace quartet::detail

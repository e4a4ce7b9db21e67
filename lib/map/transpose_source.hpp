// Lays the tile of transpose.cl out in local memory, and writes the source that describes it. Pure.
#pragma once

#include <string>

#include "map/transpose_plan.hpp"
#include "runtime/launch/kernel_key.hpp"

namespace quartet::detail {

/// The elements that the tile takes with no padding.
std::int64_t get_min_local_size(const transpose_plan& plan);

/// What tile.cl and transpose.cl need generated.
std::string write_transpose_source(generator_context& /*context*/, const transpose_plan& plan, bool vectors);

}  // namespace quartet::detail

// Chooses the blocks in which a filter is computed by overlap-save. Pure.
#pragma once

#include "filter/window.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

/// The transforms' length along each filtered axis, for a result of `shape`. An axis with several blocks takes one more
/// axis, so some may be one block in order to stay within the greatest rank.
dims choose_block_lengths(const device_info& device, const window& box, const dims& shape);

}  // namespace quartet::detail

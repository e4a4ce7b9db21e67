// What the blocking and the asynchronous copies share.
#pragma once

#include <quartet/detail/copy.hpp>

#include "host/buffer_copy.hpp"

namespace quartet::detail {

/// The shape and strides of `host`, for a copy of `array`. Throws if they don't fit it.
tensor validate_host_layout(const tensor& array, const host_elements& host, transfer_direction direction);

/// A row-major array with the elements of `array`, that the host may read: itself, or else a copy.
tensor prepare_read(const tensor& array);

/// Calls `write` for a row-major array that the host may write: `target`, or else a new one that is then assigned to
/// it.
void write_elements(const tensor& target, const std::function<void(const tensor&)>& write);

}  // namespace quartet::detail

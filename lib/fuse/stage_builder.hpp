// Arranges a group of deferred operations as the stages of one kernel. Pure.
#pragma once

#include "fuse/stage.hpp"
#include "graph/scheduler.hpp"

namespace quartet::detail {

/// Throws `not_fusable` if they are not such a chain.
stage_list build_stages(std::span<const deferred_operation> operations, const operation_group& group,
                        std::int64_t max_node_count);

}  // namespace quartet::detail

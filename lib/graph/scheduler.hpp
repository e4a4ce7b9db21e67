// Groups deferred operations into kernels, and orders those. Pure.
#pragma once

#include "graph/dependences.hpp"

namespace quartet::detail {

struct scheduled_operation {
  std::size_t index;      ///< in the graph
  operation_set sources;  ///< the operations whose results it reads
  output_set stored;      ///< its outputs that are visible, or read by another group
};

/// In the order of the calls.
using operation_group = std::vector<scheduled_operation>;

/// Plans a group of several operations as one kernel, apart from one that combines partial results, or throws
/// `not_fusable`.
using group_planner = void (*)(operation_plan& plan, std::span<const deferred_operation> operations,
                               const operation_group& group);

struct graph_schedule {
  /// Two operations that use the same data, and run in different kernels.
  struct separation {
    std::size_t first, second;
    const char* reason;
  };

  std::vector<operation_group> groups;  ///< in the order in which they run
  operation_set omitted;                ///< nothing visible depends on these
  std::vector<separation> separations;
};

graph_schedule make_schedule(std::span<const deferred_operation> operations, std::span<const output_set> referenced,
                             const device_info& device, group_planner plan_group);

}  // namespace quartet::detail

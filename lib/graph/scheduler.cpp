#include "graph/scheduler.hpp"

#include <unordered_map>

#include "runtime/shapes.hpp"

namespace quartet::detail {
namespace {

// Operations that share no data are fused only to save a launch, so they must be close: fusing distant ones would keep
// more arrays alive. Those that only share an input get a few partners each, which bounds the search.
constexpr std::size_t max_unrelated_distance = 2;
constexpr std::size_t max_partner_count = 8;

std::int64_t count_distinct_bytes(const tensor& array) {
  return count_distinct(array.shape, array.strides) * get_size(array.type);
}

bool reads_windows(const operation_descriptor& descriptor) {
  return std::ranges::any_of(descriptor.inputs[0].access, [](const axis_access& access) {
    return access.kind == axis_access::category::radius || access.kind == axis_access::category::periodic;
  });
}

// Merges groups greedily, those first that save the most memory traffic. The planner says which merges are possible.
class scheduler {
 public:
  scheduler(std::span<const deferred_operation> operations, std::span<const output_set> referenced,
            const device_info& device, group_planner plan_group)
      : operations_(operations),
        device_(device),
        plan_group_(plan_group),
        dependences_(find_dependences(operations, referenced)),
        groups_(operations.size()),
        ancestors_(operations.size()) {
    for (std::size_t j = 0; j < operations.size(); ++j) {
      groups_[j].set(j);
      for (std::size_t i = 0; i < j; ++i)
        if (dependences_[j].predecessors[i]) ancestors_[j] |= ancestors_[i] | groups_[i];
    }
  }

  graph_schedule schedule() {
    std::vector<candidate> candidates = list_candidates();
    // One merge may enable another that failed, as when a value's last consumer joins its group.
    for (bool has_changed = true; std::exchange(has_changed, false);)
      for (candidate& pair : candidates) {
        if (groups_[pair.first][pair.second]) continue;
        pair.reason = try_merge(groups_[pair.first] | groups_[pair.second]);
        has_changed |= pair.reason == nullptr;
      }

    graph_schedule result;
    for (std::size_t i = 0; i < operations_.size(); ++i) result.omitted[i] = !dependences_[i].is_needed;
    operation_set done = result.omitted;
    for (std::size_t i = 0; i < operations_.size();) {
      if (done[i] || (ancestors_[i] & ~done).any()) {
        ++i;
        continue;
      }
      result.groups.push_back(make_group(groups_[i]));
      done |= groups_[std::exchange(i, 0)];
    }
    std::ranges::sort(candidates, {}, [](const candidate& pair) { return std::pair(pair.second, pair.first); });
    for (const auto& [first, second, saved_bytes, reason] : candidates)
      if (saved_bytes > 0 && !groups_[first][second]) result.separations.push_back({first, second, reason});
    return result;
  }

 private:
  struct candidate {
    std::size_t first, second;
    std::int64_t saved_bytes;
    const char* reason = nullptr;  ///< why the last attempt failed
  };

  // A result that is passed on chip may be neither read nor written.
  std::int64_t count_saved_bytes(std::size_t first, std::size_t second) const {
    std::int64_t bytes = 0;
    for (std::size_t k = 0; k < dependences_[first].readers.size(); ++k)
      if (dependences_[first].readers[k][second])
        bytes +=
            count_distinct_bytes(operations_[first].descriptor->outputs[k]) * (dependences_[first].visible[k] ? 1 : 2);
    if (bytes > 0) return bytes;
    const auto& reads = operations_[first].operands.read;
    for (const tensor* array : operations_[second].operands.read) {
      const auto shared = std::ranges::find_if(reads, [&](const tensor* other) { return overlap(*array, *other); });
      if (shared != reads.end())
        bytes = std::max(bytes, std::min(count_distinct_bytes(*array), count_distinct_bytes(**shared)));
    }
    return bytes;
  }

  std::vector<candidate> list_candidates() const {
    std::vector<candidate> candidates;
    for (std::size_t j = 0; j < operations_.size(); ++j)
      for (std::size_t i = j, partner_count = 0; dependences_[j].is_needed && i-- > 0;) {
        const bool is_source = dependences_[j].sources[i];
        if (!dependences_[i].is_needed || (!is_source && partner_count == max_partner_count)) continue;
        const std::int64_t bytes = count_saved_bytes(i, j);
        if (bytes == 0 && (j - i > max_unrelated_distance || reads_windows(*operations_[i].descriptor) ||
                           reads_windows(*operations_[j].descriptor)))
          continue;
        candidates.push_back({i, j, bytes});
        partner_count += is_source ? 0 : 1;
      }
    std::ranges::stable_sort(
        candidates, {}, [](const candidate& pair) { return std::pair(-pair.saved_bytes, pair.second - pair.first); });
    return candidates;
  }

  operation_group make_group(const operation_set& members) const {
    operation_group group;
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      if (!members[i]) continue;
      group.push_back({i, dependences_[i].sources, dependences_[i].visible});
      for (std::size_t k = 0; k < dependences_[i].readers.size(); ++k)
        if ((dependences_[i].readers[k] & ~members).any()) group.back().stored.set(k);
    }
    return group;
  }

  const char* find_obstacle(const operation_set& members) {
    const auto [entry, is_new] = obstacles_.try_emplace(members, nullptr);
    if (!is_new) return entry->second;
    try {
      operation_plan plan{operations_[0].descriptor->owner, device_};
      plan_group_(plan, operations_, make_group(members));
    } catch (const not_fusable& obstacle) {
      entry->second = obstacle.what();
    } catch (const error&) {
      entry->second = "one kernel would exceed the device's limits";
    }
    return entry->second;
  }

  // Returns null, or why the operations stay apart.
  const char* try_merge(const operation_set& members) {
    operation_set ancestors;
    for (std::size_t i = 0; i < operations_.size(); ++i)
      if (members[i]) ancestors |= ancestors_[i] & ~members;
    for (std::size_t i = 0; i < operations_.size(); ++i)
      if (ancestors[i] && (ancestors_[i] & members).any()) return "another kernel must run between them";
    if (const char* reason = find_obstacle(members)) return reason;

    for (std::size_t i = 0; i < operations_.size(); ++i) {
      if (members[i]) {
        groups_[i] = members;
        ancestors_[i] = ancestors;
      } else if ((ancestors_[i] & members).any()) {
        ancestors_[i] |= ancestors | members;
      }
    }
    return nullptr;
  }

  std::span<const deferred_operation> operations_;
  const device_info& device_;
  group_planner plan_group_;
  std::vector<operation_dependences> dependences_;
  std::vector<operation_set> groups_;     ///< the group of each operation
  std::vector<operation_set> ancestors_;  ///< all operations that must run before that group
  std::unordered_map<operation_set, const char*> obstacles_;
};

}  // namespace

graph_schedule make_schedule(std::span<const deferred_operation> operations, std::span<const output_set> referenced,
                             const device_info& device, group_planner plan_group) {
  return scheduler(operations, referenced, device, plan_group).schedule();
}

}  // namespace quartet::detail

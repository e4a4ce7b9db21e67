// What whole jobs share: each is timed under `fuse`, beside the same calls without it.
#pragma once

#include "workloads/data.hpp"

namespace bench {

/// `calls` returns the job's results, and `check` is that of `job`.
template <class Calls>
std::vector<job> make_timed_job(const q::context& ctx, Calls calls, std::function<double()> check, double input_bytes) {
  job result{{}, std::move(check), input_bytes};
  result.run = [=] {
    ctx.fuse(calls);
    ctx.finish();
  };
  const auto run_eagerly = [=] {
    calls();
    ctx.finish();
  };
  result.baselines = {{eager_calls, [=]() -> action { return run_eagerly; }}};
  return {result};
}

/// `select` makes one array of the results, which `expected` knows a sample of.
template <class Calls, class Select = std::identity>
std::vector<job> make_fused_job(const q::context& ctx, Calls calls, const expectation& expected, double input_bytes,
                                Select select = {}) {
  return make_timed_job(ctx, calls, make_checked_job([=] { return select(ctx.fuse(calls)); }, expected, 0).check,
                        input_bytes);
}

/// Adds `id` with `shape`, and `small/id` with `small_shape`, which suits a CPU.
inline void add_job(workloads& all, const std::string& id, const std::string& description, const q::dims& shape,
                    const q::dims& small_shape, std::vector<job> (*prepare)(const q::context&, const q::dims&)) {
  for (const auto& [prefix, size] : {std::pair("", shape), std::pair("small/", small_shape)})
    all.push_back({prefix + id, fmt::format("{} {}", description, format_shape(size)),
                   [prepare, size = size](const q::context& ctx) { return prepare(ctx, size); }, timing::wall});
}

}  // namespace bench

// The host's share of a warm call, beside that of bare OpenCL launches.
#include <boost/compute/kernel.hpp>
#include <boost/compute/program.hpp>

#include "workloads/data.hpp"

namespace bench {
namespace {

namespace compute = boost::compute;

// What the OpenCL calls of `launches` kernels cost by themselves.
baseline make_bare_launches(const q::context& ctx, int launches) {
  return {"bare launches", [=]() -> action {
            const compute::context shared = ctx.queue().get_context();
            auto program = compute::program::create_with_source(
                "kernel void idle(global int* a, global int* b, int c, int d, int e, int f) {}", shared);
            program.build();
            return [=, kernel = compute::kernel(program, "idle"), buffer = compute::buffer(shared, 4)]() mutable {
              for (int i = 0; i < launches; ++i) {
                kernel.set_args(buffer, buffer, i, i, i, i);
                ctx.queue().enqueue_1d_range_kernel(kernel, 0, 1, 1);
              }
            };
          }};
}

template <class Call>
workload make_host_time_workload(const std::string& name, i64 count, const Call& call, double expected) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto x = q::full(ctx, {count}, 4.F);
    job result = make_checked_job([=] { return call(x); }, {1, 1, 1e-6, [=](i64) { return expected; }}, 0);
    result.baselines = {make_bare_launches(ctx, static_cast<int>(ctx.profile(result.run).commands.size()))};
    return {result};
  };
  return {"call/" + name, "host time of a warm call on " + std::to_string(count) + " elements", prepare, timing::call};
}

using step = std::function<q::array<float>(const q::array<float>&)>;

// Each call takes the result of the one before, and keeps its values. The arrays are small, so that a CPU device leaves
// the host its core.
workload make_prepared_loop(const std::string& name, const std::function<step(const q::context&)>& make_step) {
  constexpr int call_count = 500;
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto run = [next = make_step(ctx), first = q::full(ctx, {8, 8}, 4.F)] {
      q::array<float> x = first;
      for (int i = 0; i < call_count; ++i) x = next(x);
      return x;
    };
    job result = make_checked_job(run, {64, 1, 1e-6, [](i64) { return 4.0; }}, 0);
    result.baselines = {make_bare_launches(ctx, call_count)};
    return {result};
  };
  return {"call/loop-" + name, "host time of 500 dependent calls of one kernel each", prepare, timing::call};
}

workload make_loop(const std::string& name, const step& next) {
  return make_prepared_loop(name, [=](const q::context&) { return next; });
}

// The same calls under `fuse` and without it. With `is_one_scope`, the whole loop is in one.
workload make_fused_loop(const std::string& name, bool is_one_scope, const step& next) {
  constexpr int step_count = 256;
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto run_steps = [=, first = q::full(ctx, {8, 32}, 4.F)](bool fuses_each) {
      q::array<float> x = first;
      for (int i = 0; i < step_count; ++i) x = fuses_each ? ctx.fuse([&] { return next(x); }) : next(x);
      return x;
    };
    const auto run = [=] { return is_one_scope ? ctx.fuse([&] { return run_steps(false); }) : run_steps(true); };
    job result = make_checked_job(run, {256, 1, 1e-6, [](i64) { return 4.0; }}, 0);
    result.baselines = {{eager_calls, [=]() -> action { return [=] { run_steps(false); }; }}};
    return {result};
  };
  return {"call/fuse-" + name, "host time of 256 steps of a few calls, under fuse", prepare, timing::call};
}

}  // namespace

void add_call_workloads(workloads& all) {
  const auto roots = [](const q::array<float>& x) { return q::sum(q::sqrt(x)); };
  all.push_back(make_host_time_workload(
      "map", 1000, [](const q::array<float>& x) { return q::evaluate(q::sqrt(x * x + 9) / x); }, 1.25));
  all.push_back(make_host_time_workload("sum", 1000, roots, 2000));
  all.push_back(make_host_time_workload("sum-split", 1 << 20, roots, 1 << 21));

  using array = q::array<float>;
  const q::formula<float> average("u", "(u(0, -1) + u(0, 1) + u(-1, 0) + u(1, 0)) / 4");
  all.push_back(make_loop("map", [](const array& x) { return q::evaluate(2 * x - 4); }));
  all.push_back(make_loop("sum", [](const array& x) { return q::sum(x), x; }));
  all.push_back(make_loop("argmin", [](const array& x) { return q::argmin(x, {.axis = 1}), x; }));
  all.push_back(make_loop("fft", [](const array& x) { return q::rfft(x), x; }));
  all.push_back(make_loop("minimum", [](const array& x) { return q::minimum_filter(x, 3); }));
  all.push_back(make_loop("gaussian", [](const array& x) { return q::gaussian_filter(x, 1); }));
  all.push_back(make_loop("stencil", [=](const array& x) { return q::stencil(x, 3, average); }));
  all.push_back(make_loop("map-after-stencil", [=, count = 0](const array& x) mutable {
    return count++ % 500 < 250 ? q::stencil(x, 3, average) : q::evaluate(2 * x - 4);
  }));
  const auto two_maps = [](const array& x) { return q::evaluate(q::evaluate(2 * x) - 4); };
  all.push_back(make_fused_loop("maps", false, two_maps));
  all.push_back(make_fused_loop("maps-in-one", true, two_maps));
  all.push_back(make_fused_loop(
      "row", false, [](const array& x) { return q::evaluate(2 * x - q::max(x, {.axes = {1}, .keep_dims = true})); }));
  all.push_back(make_fused_loop("stencil", false,
                                [=](const array& x) { return q::evaluate(2 * q::stencil(x, 3, average) - x); }));
  all.push_back(make_prepared_loop("row-look-up", [](const q::context& ctx) -> step {
    return [table = q::full(ctx, {5}, 4.F), rows = q::empty<float>(ctx, {120'000, 8, 8}),
            look_up = q::formula<float>("v, t", "t((int)v)"), row = i64{0}](const array& x) mutable {
      row = (row + 1) % 120'000;
      rows.slice(0, row, row + 1).assign(q::map(look_up, x, q::whole(table)));
      return x;
    };
  }));
}

}  // namespace bench

// Whole jobs of time steps.
#include <map>

#include "jobs/job.hpp"

namespace bench {
namespace {

using field = q::array<float>;

// Computes a field on the host from the cells that it depends on. Their count grows with the cube of the steps, so each
// job is checked after a few.
class host_simulation {
 public:
  /// The value of a field at the step before, `offset` cells along `axis`.
  using reader = std::function<double(int field_index, std::size_t axis, i64 offset)>;

  q::dims shape;
  bool wraps;
  std::function<double(int field_index, i64 cell)> get_start;
  std::function<double(int field_index, i64 cell, const reader& read)> compute_step;

  expectation expect(int step_count) const {
    return {count_elements(shape), 400'000, 1e-5, [&](i64 cell) {
              value_map known;
              return compute(0, cell, step_count, known);
            }};
  }

 private:
  using value_map = std::map<std::tuple<int, i64, int>, double>;

  double compute(int field_index, i64 cell, int step, value_map& known) const {
    if (step == 0) return get_start(field_index, cell);
    if (const auto found = known.find({field_index, cell, step}); found != known.end()) return found->second;
    const auto read = [&](int other, std::size_t axis, i64 offset) {
      const i64 stride = std::accumulate(shape.begin() + axis + 1, shape.end(), i64{1}, std::multiplies{});
      const i64 index = cell / stride % shape[axis], next = (index + offset + shape[axis]) % shape[axis];
      return wraps || next == index + offset ? compute(other, cell + (next - index) * stride, step - 1, known) : 0;
    };
    return known[{field_index, cell, step}] = compute_step(field_index, cell, read);
  }
};

double sum_ring(const host_simulation::reader& read, int field_index, std::size_t rank, i64 radius) {
  double sum = 0;
  for (std::size_t axis = 0; axis < rank; ++axis)
    sum += read(field_index, axis, -radius) + read(field_index, axis, radius);
  return sum;
}

// `simulate` takes the count of steps.
template <class Simulate>
std::vector<job> make_simulation(const q::context& ctx, Simulate simulate, int step_count, const host_simulation& host,
                                 int checked_step_count, double input_bytes) {
  const auto run_briefly = [=] { return ctx.fuse([&] { return simulate(checked_step_count); }); };
  return make_timed_job(
      ctx, [=] { return simulate(step_count); },
      make_checked_job(run_briefly, host.expect(checked_step_count), 0).check, input_bytes);
}

std::vector<job> prepare_heat(const q::context& ctx, const q::dims& shape) {
  const field start = make_uniform(ctx, shape, 1);
  const q::formula<float> rule("u, rate", R"(
    const float around = u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1);
    return u(0, 0, 0) + rate * (around - 6 * u(0, 0, 0));)");
  const auto simulate = [=](int step_count) {
    return q::stencil(std::tuple{start, 0.1}, 3, rule, {.boundary = q::boundary::constant, .steps = step_count});
  };
  const host_simulation host{
      shape, false, [](int, i64 cell) { return get_uniform(cell, 1); },
      [](int, i64, const auto& read) { return 0.4 * read(0, 0, 0) + 0.1 * sum_ring(read, 0, 3, 1); }};
  return make_simulation(ctx, simulate, 100, host, 8, get_bytes(start));
}

// The field of the step before is only renamed, where `.steps` would copy it.
std::vector<job> prepare_wave(const q::context& ctx, const q::dims& shape) {
  const field start = make_uniform(ctx, shape, 1), speeds = q::evaluate(0.05 + 0.05 * make_uniform(ctx, shape, 2));
  const q::formula<float> rule("u, old, c", R"(
    #define RING(r) (u(-r, 0, 0) + u(r, 0, 0) + u(0, -r, 0) + u(0, r, 0) + u(0, 0, -r) + u(0, 0, r))
    const float lap = -205.f / 24 * u(0, 0, 0) + 1.6f * RING(1) - 0.2f * RING(2) + 8.f / 315 * RING(3) - 1.f / 560 * RING(4);
    return 2 * u(0, 0, 0) - old(0, 0, 0) + c(0, 0, 0) * lap;)");
  const auto simulate = [=](int step_count) {
    field u = start, old = start;
    for (int step = 0; step < step_count; ++step)
      old = std::exchange(u, q::stencil(std::tuple{u, old, speeds}, 9, rule, {.boundary = q::boundary::constant}));
    return u;
  };
  const auto compute_step = [](int field_index, i64 cell, const auto& read) {
    if (field_index == 1) return read(0, 0, 0);
    double laplacian = -205.0 / 24 * read(0, 0, 0);
    for (i64 radius = 0; const double weight : {1.6, -0.2, 8.0 / 315, -1.0 / 560})
      laplacian += weight * sum_ring(read, 0, 3, ++radius);
    return 2 * read(0, 0, 0) - read(1, 0, 0) + (0.05 + 0.05 * get_uniform(cell, 2)) * laplacian;
  };
  return make_simulation(ctx, simulate, 100,
                         {shape, false, [](int, i64 cell) { return get_uniform(cell, 1); }, compute_step}, 3,
                         get_bytes(start, speeds));
}

std::vector<job> prepare_gray_scott(const q::context& ctx, const q::dims& shape) {
  const field v = q::evaluate(0.25 * make_uniform(ctx, shape, 1)), u = q::evaluate(1 - 2 * v);
  const q::formula<float> du("u, v", R"(const float a = u(0, 0), b = v(0, 0);
    return a + 0.16f * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * a) - a * b * b + 0.035f * (1 - a);)");
  const q::formula<float> dv("u, v", R"(const float a = u(0, 0), b = v(0, 0);
    return b + 0.08f * (v(-1, 0) + v(1, 0) + v(0, -1) + v(0, 1) - 4 * b) + a * b * b - 0.095f * b;)");
  const auto simulate = [=](int step_count) {
    return std::get<0>(
        q::stencil(std::tuple{u, v}, 3, std::tuple{du, dv}, {.boundary = q::boundary::wrap, .steps = step_count}));
  };
  const auto get_start = [](int field_index, i64 cell) {
    return field_index == 0 ? 1 - get_uniform(cell, 1) / 2 : get_uniform(cell, 1) / 4;
  };
  const auto compute_step = [](int field_index, i64, const auto& read) {
    const double a = read(0, 0, 0), b = read(1, 0, 0), ring = sum_ring(read, field_index, 2, 1);
    return field_index == 0 ? a + 0.16 * (ring - 4 * a) - a * b * b + 0.035 * (1 - a)
                            : b + 0.08 * (ring - 4 * b) + a * b * b - 0.095 * b;
  };
  return make_simulation(ctx, simulate, 1000, {shape, true, get_start, compute_step}, 18, get_bytes(u, v));
}

}  // namespace

void add_simulation_job_workloads(workloads& all) {
  add_job(all, "job/heat", "100 seven-point steps on", {512, 512, 512}, {160, 160, 160}, prepare_heat);
  add_job(all, "job/wave", "100 steps at eighth order on", {384, 384, 384}, {112, 112, 112}, prepare_wave);
  add_job(all, "job/gray", "1000 Gray-Scott steps on", {512, 512}, {400, 400}, prepare_gray_scott);
}

}  // namespace bench

// The entry points of Fourier transforms, and the cache of their resources.
#include "fft/resources.hpp"
#include "graph/deferred_graph.hpp"
#include "map/plan.hpp"
#include "runtime/memory/memory_budget.hpp"
#include "runtime/runtime.hpp"

namespace quartet::detail {
namespace {

// At most this many plans are cached, and fewer where they keep buffers.
constexpr std::int64_t max_cached_plan_count = 32;

const char* get_name(fft_kind kind) {
  return std::array{"fft", "ifft", "rfft", "irfft"}[static_cast<std::size_t>(kind)];
}

std::shared_ptr<const fft_resources> get_cached_resources(const runtime_ptr& owner, const fft_problem& problem,
                                                          fft_engine engine) {
  std::vector<std::int64_t> key{static_cast<std::int64_t>(problem.kind),
                                static_cast<std::int64_t>(problem.precision),
                                static_cast<std::int64_t>(engine),
                                std::bit_cast<std::int64_t>(problem.scale),
                                std::ssize(problem.axes),
                                static_cast<std::int64_t>(owner->tuning_changes)};
  key.insert(key.end(), problem.axes.begin(), problem.axes.end());
  key.insert(key.end(), problem.shape.begin(), problem.shape.end());
  if (const auto found = owner->plans.find(key)) return std::static_pointer_cast<const fft_resources>(found);

  const auto start = std::chrono::steady_clock::now();
  std::shared_ptr<const fft_resources> made;
  {
    const recorder::pause trial_runs;
    const eager_scope eager(*owner);  // or a first call would flush, and so fuse differently from later ones
    made = std::make_shared<fft_resources>(owner, problem, engine);
  }
  recorder::record_compilation(*owner, "plan", start, false);
  owner->plans.insert(key, made, std::max(made->get_kept_bytes(), owner->plans.get_capacity() / max_cached_plan_count));
  return made;
}

void plan_fft(operation_plan& plan, const planned_fft& descriptor) {
  tensor output = descriptor.results.computed;
  bool is_read = false;
  for_each_operand(descriptor.values, [&](const node& operand) { is_read |= overlap(operand.array, output); });
  if (is_read) output = plan.add_temporary(output.type, output.shape);
  descriptor.resources->add_commands(plan, descriptor.values, output);
  plan_conversions(plan, descriptor.results, output);
}

tensor run_fft(const runtime_ptr& owner, const std::shared_ptr<const fft_resources>& resources, const node_ptr& input,
               dtype result_type, const output& out) {
  const planned_fft descriptor{validate_fft(owner, resources->get_problem(), input, result_type, out), resources};
  if (const auto budget = memory_budget::find_current(owner->memory))
    budget->add_plan(resources, resources->get_kept_bytes());
  run_operation(descriptor, plan_fft, &resources->get_device());
  return descriptor.results.returned;
}

}  // namespace

fourier_plan::fourier_plan(const runtime_ptr& owner, fft_kind kind, dtype precision, const dims& input_shape,
                           std::int64_t length, const fft_options& options)
    : owner_(owner), kind_(kind), input_shape_(input_shape) {
  const operation scope(get_name(kind));
  if (options.out.array) fail("a plan takes its output when it is called, not as an option");
  check_type(*owner, precision);
  const fft_problem problem = validate_fft_problem(kind, precision, input_shape, length, options, owner->limits);
  output_shape_ = problem.get_output_shape();
  resources_ = get_cached_resources(owner, problem, options.engine);
}

const fft_resources& fourier_plan::get_resources() const {
  if (!resources_) fail("the plan was moved from");
  return *resources_;
}

fft_engine fourier_plan::engine() const { return get_resources().get_engine(); }

tensor fourier_plan::operator()(const node_ptr& input, const output& out) const {
  const operation scope(get_name(kind_));
  const dtype type = get_resources().get_problem().get_output_type();
  if (get_node(input).shape != input_shape_)
    fail("the plan is for the shape {}, and the input has {}", input_shape_, input->shape);
  return run_fft(owner_, resources_, input, type, out);
}

tensor fourier(fft_kind kind, const node_ptr& input, std::int64_t length, const fft_options& options) {
  const operation scope(get_name(kind));
  const runtime_ptr& owner = get_node(input).owner;
  const dtype type = fft_problem{kind, get_real_type(input->type), {}, {}}.get_output_type();
  const dtype precision = get_real_type(get_working_type(type, options.out.get_type()));
  check_type(*owner, precision);
  const fft_problem problem = validate_fft_problem(kind, precision, input->shape, length, options, owner->limits);
  return run_fft(owner, get_cached_resources(owner, problem, options.engine), input, type, options.out);
}

}  // namespace quartet::detail

#include "fft/resources.hpp"

#include <quartet/detail/copy.hpp>
#include "fft/on_chip.hpp"
#include "map/plan.hpp"
#include "runtime/runtime.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

boost::compute::event enqueue_library(runtime& owner, library_plan& library, fft_engine engine, const tensor& input,
                                      const tensor& output) {
  cl_mem from = get_buffer(input).get();
  cl_mem to = get_buffer(output).get();
  const std::scoped_lock lock(library.mutex);
  return owner.queue.submit_span(engine == fft_engine::vkfft ? "VkFFT" : "clFFT",
                                 [&](boost::compute::command_queue& queue) { library.enqueue(queue, from, to); });
}

// Transforms ones, whose first result is known. Some drivers report a kernel that failed to build, or doesn't fit, only
// when it is enqueued, and clFFT ignores some failures of its own calls.
bool passes_trial_run(const runtime_ptr& owner, library_plan& library, const fft_problem& problem, fft_engine engine) {
  try {
    tensor result = allocate(owner, problem.get_output_type(), problem.get_output_shape());
    enqueue_library(*owner, library, engine,
                    full(owner, problem.get_input_shape(), make_scalar(problem.get_input_type(), 1)), result);
    record_queued_write(*result.data);
    result.shape = result.strides = {};
    const auto actual = visit_type(result.type, [&]<class T>(T first) {
      download_item(result, &first);
      return static_cast<double>(std::real(first));
    });
    const double expected =
        get_library_traits(problem, engine).applied_scale * static_cast<double>(count_elements(problem.get_lengths()));
    return std::abs(actual / expected - 1) < 1e-3;
  } catch (const out_of_memory&) {
    throw;
  } catch (const device_error&) {
    return false;
  }
}

template <class Key, class Value>
std::optional<Value> find_locked(std::mutex& mutex, const std::vector<std::pair<Key, Value>>& entries, const Key& key) {
  const std::scoped_lock lock(mutex);
  const auto found = std::ranges::find(entries, key, &std::pair<Key, Value>::first);
  return found == entries.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

fft_resources::fft_resources(const runtime_ptr& owner, const fft_problem& problem, fft_engine engine)
    : problem_(problem), engine_(engine), device_(get_device_info(*owner)) {
  const node_ptr input = make_array_node(declare_array(nullptr, problem.get_input_type(), problem.get_input_shape()));
  resolved_engine_ =
      plan_passes(owner, device_, input, declare_array(owner, problem.get_output_type(), problem.get_output_shape()))
          .engine;
}

std::shared_ptr<library_plan> fft_resources::get_library_plan(const runtime_ptr& owner, const fft_pass& pass) const {
  const std::pair key(pass.engine, *pass.transform);
  if (const auto known = find_locked(mutex_, library_plans_, key)) return *known;

  auto library = (pass.engine == fft_engine::vkfft ? make_vkfft_plan : make_clfft_plan)(*owner, *pass.transform);
  if (library && !passes_trial_run(owner, *library, *pass.transform, pass.engine)) library = nullptr;
  const std::scoped_lock lock(mutex_);
  library_plans_.emplace_back(key, library);
  if (library)
    kept_bytes_ += library->get_kept_bytes();
  else
    refusals_.push_back(key);
  return library;
}

boost::compute::buffer fft_resources::get_table(const runtime_ptr& owner, const fft_table& table,
                                                fft_engine engine) const {
  if (const auto known = find_locked(mutex_, tables_, table)) return *known;

  tensor values = upload(owner, get_complex_type(table.precision), {table.compute_values().data()}, table.shape);
  if (table.kind == table_kind::chirp_spectrum) {
    const fft_resources transform(owner, {fft_kind::forward, table.precision, table.shape, {1}}, engine);
    const node_ptr signal = make_array_node(std::exchange(values, declare_array(owner, values.type, values.shape)));
    built_plan(owner, device_, [&](operation_plan& plan) { transform.add_commands(plan, signal, values); }).enqueue();
  }
  const boost::compute::buffer buffer = expose_buffer(values);
  kept_bytes_ += values.data->bytes;
  const std::scoped_lock lock(mutex_);
  return tables_.emplace_back(table, buffer).second;
}

fft_pass_list fft_resources::plan_passes(const runtime_ptr& owner, const device_info& device, const node_ptr& input,
                                         const tensor& output) const {
  const auto is_available = [&](const fft_pass& pass) {
    return !pass.transform || pass.engine == fft_engine::on_chip || get_library_plan(owner, pass) != nullptr;
  };
  for (;;) {
    std::unique_lock lock(mutex_);
    const refusal_list refusals = refusals_;
    lock.unlock();
    fft_pass_list list = plan_fft_passes(owner, device, refusals, problem_, engine_, input, output);
    if (!std::ranges::all_of(list.passes, is_available)) continue;
    for (const auto& [table, array] : list.tables)
      array.data->lease.emplace(get_table(owner, table, list.engine), array.data->bytes);
    return list;
  }
}

void fft_resources::add_commands(operation_plan& plan, const node_ptr& input, const tensor& output) const {
  const fft_pass_list list = plan_passes(plan.owner, plan.device, input, output);
  for (const fft_pass& pass : list.passes) add_pass(plan, pass);
}

void fft_resources::add_pass(operation_plan& plan, const fft_pass& pass) const {
  if (!pass.transform)
    plan_assign(plan, pass.output.array, pass.input);
  else if (pass.engine == fft_engine::on_chip)
    plan_on_chip(plan, pass);
  else
    plan.commands.emplace_back(
        [library = get_library_plan(plan.owner, pass), engine = pass.engine, from = pass.input->array,
         to = pass.output.array](runtime& owner) { return enqueue_library(owner, *library, engine, from, to); });
}

}  // namespace quartet::detail

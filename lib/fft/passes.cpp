#include "fft/passes.hpp"

#include <numeric>
#include <quartet/detail/shapes.hpp>

#include "fft/on_chip.hpp"
#include "fft/pass_planner.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

// Up to this length, the plain sum of the definition is faster than anything built of several launches.
constexpr std::int64_t max_direct_length = 16;

bool is_dense(const tensor& array, const dims& order) {
  return array.offset == 0 && array.data->is_aligned && is_row_major(transpose(array, order));
}

tensor to_batched(const tensor& dense, const fft_problem& problem) {
  dims shape = {problem.get_batch_size()};
  for (const std::int64_t axis : problem.axes) shape.push_back(dense.shape[axis]);
  return {dense.data, dense.type, shape, get_row_major_strides(shape)};
}

// The libraries give a real line the work of a complex one. Halving that saves more than a pass costs, on large inputs.
bool is_faster_at_half_length(const fft_problem& problem) {
  if (!problem.is_real() || problem.axes.size() > 1 || count_elements(problem.shape) < 1 << 22) return false;
  const std::int64_t length = problem.get_lengths()[0];
  return length % 2 == 0 && length >= (has_small_factors(length) ? 512 : 128) && length <= 1 << 21;
}

}  // namespace

node_ptr scale_values(const node_ptr& values, double scale, const std::optional<tensor>& factors) {
  const node_ptr scaled =
      scale == 1 ? values
                 : make_operator_node("scale", values->type,
                                      {values, make_scalar_node(make_scalar(get_real_type(values->type), scale))});
  return factors ? make_operator_node("multiply", values->type, {scaled, make_array_node(*factors)}) : scaled;
}

tensor pass_planner::add_temporary(dtype type, const dims& shape, const dims& order) const {
  return declare_array(owner_, type, shape, order);
}

tensor pass_planner::add_table(const fft_table& table) {
  return result.tables.emplace_back(table, add_temporary(get_complex_type(table.precision), table.shape)).second;
}

node_ptr pad_input(const fft_problem& problem, const node_ptr& input) {
  dims widths = problem.get_input_shape();
  for (std::size_t axis = 0; axis < widths.size(); ++axis) widths[axis] -= input->shape[axis];
  return pad(input, {0}, widths, {});
}

void pass_planner::add_dense(const fft_problem& problem, const library_traits& traits, const node_ptr& input,
                             const fft_output& output, const dense_planner& add_passes) {
  const dims order = problem.get_batch_first_order();
  tensor source = input->array;
  if (input->kind != node_kind::array || traits.overwrites_input || !is_dense(source, order) ||
      source.data == output.array.data) {
    source = add_temporary(input->type, input->shape, order);
    add_store(source, input);
  }

  const bool is_direct = output.array.shape == problem.get_output_shape() && is_dense(output.array, order);
  tensor values = is_direct ? output.array : add_temporary(output.array.type, problem.get_output_shape(), order);
  add_passes(to_batched(source, problem), to_batched(values, problem));
  const double scale = problem.scale / traits.applied_scale;
  if (is_direct && scale == 1 && !output.factors) return;

  values.shape = output.array.shape;
  std::optional<tensor> factors = output.factors;
  if (factors) factors->shape.back() = values.shape.back();
  add_store(output.array, scale_values(make_array_node(values), scale, factors));
}

// The rule behind `automatic`. The figures are in docs/performance.md.
fft_engine pass_planner::choose_engine(const fft_problem& problem) const {
  const auto chosen = static_cast<fft_engine>(device_.tuned.fft_engine);
  if (chosen != fft_engine::automatic && has_engine(chosen)) return chosen;
  // On a GPU VkFFT is faster once an axis takes quartet more than one pass, or two along complex rows.
  const dims strides = get_row_major_strides(problem.shape);
  const bool takes_few_passes = std::ranges::all_of(problem.axes, [&](std::int64_t axis) {
    const std::int64_t length = problem.shape[axis];
    const std::int64_t longest = strides[axis] > 1 ? 1 << 11 : problem.is_real() ? 1 << 14 : 1 << 20;
    return is_pow2(length) && length * get_size(problem.precision) / 4 <= longest;
  });
  // clFFT takes seven times as long as VkFFT or more for other lengths.
  const bool is_on_chip = takes_few_passes || device_.tuned.fft_vector_bytes > 0 || !has_engine(fft_engine::vkfft);
  return is_on_chip ? fft_engine::on_chip : fft_engine::vkfft;
}

bool pass_planner::supports(const fft_problem& problem, fft_engine engine) const {
  if (engine == fft_engine::on_chip) return fits_on_chip(device_, problem);
  return problem.axes.size() <= 3 && std::ranges::count(refusals_, std::pair(engine, problem)) == 0 &&
         (engine == fft_engine::vkfft || is_safe_on_clfft(problem, device_.limits));
}

void pass_planner::add_single_pass(const fft_problem& problem, fft_engine engine, const node_ptr& input,
                                   const fft_output& output) {
  if (engine == fft_engine::on_chip) {
    const std::int64_t length = std::lcm(problem.get_lengths()[0], problem.get_lengths().back());
    result.passes.push_back(
        {input, output, problem, engine, add_table({table_kind::roots, problem.precision, {length}, length})});
    return;
  }
  add_dense(problem, get_library_traits(problem, engine), input, output, [&](const tensor& from, const tensor& to) {
    result.passes.push_back({make_array_node(from), {to}, problem, engine});
  });
}

// The last two axes take one pass if the engine can, and each other axis takes its own.
void pass_planner::add_axes(const fft_problem& problem, fft_engine engine, node_ptr input, const tensor& output) {
  const std::size_t count = problem.axes.size();
  fft_problem last = problem;
  last.axes = {problem.axes[count - 2], problem.axes.back()};
  const bool takes_image = count > 2 && last.get_lengths().back() > 1 && supports(last, engine);
  if (!takes_image) last.axes = {problem.axes.back()};

  std::vector<fft_problem> parts{last};
  for (std::size_t i = 0; i < count - last.axes.size(); ++i)
    parts.push_back({problem.get_complex_kind(), problem.precision, problem.get_spectrum_shape(), {problem.axes[i]}});
  // An inverse's first pass is then of the axes of a forward transform's last, so that `fuse` can join them.
  if (problem.is_inverse()) std::ranges::reverse(parts);

  // A CPU's kernel reads its lines whole before it writes them, and its cache then holds one array fewer.
  const bool is_in_place = engine == fft_engine::on_chip && device_.tuned.fft_vector_bytes > 0 &&
                           std::all_of(parts.begin() + 1, parts.end(), [&](const fft_problem& part) {
                             return !part.is_real() && supports(part, engine);
                           });
  for (const fft_problem& part : parts) {
    const tensor values = is_in_place || &part == &parts.back()
                              ? output
                              : add_temporary(get_complex_type(problem.precision), problem.get_spectrum_shape());
    add_transform(part, engine, input, {values});
    input = make_array_node(values);
  }
}

void pass_planner::add_transform(const fft_problem& given, fft_engine engine, const node_ptr& input,
                                 const fft_output& output) {
  const auto add_as_dense = [&](const fft_problem& problem, auto add_passes) {
    add_dense(problem, {problem.scale}, input, output,
              [&](const tensor& from, const tensor& to) { (this->*add_passes)(problem, engine, from, to); });
  };
  if (engine == fft_engine::automatic) {
    const fft_engine fastest = choose_engine(given);
    if (device_.tuned.fft_engine == 0 && fastest != fft_engine::on_chip && is_faster_at_half_length(given))
      return add_as_dense(given, &pass_planner::add_real_as_half);
    engine = fastest;
  }
  if (result.engine == fft_engine::automatic) result.engine = engine;
  if (count_elements(given.shape) == 0) return;
  if (count_elements(given.get_lengths()) == 1)
    return add_store(output.array, scale_values(make_cast_node(input, output.array.type), given.scale));

  fft_problem problem = given;
  if (!problem.is_real() || problem.get_lengths().back() > 1) {
    problem.axes = {};
    for (const std::int64_t axis : given.axes)
      if (given.shape[axis] > 1) problem.axes.push_back(axis);
    // Only a real transform's last axis must stay last. Memory order saves a transposition.
    std::stable_sort(problem.axes.begin(), problem.axes.end() - (problem.is_real() ? 1 : 0));
    if (supports(problem, engine)) return add_single_pass(problem, engine, input, output);
  }

  const std::int64_t length = problem.get_lengths()[0];
  if (problem.axes.size() > 1) return add_axes(problem, engine, input, output.array);
  if (engine == fft_engine::on_chip && !problem.is_real() && !has_small_factors(length) &&
      fits_on_chip(device_, pad_for_chirp_z(problem), true))
    return add_joined_chirp_z(problem, input, output.array);
  if (problem.is_real() && length % 2 == 0 && length > 4 * max_direct_length)
    return add_as_dense(problem, &pass_planner::add_real_as_half);
  if (problem.is_real()) return add_real_as_complex(problem, engine, input, output.array);
  if (length <= max_direct_length) return add_as_dense(problem, &pass_planner::add_direct);
  add_as_dense(problem, has_small_factors(length) ? &pass_planner::add_four_step : &pass_planner::add_chirp_z);
}

fft_pass_list plan_fft_passes(const runtime_ptr& owner, const device_info& device, const refusal_list& refusals,
                              const fft_problem& problem, fft_engine engine, const node_ptr& input,
                              const tensor& output) {
  pass_planner planner(owner, device, refusals);
  planner.add_transform(problem, engine, input, {output});
  return std::move(planner.result);
}

}  // namespace quartet::detail

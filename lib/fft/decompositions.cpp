// The ways to compose a transform of one axis from others.
#include <quartet/detail/operators.hpp>

#include "fft/on_chip.hpp"
#include "fft/pass_planner.hpp"
#include "runtime/errors.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/shapes.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

// The largest divisor of `n` up to its root.
std::int64_t find_balanced_factor(std::int64_t n) {
  std::int64_t best = 1;
  for (std::int64_t factor = 2; factor * factor <= n; ++factor)
    if (n % factor == 0) best = factor;
  return best;
}

node_ptr untangle(const node_ptr& own, const node_ptr& mirror, const tensor& roots, double scale) {
  const auto apply = [&](const char* name, std::vector<node_ptr> inputs) {
    return make_operator_node(name, roots.type, std::move(inputs));
  };
  const node_ptr other = apply("conj", {mirror});
  const node_ptr odd = apply("multiply", {make_array_node(roots), apply("subtract", {own, other})});
  return scale_values(apply("add", {apply("add", {own, other}), odd}), scale);
}

}  // namespace

// The inverse doubles the frequencies that stand for their mirror images too, and keeps the real part: that is NumPy's
// answer even where the spectrum is not Hermitian.
void pass_planner::add_real_as_complex(const fft_problem& problem, fft_engine engine, const node_ptr& input,
                                       const tensor& output) {
  fft_problem full = problem;
  full.kind = problem.get_complex_kind();
  const dtype type = get_complex_type(problem.precision);
  const std::int64_t axis = problem.axes.back();
  const std::int64_t length = problem.shape[axis];
  if (!problem.is_inverse() && engine == fft_engine::on_chip && supports(full, engine))
    return add_transform(full, engine, make_cast_node(input, type), {output});
  const tensor values = add_temporary(type, problem.shape);
  if (!problem.is_inverse()) {
    add_transform(full, engine, make_cast_node(input, type), {values});
    return add_store(output, make_array_node(slice(values, axis, 0, length / 2 + 1, 1)));
  }

  const node_ptr index = make_index_node(owner_, dtype::i64, input->shape, axis);
  const auto compare = [&](const char* name, std::int64_t value) {
    return make_operator_node(name, dtype::boolean, {index, make_scalar_node(scalar(value))});
  };
  const node_ptr is_paired =
      apply_bitwise("bit_and", dtype::boolean, compare("greater", 0), compare("less", (length + 1) / 2));
  add_transform(full, engine, pad_input(full, select_where(type, is_paired, scale_values(input, 2), input)), {values});
  add_store(output, make_cast_node(make_array_node(values), output.type));
}

// A real transform of even length through a complex one of half that, as in fourier.cl.
void pass_planner::add_real_as_half(const fft_problem& problem, fft_engine engine, const tensor& input,
                                    const tensor& output) {
  const bool is_inverse = problem.is_inverse();
  const std::int64_t half = problem.get_lengths()[0] / 2;
  const dtype type = get_complex_type(problem.precision);
  const fft_problem inner{problem.get_complex_kind(), problem.precision, {problem.get_batch_size(), half}, {1}};
  const tensor roots = add_table({table_kind::untangling, problem.precision, {1, half + 1}, 2 * half, is_inverse});
  const tensor pairs{(is_inverse ? output : input).data, type, inner.shape, get_row_major_strides(inner.shape)};
  const tensor packed = add_temporary(type, inner.shape);
  if (!is_inverse) add_transform(inner, engine, make_array_node(pairs), {packed});

  // The scale is applied here, since a library would take another pass for it.
  const double scale = problem.scale / (is_inverse ? 1 : 2);
  const tensor& from = is_inverse ? input : packed;
  const tensor& to = is_inverse ? packed : output;
  const auto get_middle = [&](const tensor& array) { return slice(array, 1, 1, half, 1); };
  add_store(get_middle(to), untangle(make_array_node(get_middle(from)),
                                     make_array_node(slice(from, 1, half - 1, 0, -1)), get_middle(roots), scale));

  const auto get_column = [&](std::int64_t k) { return make_array_node(slice(from, 1, k, k + 1, 1)); };
  if (!is_inverse)
    return add_store(slice(to, 1, 0, {}, half),
                     untangle(get_column(0), get_column(0), slice(roots, 1, 0, {}, half), scale));
  // NumPy ignores the imaginary parts of the first and the last frequency.
  const auto get_real = [&](std::int64_t k) {
    return make_cast_node(make_cast_node(get_column(k), problem.precision), type);
  };
  add_store(slice(to, 1, 0, 1, 1), untangle(get_real(0), get_real(half), slice(roots, 1, 0, 1, 1), scale));
  add_transform(inner, engine, make_array_node(packed), {pairs});
}

// The definition itself, as a lazy sum over a matrix. It needs no engine, so every recursion ends here at the latest.
void pass_planner::add_direct(const fft_problem& problem, fft_engine /*engine*/, const tensor& input,
                              const tensor& output) {
  const std::int64_t length = input.shape[1];
  const tensor matrix = add_table(
      {table_kind::twiddles, problem.precision, {length, length}, length, problem.is_inverse(), problem.scale});
  add_store(output, make_lazy_sum_node(
                        scale_values(make_array_node(reshape(input, {input.shape[0], 1, length})), 1, matrix), 2));
}

// Cooley and Tukey's split of a length into rows and columns, for one that is too long for the engine.
void pass_planner::add_four_step(const fft_problem& problem, fft_engine engine, const tensor& input,
                                 const tensor& output) {
  const std::int64_t length = input.shape[1];
  const std::int64_t row_count = find_balanced_factor(length);
  const dims shape = {input.shape[0], row_count, length / row_count};
  const tensor twiddles = add_table(
      {table_kind::twiddles, problem.precision, remove_entry(shape, 0), length, problem.is_inverse(), problem.scale});
  const tensor middle = add_temporary(output.type, shape);
  add_transform({problem.kind, problem.precision, shape, {1}}, engine, make_array_node(reshape(input, shape)),
                {middle});
  add_transform({problem.kind, problem.precision, shape, {2}}, engine,
                scale_values(make_array_node(middle), 1, twiddles),
                {transpose(reshape(output, {shape[0], shape[2], shape[1]}), {0, 2, 1})});
}

// Bluestein's chirp-z transform: any length as a circular convolution, at a length that has only small factors.
fft_problem pass_planner::pad_for_chirp_z(const fft_problem& problem) const {
  fft_problem padded{fft_kind::forward, problem.precision, problem.shape, problem.axes};
  std::int64_t& length = padded.shape[problem.axes[0]];
  const std::int64_t power = ceil_pow2(2 * length - 1);
  length = round_up(2 * length - 1, power / 16);
  // A GPU's transform of several passes is fastest at a power of two.
  if (device_.tuned.fft_vector_bytes == 0 && !fits_on_chip(device_, padded, true)) length = power;
  return padded;
}

std::pair<tensor, tensor> pass_planner::add_chirp_tables(const fft_problem& problem, const fft_problem& padded) {
  const std::int64_t length = problem.get_lengths()[0], padded_length = padded.get_lengths()[0];
  dims shape = dims::filled(padded.shape.size(), 1);
  shape[padded.axes[0]] = padded_length;
  fft_table table{table_kind::chirp, problem.precision, {1, padded_length}, length, problem.is_inverse()};
  const tensor chirp = reshape(add_table(table), shape);
  table.kind = table_kind::chirp_spectrum;
  table.scale = problem.scale / static_cast<double>(padded_length);
  return {chirp, reshape(add_table(table), shape)};
}

void pass_planner::add_joined_chirp_z(const fft_problem& problem, const node_ptr& input, const tensor& output) {
  const fft_problem padded = pad_for_chirp_z(problem);
  const auto [chirp, response] = add_chirp_tables(problem, padded);
  add_single_pass(padded, fft_engine::on_chip, scale_values(pad_input(padded, input), 1, chirp), {output, chirp});
  result.passes.back().response = response;
}

void pass_planner::add_chirp_z(const fft_problem& problem, fft_engine engine, const tensor& input,
                               const tensor& output) {
  const fft_problem padded = pad_for_chirp_z({problem.kind, problem.precision, input.shape, {1}});
  const dims& shape = padded.shape;

  // Two temporaries, and before them two tables and their transform's own.
  const std::int64_t line_bytes = shape[1] * get_size(output.type);
  if (shape[0] * line_bytes > device_.limits.buffer_bytes ||
      (2 * shape[0] + 3) * line_bytes > device_.limits.memory_bytes)
    fail<out_of_memory>(
        "the length {} has a prime factor above 13, and so needs temporaries of shape {}, which the device cannot hold",
        input.shape[1], shape);

  const auto [chirp, response] = add_chirp_tables(problem, padded);
  const tensor spectrum = add_temporary(output.type, shape);
  add_transform(padded, engine, scale_values(pad_input(padded, make_array_node(input)), 1, chirp),
                {spectrum, response});
  add_transform({fft_kind::inverse, problem.precision, shape, {1}}, engine, make_array_node(spectrum), {output, chirp});
}

}  // namespace quartet::detail

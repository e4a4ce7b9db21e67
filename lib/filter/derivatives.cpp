// Sobel and Laplace filters, as a few others under `fuse`.
#include <quartet/detail/copy.hpp>

#include "filter/pass.hpp"
#include "map/enqueue.hpp"
#include "quartet/derivatives.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {
namespace {

// A correlation filters at most this many axes.
constexpr std::size_t max_axis_count = 3;

// Correlates with weights of the extent 3 along `axes`. `get_weight` takes an offset for each of them.
node_ptr correlate_neighbours(const node_ptr& input, const dims& axes, const filter_options& options,
                              const std::function<double(const dims&)>& get_weight) {
  dims shape = dims::filled(input->shape.size(), 1);
  for (const std::int64_t axis : axes) shape[axis] = 3;
  const dims strides = get_row_major_strides(shape);
  std::vector<double> weights;
  for (std::int64_t i = 0; i < count_elements(shape); ++i) {
    dims offsets;
    for (const std::int64_t axis : axes) offsets.push_back(i / strides[axis] % 3 - 1);
    weights.push_back(get_weight(offsets));
  }
  const dtype type = is_integer(input->type) ? dtype::i8 : get_real_type(input->type);
  const tensor array = upload(input->owner, type, {to_bytes(type, weights).data()}, shape);
  return make_array_node(weighted_filter(operation::get_current(), input, make_array_node(array), false, options));
}

// `filter` gets the input in the type to work in, its window, and the options for its parts.
tensor run_difference(const node_ptr& input, const filter_options& options,
                      const std::function<node_ptr(const node_ptr&, const window&, const filter_options&)>& filter) {
  if (!options.origin.empty()) fail("a difference is centred, so it takes no .origin");
  const window box = make_unweighted_window(get_shape(input), {3}, options);
  if (input->shape.empty()) fail("the input needs at least one axis");
  filter_options part_options = options;
  part_options.out = {};
  const dtype result_type = get_correlation_type(input->type, dtype::i8);
  return run_composite(input->owner, result_type, options.out, [&](dtype type) {
    return filter(type == result_type ? input : make_cast_node(input, type), box, part_options);
  });
}

dims take_axes(const dims& axes, std::size_t first, std::size_t count) {
  dims taken;
  for (std::size_t i = first; i < std::min(first + count, axes.size()); ++i) taken.push_back(axes[i]);
  return taken;
}

node_ptr add_term(const node_ptr& sum, const node_ptr& term) {
  return sum ? make_operator_node("add", term->type, {sum, term}) : term;
}

}  // namespace

tensor filter_sobel(const node_ptr& input, std::int64_t axis, const filter_options& options) {
  const operation scope("sobel");
  return run_difference(input, options, [&](node_ptr values, const window& box, const filter_options& part_options) {
    dims axes{normalize_axis(axis, input->shape)};
    for (const std::int64_t other : list_other_axes(input->shape.size(), dims(axes))) axes.push_back(other);
    // SciPy filters each axis in turn, with the constant beyond the ends each time.
    const std::size_t count = box.outside != 0 ? 1 : max_axis_count;
    for (std::size_t first = 0; first < axes.size(); first += count)
      values = correlate_neighbours(values, take_axes(axes, first, count), part_options, [&](const dims& offsets) {
        std::int64_t weight = 1;
        for (std::size_t i = 0; i < offsets.size(); ++i)
          weight *= first + i == 0 ? offsets[i] : 2 - std::abs(offsets[i]);
        return static_cast<double>(weight);
      });
    return values;
  });
}

tensor filter_laplace(const node_ptr& input, const filter_options& options) {
  const operation scope("laplace");
  return run_difference(
      input, options, [](const node_ptr& values, const window& box, const filter_options& part_options) {
        const std::size_t rank = values->shape.size();
        node_ptr sum;
        for (std::size_t first = 0; first < rank; first += max_axis_count) {
          const dims axes = take_axes(list_axes(rank), first, max_axis_count);
          node_ptr inner = values;
          for (const std::int64_t axis : list_other_axes(rank, axes))
            if (box.boundaries[axis] == boundary::valid) inner = slice(inner, axis, 1, -1, 1);
          sum = add_term(sum, correlate_neighbours(inner, axes, part_options, [](const dims& offsets) {
                           const auto distance = std::ssize(offsets) - std::ranges::count(offsets, 0);
                           return distance == 0 ? -2 * static_cast<double>(offsets.size()) : distance == 1 ? 1.0 : 0.0;
                         }));
        }
        return sum;
      });
}

tensor filter_gaussian_derivatives(const node_ptr& input, const std::vector<double>& sigmas, bool is_gradient,
                                   const filter_options& options) {
  const operation scope(is_gradient ? "gaussian_gradient_magnitude" : "gaussian_laplace");
  const std::size_t rank = get_shape(input).size();
  if (!options.order.empty()) fail("only gaussian_filter takes .order");
  if (rank == 0) fail("the input needs at least one axis");
  return run_composite(input->owner, get_floating_type(input->type), options.out, [&](dtype type) {
    filter_options part_options = options;
    part_options.out = {};
    node_ptr sum;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      part_options.order = dims::filled(rank, 0);
      part_options.order[axis] = is_gradient ? 1 : 2;
      const node_ptr term = make_array_node(gaussian_filter(make_cast_node(input, type), sigmas, part_options));
      sum = add_term(sum, is_gradient ? make_operator_node("multiply", type, {term, term}) : term);
    }
    return is_gradient ? make_builtin_node("sqrt", type, {sum}) : sum;
  });
}

}  // namespace quartet::detail

#include "filter/enqueue.hpp"

#include "filter/complex.hpp"
#include "filter/plan.hpp"
#include "graph/deferred_graph.hpp"
#include "graph/formula/function.hpp"
#include "map/enqueue.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {
namespace {

// A plan has a command for each launch, so more steps are several operations. Most steps of a launch divide this.
constexpr std::int64_t max_planned_step_count = 2880;

tensor run_filter(const filter_descriptor& descriptor) {
  run_operation(descriptor, plan_filter);
  return descriptor.results.returned;
}

}  // namespace

footprint read_footprint(const node_ptr& input, const window_argument& window) {
  const dims& shape = get_shape(input);
  if (!window.footprint) return {expand_per_axis("window", window.extents, shape)};
  check_same_owner(input->owner, get_node(*window.footprint).owner);
  footprint taps{(*window.footprint)->shape};
  if (taps.extents.size() != shape.size())
    fail("the footprint has the shape {}, and needs one axis for each of {}", taps.extents, shape);
  const eager_scope eager(*input->owner);  // earlier operations need not be flushed for this
  const tensor array = materialize(*window.footprint);
  taps.marks.resize(count_elements(taps.extents));
  download(array, taps.marks.data());
  return taps;
}

tensor run_rank_filter(const node_ptr& input, std::optional<std::int64_t> rank, footprint taps,
                       const filter_options& options) {
  return run_filter(validate_rank_filter(input, rank, std::move(taps), options));
}

tensor filter_by_rank(const char* name, const node_ptr& input, std::optional<std::int64_t> rank,
                      const window_argument& window, const filter_options& options) {
  const operation scope(name);
  return run_rank_filter(input, rank, read_footprint(input, window), options);
}

tensor filter_by_percentile(const node_ptr& input, double percentile, const window_argument& window,
                            const filter_options& options) {
  const operation scope("percentile_filter");
  if (!(std::abs(percentile) <= 100)) fail("percentile = {} is not a number from -100 to 100", percentile);
  footprint taps = read_footprint(input, window);
  const auto tap_count = static_cast<double>(taps.count_taps());
  const double rank = std::min(tap_count * (percentile < 0 ? percentile + 100 : percentile) / 100, tap_count - 1);
  return run_rank_filter(input, static_cast<std::int64_t>(rank), std::move(taps), options);
}

tensor mean_filter(const node_ptr& input, const dims& window, const filter_options& options) {
  const operation scope("uniform_filter");
  return smooth_parts(input, options, [&](const node_ptr& part, const filter_options& part_options) {
    return run_filter(validate_mean_filter(part, window, part_options));
  });
}

tensor gaussian_filter(const node_ptr& input, const std::vector<double>& sigmas, const filter_options& options) {
  const operation scope("gaussian_filter");
  return smooth_parts(input, options, [&](const node_ptr& part, const filter_options& part_options) {
    return run_filter(validate_gaussian_filter(part, sigmas, part_options));
  });
}

tensor weighted_filter(const char* name, const node_ptr& input, const node_ptr& weights, bool flipped,
                       const filter_options& options) {
  const operation scope(name);
  return correlate_parts(input, weights, !flipped, options,
                         [&](const node_ptr& part, const node_ptr& part_weights, const filter_options& part_options) {
                           return run_filter(validate_correlation(part, part_weights, flipped, part_options));
                         });
}

std::vector<tensor> formula_stencil(const std::vector<node_ptr>& arguments, const dims& window,
                                    const std::vector<function_ptr>& formulas, const filter_options& options) {
  const operation scope("stencil");
  if (options.out.array && formulas.size() > 1)
    fail(".out takes one result, and there are {} formulas", formulas.size());
  if (options.steps && *options.steps < 0) fail("steps = {} is negative", *options.steps);
  std::vector<node_ptr> current = arguments;
  std::vector<output> outs(formulas.size());
  std::vector<tensor> results;
  filter_options chunk = options;
  std::int64_t remaining_count = options.steps.value_or(1);
  // A bad `.out` is refused before any step runs.
  if (remaining_count > max_planned_step_count && options.out.array) {
    chunk.steps = 1;
    validate_stencil(current, window, formulas, chunk, {options.out});
  }
  do {
    if (options.steps) chunk.steps = std::min(remaining_count, max_planned_step_count);
    remaining_count -= chunk.steps.value_or(1);
    if (remaining_count == 0 && options.out.array) outs[0] = options.out;
    const filter_descriptor descriptor = validate_stencil(current, window, formulas, chunk, outs);
    results = {run_filter(descriptor)};
    results.insert(results.end(), descriptor.further_results.begin(), descriptor.further_results.end());
    // Later steps work in place.
    for (std::size_t i = 0, next = 0; remaining_count > 0 && next < results.size(); ++i)
      if (is_field(current[i])) {
        outs[next].array = results[next];
        current[i] = make_array_node(results[next++]);
      }
  } while (remaining_count > 0);
  return results;
}

}  // namespace quartet::detail

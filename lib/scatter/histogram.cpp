// A histogram is a count of labels, which a formula finds.
#include <quartet/detail/operators.hpp>

#include "graph/node.hpp"
#include "quartet/by_label.hpp"
#include "runtime/errors.hpp"
#include "runtime/memory/storage.hpp"

namespace quartet::detail {
namespace {

constexpr std::int64_t max_bin_count = std::numeric_limits<std::int32_t>::max() / 2;

// `edges` has the least value of each bin up to `last`. The estimate is seldom wrong, and then by little unless the
// bins are narrower than its precision.
constexpr const char* bin_search = R"(
  if (!(value >= lowest && value <= highest)) return outside;
  int first = 0, end = last + 1;
  int bin = fmin(fmax(((float)value - origin) * scale, 0.0f), (float)last);
  bin = min(bin, last);
  for (;; bin = first + (end - first) / 2) {
    if (value < edges(bin)) end = bin;
    else if (bin < last && value >= edges(bin + 1)) first = bin + 1;
    else return bin;
  })";

// The least value of `T` that is not below `bound`, or the greatest that is not above it.
template <class T>
std::optional<T> round_towards(double bound, bool upwards) {
  if constexpr (std::floating_point<T>) {
    constexpr T max_value = std::numeric_limits<T>::max();
    const auto value = static_cast<T>(std::clamp<double>(bound, -max_value, max_value));
    const T infinity = std::numeric_limits<T>::infinity();
    const T rounded =
        (upwards ? value >= bound : value <= bound) ? value : std::nextafter(value, upwards ? infinity : -infinity);
    return std::isinf(rounded) ? std::nullopt : std::optional(rounded);
  } else {
    const double rounded = upwards ? std::ceil(bound) : std::floor(bound);
    if (rounded >= std::ldexp(1.0, std::numeric_limits<T>::digits))
      return upwards ? std::nullopt : std::optional(std::numeric_limits<T>::max());
    if (rounded < static_cast<double>(std::numeric_limits<T>::min()))
      return upwards ? std::optional(std::numeric_limits<T>::min()) : std::nullopt;
    return static_cast<T>(rounded);
  }
}

// The bin of each value, or `bin_count` outside them.
template <class T>
node_ptr find_bins(const node_ptr& input, std::int64_t bin_count, double low, double high) {
  const std::optional<T> highest = round_towards<T>(high, false);
  const double step = (high - low) / static_cast<double>(bin_count);
  std::vector<T> edges;
  for (std::int64_t bin = 0; highest && bin < bin_count; ++bin) {
    const volatile double offset = static_cast<double>(bin) * step;  // NumPy rounds the product
    const std::optional<T> edge = round_towards<T>(offset + low, true);
    if (!edge || *edge > *highest) break;
    edges.push_back(*edge);
  }
  const node_ptr outside = make_scalar_node(scalar(static_cast<std::int32_t>(bin_count)));
  if (edges.empty()) return make_array_node(full(input->owner, {}, outside->value));

  static const function_ptr search =
      make_formula(dtype::i32, "value, edges, lowest, highest, last, outside, origin, scale", bin_search);
  const auto to_float = [](double value) { return make_scalar_node(saturate(scalar(value), dtype::f32)); };
  const tensor table = upload(input->owner, dtype_of<T>, {edges.data()}, {edges.size()});
  return make_call_node(search, {input, make_table_node(make_array_node(table)), make_scalar_node(scalar(edges[0])),
                                 make_scalar_node(scalar(*highest)),
                                 make_scalar_node(scalar(static_cast<std::int32_t>(edges.size() - 1))), outside,
                                 to_float(low), to_float(1 / step)});
}

node_ptr find_bins(const node_ptr& input, std::int64_t bin_count, double low, double high) {
  return visit_type(input->type, [&]<class T>(T /*zero*/) -> node_ptr {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= 4)
      return make_broadcast_node(find_bins<T>(input, bin_count, low, high), input->shape);
    else
      return find_bins(make_cast_node(input, dtype::i32), bin_count, low, high);
  });
}

}  // namespace

tensor compute_histogram(const node_ptr& input, std::int64_t bin_count, double low, double high) {
  const operation scope("histogram");
  if (bin_count < 1 || bin_count > max_bin_count)
    fail("bin_count = {}, but it must be from 1 to {}", bin_count, max_bin_count);
  if (!(low <= high) || !std::isfinite(high - low))
    fail("low = {} and high = {}, but they must be in order, and their difference finite", low, high);
  // As in NumPy.
  if (low == high) std::tie(low, high) = std::pair(low - 0.5, high + 0.5);
  // It refuses a result that the device cannot hold before the edges are computed.
  declare_array(get_node(input).owner, dtype::i64, {bin_count + 1});

  // Many small integers are counted by value, so that only each different one is searched for.
  const std::int64_t value_count = std::int64_t{1} << 8 * std::min<std::int64_t>(get_size(input->type), 4);
  tensor counts;
  if (get_size(input->type) < 4 && count_elements(input->shape) >= 64 * value_count) {
    const node_ptr patterns = make_cast_node(input, get_size(input->type) == 1 ? dtype::u8 : dtype::u16);
    const node_ptr values = make_cast_node(make_iota_node(input->owner, dtype::i32, {value_count}, 0), input->type);
    counts = reduce_by_label(reduce_kind::sum, make_array_node(count_labels(patterns, value_count)),
                             find_bins(values, bin_count, low, high), bin_count + 1);
  } else {
    counts = count_labels(find_bins(input, bin_count, low, high), bin_count + 1);
  }
  return slice(counts, 0, 0, bin_count, 1);
}

}  // namespace quartet::detail

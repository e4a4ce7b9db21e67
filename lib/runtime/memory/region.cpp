#include "runtime/memory/region.hpp"

#include <numeric>

#include "runtime/small_vector.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {
namespace {

// The problem is NP-hard in the rank, but slices of one array take a few steps.
constexpr int max_search_step_count = 1024;

// Whether some indices along `axes` give a sum of strides from `target - slack` to `target`.
bool has_solution(std::span<const region::axis> axes, std::int64_t target, std::int64_t slack, int& step_count) {
  if (axes.empty()) return target >= 0 && target <= slack;
  const auto inner = axes.first(axes.size() - 1);
  const auto [stride, extent] = axes.back();
  std::int64_t inner_span = slack;
  std::int64_t divisor = stride;
  for (const region::axis& axis : inner) {
    inner_span += axis.get_span();
    divisor = std::gcd(divisor, axis.stride);
  }
  if (target % divisor > slack) return false;

  const std::int64_t first = std::max<std::int64_t>(ceil_div(target - inner_span, stride), 0);
  for (std::int64_t index = first; index < extent && index * stride <= target; ++index)
    if (++step_count > max_search_step_count || has_solution(inner, target - index * stride, slack, step_count))
      return true;
  return false;
}

}  // namespace

region::region(const tensor& array) {
  if (count_elements(array.shape) == 0) return;
  const std::int64_t element_bytes = get_size(array.type);
  begin = array.offset * element_bytes;
  run_bytes = element_bytes;
  for (std::size_t i = array.shape.size(); i-- > 0;) {
    const axis next{std::abs(array.strides[i]) * element_bytes, array.shape[i]};
    if (next.extent == 1) continue;
    if (array.strides[i] < 0) begin -= next.get_span();
    axes.insert(std::ranges::upper_bound(axes, next.stride, {}, &axis::stride), next);
    while (!axes.empty() && axes.front().stride <= run_bytes) {
      run_bytes += axes.front().get_span();
      axes.erase(axes.begin());
    }
  }
  end = begin + run_bytes;
  for (const axis& each : axes) end += each.get_span();
}

void region::for_each_run(const std::function<void(std::int64_t, std::int64_t)>& visit) const {
  std::int64_t run_count = run_bytes > 0 ? 1 : 0;
  for (const axis& each : axes) run_count *= each.extent;
  for (std::int64_t run = 0; run < run_count; ++run) {
    std::int64_t first = begin;
    std::int64_t rest = run;
    for (const auto& [stride, extent] : axes) first += std::exchange(rest, rest / extent) % extent * stride;
    visit(first, first + run_bytes);
  }
}

// With the indices of `b` counted back from its end, a common byte is a solution of one bounded linear equation.
bool intersect(const region& a, const region& b) {
  if (std::max(a.begin, b.begin) >= std::min(a.end, b.end)) return false;
  small_vector<region::axis, 2 * dims::capacity> axes(a.axes.begin(), a.axes.end());
  for (const region::axis& next : b.axes) {
    const auto position = std::ranges::lower_bound(axes, next.stride, {}, &region::axis::stride);
    if (position != axes.end() && position->stride == next.stride)
      position->extent += next.extent - 1;
    else
      axes.insert(position, next);
  }
  int step_count = 0;
  return has_solution({axes.data(), axes.size()}, b.end - 1 - a.begin, a.run_bytes + b.run_bytes - 2, step_count);
}

}  // namespace quartet::detail

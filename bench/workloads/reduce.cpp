#include <boost/compute/algorithm/transform_reduce.hpp>
#include <boost/compute/functional.hpp>

#include "workloads/data.hpp"
#include "workloads/plain_loops.hpp"

namespace bench {

namespace {

namespace compute = boost::compute;

template <class T = float>
workload make_roots_workload(const std::string& id, i64 count, timing clock) {
  using real = std::conditional_t<std::same_as<T, double>, double, float>;
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto x = make_noise<T>(ctx, {count});
    const auto sum = [=] {
      return q::transform_reduce(q::cast<real>(x), compute::sqrt<real>(), compute::plus<real>());
    };
    const expectation expected(1, count, 1e-6, [=](i64) {
      double total = 0;
      for (i64 i = 0; i < count; ++i) total += std::sqrt(get_noise<T>(i));
      return total;
    });
    job result = make_checked_job(sum, expected, get_bytes(x));
    if (clock == timing::wall) result.run = [=] { sum().item(); };

    const auto loop = [=]() -> action {
      return [host = x.to_vector(), total = real()]() mutable { plain::sum_roots(host, total); };
    };
    const auto stock = [=]() -> action {
      return [=, first = compute::make_buffer_iterator<real>(x.buffer())] {
        real total = 0;
        compute::transform_reduce(first, first + count, &total, compute::sqrt<real>(), compute::plus<real>(),
                                  ctx.queue());
      };
    };
    result.baselines = {{plain_loop, loop}};
    if (std::floating_point<T>) result.baselines.push_back({"Boost.Compute", stock});
    return {result};
  };
  return {id, fmt::format("sum of {} square roots", count), prepare, clock};
}

workload make_broadcast_workload(const std::string& id, i64 side) {
  static constexpr i64 terms = 101;
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto image = make_noise<float>(ctx, {side, side});
    const auto c1 = make_noise<float>(ctx, {terms, 1, 1}, 1);
    const auto c2 = make_noise<float>(ctx, {terms, 1, 1}, 2);
    const expectation expected(side * side, terms, 1e-5, [](i64 i) {
      double total = 0;
      for (i64 k = 0; k < terms; ++k)
        total += (get_noise<double>(i) + get_noise<double>(k, 1)) / get_noise<double>(k, 2);
      return total;
    });
    const q::formula<float> f("im, a, b", "(im + a) / b");
    job result =
        make_checked_job([=] { return q::sum(q::map(f, image, c1, c2), {.axes = {0}}); }, expected, get_bytes(image));
    result.baselines = {{plain_loop, [=]() -> action {
                           return
                               [im = image.to_vector(), a = c1.to_vector(), b = c2.to_vector(),
                                sums = plain::floats(image.size())]() mutable { plain::sum_broadcast(im, a, b, sums); };
                         }}};
    return {result};
  };
  return {id, "sum of (im + c1[k]) / c2[k] over 101 k, " + format_shape({side, side}), prepare};
}

template <class T>
workload make_sum_workload(const std::string& id, const matrix& m) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto x = make_noise<T>(ctx, m.shape(), 0, m.offset);
    const expectation expected(m.outputs(), m.length(), std::integral<T> ? 0 : 1e-5, [=](i64 output) {
      double total = 0;
      for (i64 k = 0; k < m.length(); ++k) total += get_noise<T>(m.position(output, k));
      return total;
    });
    const auto sum = [=] { return q::sum(x, {.axes = {m.axis}}); };
    job result = make_checked_job(sum, expected, get_bytes(x));
    using total = typename decltype(sum())::value_type;
    result.baselines = {{plain_loop, [=]() -> action {
                           return [=, host = x.to_vector(), out = std::vector<total>(m.outputs())]() mutable {
                             plain::sum_along(host, m.axis, out);
                           };
                         }}};
    return {result};
  };
  return {id, m.description(), prepare};
}

}  // namespace

workload make_custom_roots(const std::string& type, const q::dims& shape) {
  return with_type(type,
                   [&]<class T>(T) { return make_roots_workload<T>("roots", count_elements(shape), timing::wall); });
}

void add_reduce_probes(workloads& all, i64 elements) {
  const i64 side = get_side(elements, 2);
  all.push_back(make_roots_workload("rows/roots", elements, timing::device));
  all.push_back(make_sum_workload<double>("rows/double", {side + 1, side / 2 + 1, 1}));
  all.push_back(make_sum_workload<float>("short_rows/sum", {elements / 3, 3, 1}));
  all.push_back(make_sum_workload<float>("columns/sum", {side, side + 1, 0}));
  all.push_back(make_sum_workload<std::uint8_t>("narrow/sum", {elements, 3, 0}));
  all.push_back(make_broadcast_workload("columns/broadcast", side / 4));
}

void add_reduce_workloads(workloads& all) {
  all.push_back(make_roots_workload("reduce/sqrt-16k", 16000, timing::wall));
  all.push_back(make_roots_workload("reduce/sqrt-256m", 1 << 28, timing::device));
  all.push_back(make_broadcast_workload("reduce/broadcast-500", 500));
  all.push_back(make_broadcast_workload("reduce/broadcast-4096", 4096));

  all.push_back(make_sum_workload<float>("sum/all-misaligned", {1, 100'000'007, 1, 1}));
  all.push_back(make_sum_workload<float>("sum/rows-odd", {9001, 11003, 1}));
  all.push_back(make_sum_workload<float>("sum/rows-of-3", {30'000'000, 3, 1}));
  all.push_back(make_sum_workload<float>("sum/rows-of-101", {1'000'000, 101, 1}));
  all.push_back(make_sum_workload<float>("sum/columns", {10000, 10000, 0}));
  all.push_back(make_sum_workload<float>("sum/columns-odd", {9001, 11003, 0}));
  all.push_back(make_sum_workload<float>("sum/3-columns", {30'000'000, 3, 0}));
  all.push_back(make_sum_workload<float>("sum/5-vectors", {5, 20'000'001, 0}));
  all.push_back(make_sum_workload<double>("sum/rows-double", {7001, 7003, 1}));
  all.push_back(make_sum_workload<double>("sum/columns-double", {7001, 7003, 0}));
  all.push_back(make_sum_workload<std::int16_t>("sum/columns-shorts", {14001, 14003, 0}));
  all.push_back(make_sum_workload<std::uint8_t>("sum/rows-bytes", {20001, 20003, 1}));
  all.push_back(make_sum_workload<std::uint8_t>("sum/columns-bytes", {20000, 20000, 0}));
  all.push_back(make_sum_workload<std::uint8_t>("sum/3-columns-bytes", {130'000'000, 3, 0}));
}

}  // namespace bench

#include <boost/compute/algorithm/min_element.hpp>

#include "workloads/data.hpp"
#include "workloads/plain_loops.hpp"

namespace bench {

namespace {

namespace compute = boost::compute;

// `length(output)` values each, of which `value(output, k)` is the kth.
template <class Search, class Length, class Value>
job make_argmin_job(const Search& search, i64 outputs, i64 cost, double input_bytes, const Length& length,
                    const Value& value) {
  const auto minimum = [=](i64 output) {
    std::pair best(0.0, i64{-1});
    for (i64 k = 0; k < length(output); ++k)
      if (const double next = value(output, k); k == 0 || next < best.first) best = {next, k};
    return best;
  };
  const expectation values(outputs, cost, 0, [&](i64 output) { return minimum(output).first; });
  const expectation indices(outputs, cost, 0, [&](i64 output) { return static_cast<double>(minimum(output).second); });
  const auto check = [=] {
    const auto found = search();
    values.check(q::evaluate(q::where(found.indices >= 0, found.values, 0)));
    indices.check(found.indices);
    return get_bytes(found.values, found.indices);
  };
  return {[=] { search(); }, check, input_bytes};
}

template <class T>
std::vector<baseline> make_baselines(const q::array<T>& x, const matrix& m) {
  const auto loop = [=]() -> action {
    return [=, host = x.to_vector(), values = std::vector<T>(m.outputs()),
            positions = plain::indices(m.outputs())]() mutable { plain::find_minima(host, m.axis, values, positions); };
  };
  if (m.outputs() > 1) return {{plain_loop, loop}};
  const auto stock = [=]() -> action {
    return [=, first = compute::make_buffer_iterator<T>(x.buffer(), x.offset())] {
      compute::min_element(first, first + m.length(), x.context().queue());
    };
  };
  return {{plain_loop, loop}, {"Boost.Compute", stock}};
}

template <class T = float>
workload make_axis_workload(const std::string& id, const matrix& m) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    const auto x = make_noise<T>(ctx, m.shape(), 0, m.offset);
    job result = make_argmin_job([=] { return q::argmin(x, {.axis = m.axis}); }, m.outputs(), m.length(), get_bytes(x),
                                 [=](i64) { return m.length(); },
                                 [=](i64 output, i64 k) { return get_noise<T>(m.position(output, k)); });
    result.baselines = make_baselines(x, m);
    return {result};
  };
  return {id, m.description(), prepare};
}

using length_rule = std::function<i64(std::mt19937&)>;

workload make_ragged_workload(const std::string& id, const std::string& lengths, const length_rule& next_length,
                              i64 count = 1 << 27) {
  const auto prepare = [=](const q::context& ctx) -> std::vector<job> {
    std::mt19937 random(1);
    const auto offsets = std::make_shared<std::vector<int>>(1, 0);
    while (offsets->back() < count)
      offsets->push_back(static_cast<int>(std::min(count, offsets->back() + next_length(random))));
    const i64 segments = std::ssize(*offsets) - 1;
    const auto x = make_noise<float>(ctx, {count});
    const auto cuts = q::upload(ctx, *offsets);
    job result = make_argmin_job([=] { return q::segmented_argmin(x, cuts); }, segments, count / segments,
                                 get_bytes(x, cuts), [=](i64 s) { return (*offsets)[s + 1] - (*offsets)[s]; },
                                 [=](i64 s, i64 k) { return get_noise<float>((*offsets)[s] + k); });
    result.baselines = {{plain_loop, [=]() -> action {
                           return [=, host = x.to_vector(), values = plain::floats(segments),
                                   positions = plain::indices(segments)]() mutable {
                             plain::find_segment_minima(host, *offsets, values, positions);
                           };
                         }}};
    return {result};
  };
  return {id, std::to_string(count) + " values in segments of " + lengths, prepare};
}

length_rule make_uniform_lengths(i64 longest) {
  return [=](std::mt19937& random) { return static_cast<i64>(random() % (longest + 1)); };
}

i64 draw_skewed_length(std::mt19937& random) {
  return static_cast<i64>(std::min(0x1p24, 4 / ((static_cast<double>(random()) + 1) * 0x1p-32)));
}

// Whole coordinates keep the distances exact, so that the index can be checked.
std::vector<job> prepare_nearest_centre(const q::context& ctx) {
  static constexpr i64 count = 10'000'000;
  static constexpr i64 centres = 256;
  const auto p = q::evaluate(q::cast<float>(make_noise<int>(ctx, {count, 1, 3})));
  const auto c = q::evaluate(q::cast<float>(make_noise<int>(ctx, {centres, 3}, 1)));
  const auto search = [=] {
    const auto d = p - c;
    return q::argmin(q::lazy_sum(d * d, 2), {.axis = 1});
  };
  const auto distance = [](i64 point, i64 centre) {
    double total = 0;
    for (i64 k = 0; k < 3; ++k) total += std::pow(get_noise<int>(3 * point + k) - get_noise<int>(3 * centre + k, 1), 2);
    return total;
  };
  return {make_argmin_job(
      search, count, 3 * centres, get_bytes(p, c), [](i64) { return centres; }, distance)};
}

}  // namespace

workload make_custom_argmin(const std::string& type, const q::dims& shape) {
  return with_type(type, [&]<class T>(T) {
    return make_axis_workload<T>("argmin", {shape[0], count_elements(shape) / shape[0], 0});
  });
}

void add_argmin_probes(workloads& all, i64 elements) {
  all.push_back(make_axis_workload("rows/argmin", {elements / 500, 500, 1}));
  all.push_back(make_axis_workload("short_rows/argmin", {elements / 31, 31, 1}));
  all.push_back(make_axis_workload("columns/argmin", {elements / 2000, 2000, 0}));
  all.push_back(make_axis_workload<std::int16_t>("columns/few-vectors", {8, elements / 8, 0}));
  all.push_back(make_ragged_workload("segments/short", "0 to 64", make_uniform_lengths(64), elements));
  all.push_back(make_ragged_workload("segments/long", "0 to 2000", make_uniform_lengths(2000), elements));
}

void add_argmin_workloads(workloads& all) {
  all.push_back(make_axis_workload("argmin/columns-2000", {2000, 2000, 0}));
  all.push_back(make_axis_workload("argmin/rows-2000", {2000, 2000, 1}));
  all.push_back(make_axis_workload("argmin/columns-16384", {16384, 16384, 0}));
  all.push_back(make_axis_workload("argmin/rows-16384", {16384, 16384, 1}));
  all.push_back(make_axis_workload("argmin/few-vectors", {8, 1 << 24, 0}));
  all.push_back(make_axis_workload("argmin/rows-of-8", {1 << 24, 8, 1}));
  all.push_back(make_axis_workload("argmin/rows-of-31", {1 << 22, 31, 1}));
  all.push_back(make_ragged_workload("argmin/ragged-short", "0 to 64", make_uniform_lengths(64)));
  all.push_back(make_ragged_workload("argmin/ragged-long", "0 to 2000", make_uniform_lengths(2000)));
  all.push_back(make_ragged_workload("argmin/ragged-skewed", "4 / u, u uniform in (0, 1]", draw_skewed_length));
  all.push_back(
      {"argmin/nearest-centre", "the nearest of 256 centres to ten million 3D points", prepare_nearest_centre});

  static constexpr i64 count = 100'000'000;
  for (const i64 length : {1, 2, 3, 5, 12, 17, 50, 64, 67, 130, 257, 1000, 4099, 65537, 1'000'003, 1 << 24}) {
    const std::string size = std::to_string(length);
    all.push_back(make_axis_workload("lengths/rows-" + size, {count / length, length, 1}));
    all.push_back(make_axis_workload("lengths/columns-" + size, {length, count / length, 0}));
    all.push_back(make_ragged_workload("lengths/ragged-" + size, "0 to twice " + size, make_uniform_lengths(2 * length),
                                       length < 5 ? count / 4 : count));
  }
  const auto mostly_empty = [](std::mt19937& random) { return random() % 5'000'000 == 0 ? count / 3 : 0; };
  all.push_back(make_ragged_workload("lengths/ragged-empty", "0, and a few huge ones", mostly_empty, count));
  all.push_back(make_axis_workload("lengths/flat", {1, count, 1, 1}));
  all.push_back(make_axis_workload<double>("types/rows-double", {7001, 7003, 1}));
  all.push_back(make_axis_workload<double>("types/columns-double", {7001, 7003, 0}));
  all.push_back(make_axis_workload<std::int16_t>("types/rows-shorts", {14001, 14003, 1}));
  all.push_back(make_axis_workload<std::int16_t>("types/columns-shorts", {14001, 14003, 0}));
  all.push_back(make_axis_workload<std::uint8_t>("types/rows-bytes", {20001, 20003, 1}));
  all.push_back(make_axis_workload<std::uint8_t>("types/columns-bytes", {20000, 20000, 0}));
}

}  // namespace bench

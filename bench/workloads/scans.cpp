// Reductions by label, scans and top-k. Each has a twin under small/, which suits a CPU.
#include "workloads/data.hpp"

namespace bench {
namespace {

using prepare_function = std::function<std::vector<job>(const q::context&, const q::dims&)>;

// With `is_skewed`, over a third of the labels are 0, and the others fall off like a power.
struct label_source {
  i64 count;
  bool is_skewed = false;

  i64 get_label(i64 i) const {
    const auto label = static_cast<i64>((get_noise<double>(i, 2) - 1) * static_cast<double>(count));
    return is_skewed ? label >> (label % 32) : label;
  }

  template <class T>
  q::array<T> make_labels(const q::context& ctx, const q::dims& shape) const {
    const auto labels = q::cast<int>((make_noise<float>(ctx, shape, 2) - 1) * count);
    return q::evaluate(q::cast<T>(is_skewed ? labels >> (labels % 32) : labels));
  }
};

prepare_function make_counts(label_source source) {
  return [=](const q::context& ctx, const q::dims& shape) -> std::vector<job> {
    const auto labels = source.make_labels<std::uint16_t>(ctx, shape);
    std::vector<double> counts(source.count);
    for (i64 i = 0; i < shape[0]; ++i) ++counts[source.get_label(i)];
    return {make_checked_job([=] { return q::bincount(labels, source.count); },
                             {source.count, 1, 0, [&](i64 label) { return counts[label]; }}, get_bytes(labels))};
  };
}

prepare_function make_label_sums(label_source source) {
  return [=](const q::context& ctx, const q::dims& shape) -> std::vector<job> {
    const auto x = make_noise<float>(ctx, shape);
    const auto labels = source.make_labels<int>(ctx, {shape[0]});
    const i64 column_count = count_elements(shape) / shape[0];
    std::vector<double> sums(source.count * column_count);
    for (i64 i = 0; i < count_elements(shape); ++i)
      sums[source.get_label(i / column_count) * column_count + i % column_count] += get_noise<double>(i);
    return {make_checked_job([=] { return q::sum_by_label(x, labels, source.count); },
                             {std::ssize(sums), 1, 1e-6, [&](i64 bin) { return sums[bin]; }}, get_bytes(x, labels))};
  };
}

std::vector<job> prepare_float_histogram(const q::context& ctx, const q::dims& shape) {
  const auto x = make_noise<float>(ctx, shape);
  std::vector<double> counts(1024);
  for (i64 i = 0; i < shape[0]; ++i) ++counts[static_cast<i64>((get_noise<double>(i) - 1) * 1024)];
  return {make_checked_job([=] { return q::histogram(x, 1024, 1, 2); },
                           {1024, 1, 0, [&](i64 bin) { return counts[bin]; }}, get_bytes(x))};
}

prepare_function make_running_sums(int axis) {
  return [=](const q::context& ctx, const q::dims& shape) -> std::vector<job> {
    const matrix m{shape[0], shape[1], axis};
    const auto x = make_noise<float>(ctx, shape);
    const expectation expected(count_elements(shape), m.length(), 1e-6, [=](i64 i) {
      double sum = 0;
      for (i64 k = 0; k <= (axis == 0 ? i / m.columns : i % m.columns); ++k)
        sum += get_noise<double>(m.position(axis == 0 ? i % m.columns : i / m.columns, k));
      return sum;
    });
    return {make_checked_job([=] { return q::cumsum(x, {.axis = axis}); }, expected, get_bytes(x))};
  };
}

prepare_function make_argwhere(float fraction) {
  return [=](const q::context& ctx, const q::dims& shape) -> std::vector<job> {
    const auto x = make_noise<float>(ctx, shape);
    const float threshold = 1 + fraction;
    std::vector<i64> indices;
    for (i64 i = 0; i < shape[0]; ++i)
      if (get_noise<float>(i) < threshold) indices.push_back(i);
    const expectation expected(std::ssize(indices), 1, 0, [&](i64 i) { return static_cast<double>(indices[i]); });
    return {make_checked_job([=] { return q::argwhere(x < threshold); }, expected, get_bytes(x))};
  };
}

prepare_function make_min_k(i64 k, int axis) {
  return [=](const q::context& ctx, const q::dims& shape) -> std::vector<job> {
    const matrix m{shape[0], shape[1], axis};
    const auto x = make_noise<float>(ctx, shape);
    const expectation expected(m.outputs() * k, 10 * m.length(), 0, [=](i64 i) {
      std::vector<std::pair<float, int>> line(m.length());
      for (int j = 0; j < m.length(); ++j)
        line[j] = {get_noise<float>(m.position(axis == 0 ? i % m.columns : i / k, j)), j};
      const auto entry = line.begin() + (axis == 0 ? i / m.columns : i % k);
      std::ranges::nth_element(line, entry);
      return entry->second;
    });
    return {make_checked_job([=] { return q::select_min_k(x, k, {.axis = axis}).indices; }, expected, get_bytes(x))};
  };
}

}  // namespace

void add_scan_workloads(workloads& all) {
  const auto add = [&](const std::string& id, const char* description, q::dims shape, const prepare_function& prepare) {
    for (const char* prefix : {"", "small/"}) {
      all.push_back({prefix + id, fmt::format("{} {}", description, format_shape(shape)),
                     [=](const q::context& ctx) { return prepare(ctx, shape); }});
      *std::ranges::max_element(shape) /= 16;
    }
  };
  add("scatter/bins-4096", "counts of 4096 uint16 labels in", {1 << 28}, make_counts({4096}));
  add("scatter/histogram", "1024 bins of", {1 << 27}, prepare_float_histogram);
  add("scatter/sum-2", "sums by 2 labels of", {1 << 27}, make_label_sums({2}));
  add("scatter/sum-256", "sums by 256 labels of", {1 << 27}, make_label_sums({256}));
  add("scatter/sum-1m", "sums by 2^20 labels of", {1 << 27}, make_label_sums({1 << 20}));
  add("scatter/sum-1m-skewed", "sums by 2^20 skewed labels of", {1 << 27}, make_label_sums({1 << 20, true}));
  add("scatter/sum-rows", "sums by 1024 labels of the rows of", {2'000'003, 50}, make_label_sums({1024}));
  add("scan/flat", "cumsum along axis 1 of", {1, 1 << 28}, make_running_sums(1));
  add("scan/rows", "cumsum along axis 1 of", {65536, 4096}, make_running_sums(1));
  add("scan/columns", "cumsum along axis 0 of", {65536, 4096}, make_running_sums(0));
  add("scan/rows-odd", "cumsum along axis 1 of", {100'003, 1001}, make_running_sums(1));
  add("scan/rows-of-7", "cumsum along axis 1 of", {15'000'000, 7}, make_running_sums(1));
  add("scan/3-columns", "cumsum along axis 0 of", {30'000'000, 3}, make_running_sums(0));
  add("scan/argwhere", "indices of 1 % of", {1 << 28}, make_argwhere(0.01F));
  add("scan/argwhere-half", "indices of half of", {100'000'007}, make_argwhere(0.5F));
  add("argmin/min-k-16", "the 16 least along axis 1 of", {65536, 4096}, make_min_k(16, 1));
  add("argmin/min-k-64", "the 64 least along axis 1 of", {100'003, 1001}, make_min_k(64, 1));
  add("argmin/min-k-short", "the 4 least along axis 1 of", {3'000'000, 33}, make_min_k(4, 1));
  add("argmin/min-k-columns", "the 16 least along axis 0 of", {25'000, 4001}, make_min_k(16, 0));
  add("argmin/min-k-flat", "the 100 least along axis 1 of", {1, 100'000'007}, make_min_k(100, 1));
  add("argmin/min-k-large", "the 100,000 least along axis 1 of", {1, 30'000'000}, make_min_k(100'000, 1));
}

}  // namespace bench

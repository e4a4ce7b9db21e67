#include <numeric>

#include "support.hpp"

using test::has_command;
using test::has_values;
using test::i64;
using test::list_commands;

namespace {

// Small whole coordinates, so that distances are exact and often tie.
struct point_sets {
  point_sets(const q::context& ctx, i64 row_count, i64 column_count, i64 dimension_count)
      : rows(row_count), columns(column_count) {
    test::random_generator random(row_count + dimension_count);
    const auto draw_points = [&](const q::dims& shape) {
      test::host_array<float> points{shape, random.values<float>(test::count_elements(shape), -4, 4)};
      for (float& value : points.values) value = std::round(value);
      return points;
    };
    const auto a = draw_points({rows, 1, dimension_count}), b = draw_points({columns, dimension_count});
    for (i64 pair = 0; pair < rows * columns; ++pair) {
      float distance = 0;
      for (i64 k = 0; k < dimension_count; ++k)
        distance += std::pow(
            a.values[pair / columns * dimension_count + k] - b.values[pair % columns * dimension_count + k], 2.F);
      distances.push_back(distance);
    }
    differences = test::make_scattered(ctx, a, random) - q::upload(ctx, b.values, b.shape);
  }

  q::expression<float> get_distances() const { return q::lazy_sum(differences * differences, 2); }

  // The `k` nearest columns of each row.
  std::vector<i64> list_nearest(i64 k) const {
    std::vector<i64> nearest, order(columns);
    for (i64 row = 0; row < rows; ++row) {
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](i64 column) { return distances[row * columns + column]; });
      nearest.insert(nearest.end(), order.begin(), order.begin() + k);
    }
    return nearest;
  }

  i64 rows, columns;
  std::vector<float> distances;
  q::expression<float> differences;
};

}  // namespace

TEST_CASE("lazy sums over pairs are tiled, for a store and for a reduction") {
  ON_EVERY_PATH(ctx);
  const auto [rows, columns, dimensions] = GENERATE(std::tuple(203, 19, 7), std::tuple(21, 1100, 150));
  CAPTURE(rows);
  const point_sets points(ctx, rows, columns, dimensions);
  CHECK_THAT(list_commands(ctx, [&] { CHECK_THAT(points.get_distances(), has_values(points.distances)); }),
             has_command("map_pairs"));
  CHECK_THAT(list_commands(ctx,
                           [&] {
                             CHECK_THAT(q::argmin(points.get_distances(), {.axis = 1}).indices,
                                        has_values(points.list_nearest(1)));
                           }),
             has_command("reduce_pairs"));
}

TEST_CASE("several reductions over the same pairs are one kernel, and nearest neighbours store blocks") {
  ON_EVERY_PATH(ctx);
  const point_sets points(ctx, 900, 1000, 5);
  std::vector<double> means(points.columns), maxima(points.columns);
  for (i64 pair = 0; pair < std::ssize(points.distances); ++pair) {
    means[pair % points.columns] += points.distances[pair] / 900.0;
    maxima[pair % points.columns] = std::max<double>(maxima[pair % points.columns], points.distances[pair]);
  }
  const auto distances = points.get_distances();
  const auto commands = list_commands(ctx, [&] {
    const auto [mean, maximum] = ctx.fuse([&] { return std::pair(q::mean(distances, {0}), q::max(distances, {0})); });
    CHECK_THAT(mean, has_values(means, 1e-6));
    CHECK_THAT(maximum, has_values(maxima));
  });
  CHECK(std::ranges::count(commands, "reduce_pairs") == 1);

  const auto average = [&] {
    CHECK_THAT(q::mean(distances), has_values(std::vector{std::reduce(means.begin(), means.end()) / 1000}, 1e-6));
  };
  CHECK_THAT(list_commands(ctx, average), has_command("reduce_pairs"));

  const auto find_nearest = [&] {
    CHECK_THAT(q::select_min_k(distances, 3, {.axis = 1}).indices, has_values(points.list_nearest(3)));
  };
  CHECK(std::ranges::count(list_commands(ctx, find_nearest), "map_pairs") == 2);
}

TEST_CASE("a sum like a matrix product is tiled, in batches too") {
  ON_EVERY_PATH(ctx);
  test::random_generator random(5);
  const test::host_array<int> a{{40, 18, 9, 1}, random.values<int>(6480, -4e4, 4e4)};
  const test::host_array<int> b{{40, 1, 9, 17}, random.values<int>(6120, -4e4, 4e4)};
  std::vector<i64> expected(12'240);
  test::for_each_index({40, 18, 9, 17},
                       [&](const q::dims& i) { expected[(i[0] * 18 + i[1]) * 17 + i[3]] += a[i] * b[i]; });
  const auto multiply = [&] {
    CHECK_THAT(q::sum(q::upload(ctx, a.values, a.shape) * q::upload(ctx, b.values, b.shape), {2}),
               has_values(expected));
  };
  CHECK_THAT(list_commands(ctx, multiply), has_command("map_pairs"));
}

TEST_CASE("few tiles split a long axis, of a mean or of a minimum", "[quick]") {
  ON_EVERY_PATH(ctx);
  const test::host_array<float> host{{4001, 6}, test::random_generator(8).values<float>(24'006, 1, 2)};
  std::vector<double> means(36), minima(36, test::inf);
  test::for_each_index({4001, 6, 6}, [&](const q::dims& i) {
    const float product = host[{i[0], i[1]}] * host[{i[0], i[2]}];
    means[i[1] * 6 + i[2]] += product / 4001.0;
    minima[i[1] * 6 + i[2]] = std::min<double>(minima[i[1] * 6 + i[2]], product);
  });
  const auto x = q::upload(ctx, host.values, host.shape);
  const auto products = x.reshape({-1, 6, 1}) * x.reshape({-1, 1, 6});
  const auto commands = list_commands(ctx, [&] {
    CHECK_THAT(q::mean(products, {0}), has_values(means, 1e-6));
    CHECK_THAT(q::min(products, {0}), has_values(minima));
  });
  CHECK(std::ranges::count(commands, "map_pairs") == 2);
  CHECK_THAT(commands, has_command("combine_partials"));
}

TEST_CASE("outputs along a short axis share a pair's subexpression") {
  ON_EVERY_PATH(ctx);
  const i64 count = 1100;
  const std::vector<float> positions = test::random_generator(6).values<float>(3 * count, 0, 1);
  std::vector<double> expected(3 * count);
  for (i64 i = 0; i < count; ++i)
    for (i64 j = 0; j < count; ++j) {
      const auto get_difference = [&](i64 c) { return double{positions[c * count + j]} - positions[c * count + i]; };
      const double weight =
          1 / std::sqrt(std::pow(std::hypot(get_difference(0), get_difference(1), get_difference(2)), 2) + 1);
      for (i64 c = 0; c < 3; ++c) expected[c * count + i] += weight * get_difference(c);
    }
  const auto x = q::upload(ctx, positions);
  const auto d = x.reshape({3, 1, count}) - x.reshape({3, count, 1});
  const auto compute_forces = [&] {
    CHECK_THAT(q::sum(d * q::rsqrt(q::lazy_sum(d * d, 0) + 1), {2}), has_values(expected, 0, 1e-3));
  };
  const auto commands = list_commands(ctx, compute_forces);
  CHECK(commands[0] == "reduce_columns");
}

TEST_CASE("an expensive subexpression that is broadcast is computed once") {
  ON_EVERY_PATH(ctx);
  const std::vector<float> values = test::random_generator(7).values<float>(3000, 0, 9);
  std::vector<double> expected(9);
  for (const float value : values) expected[static_cast<int>(value)] += std::hypot(value, 2.0);
  const auto x = q::upload(ctx, values, {3000, 1});
  const auto sum_bins = [&] {
    return q::sum(q::where(q::cast<int>(x) == q::iota<int>(ctx, 9), q::hypot(x, 2), 0), {0});
  };
  CHECK(list_commands(ctx, [&] { CHECK_THAT(sum_bins(), has_values(expected, 1e-5)); })[0] == "map");

  // A look-up still reports to the result.
  const auto looked_up = q::map(q::formula<float>("i, t", "t(i)"), q::iota<int>(ctx, 3001), q::whole(x.reshape({-1})));
  CHECK_THROWS_AS(q::sum(looked_up * x.slice(0, 0, 9), {1}).to_vector(), q::range_error);
}

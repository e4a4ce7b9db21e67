#include "filter/reference.hpp"

using test::i64;

namespace {

struct random_filter {
  q::dims shape;
  q::dims window;
  q::filter_options options;

  explicit random_filter(test::random_generator& random)
      : shape(random.shape(random.between(1, 4), random.pick({500, 8000}))) {
    if (random.is_drawn(0.6))
      options.boundary = static_cast<q::boundary>(random.between(0, 5));
    else
      for (const int mode : random.values<int>(std::ssize(shape), 0, 6))
        options.boundaries.push_back(static_cast<q::boundary>(mode));
    options.value = random.between(0, 100);
    window = options.origin = q::dims::filled(shape.size(), 0);
    i64 budget = 1'500'000 / test::count_elements(shape);
    int filter_on_host = 0;
    for (const i64 axis : random.permutation(shape.size())) {
      i64 extent = filter_on_host == 3
                       ? 1
                       : random.pick<i64>({1, 2, 3, 3, 4, 5, 6, random.between(7, 20), random.between(20, 300)});
      extent = std::min(
          extent, test::get_boundary(options, axis) == q::boundary::valid ? std::min(budget, shape[axis]) : budget);
      budget /= extent;
      filter_on_host += extent > 1 ? 1 : 0;
      window[axis] = extent;
      if (random.is_drawn(0.3)) options.origin[axis] = random.between(-(extent / 2), (extent - 1) / 2);
    }
  }
};

// `which` is 0 for the minimum, 1 for the maximum and 2 for any rank.
template <class T>
void check_rank(const q::array<T>& x, const test::host_array<T>& host, const random_filter& filter, i64 which,
                test::random_generator& random) {
  const bool holes = random.is_drawn(0.5);
  CAPTURE(holes);
  test::host_array<std::uint8_t> marks{
      filter.window, random.values<std::uint8_t>(test::count_elements(filter.window), holes ? 0 : 1, 3)};
  marks.values.back() = 1;
  const i64 rank = random.between(0, std::ssize(marks.values) - std::ranges::count(marks.values, 0) - 1);
  const auto expected = test::filter_on_host(host, filter.window, filter.options, [&](const auto&, const auto& all) {
    std::vector<long double> values;
    for (std::size_t i = 0; i < all.size(); ++i)
      if (marks.values[i] != 0) values.push_back(all[i]);
    if (test::has_nan(values)) return static_cast<long double>(test::nan);
    const auto chosen = values.begin() + std::array<i64, 3>{0, std::ssize(values) - 1, rank}[which];
    std::ranges::nth_element(values, chosen);
    return *chosen;
  });
  const auto run = [&](const auto& window) {
    if (which == 2) return q::rank_filter(x, rank, window, filter.options);
    return which == 0 ? q::minimum_filter(x, window, filter.options) : q::maximum_filter(x, window, filter.options);
  };
  CHECK_THAT(holes ? run(test::make_scattered(x.context(), marks, random)) : run(filter.window),
             test::has_values(expected));
}

template <class T>
void check_mean(const q::array<T>& x, const test::host_array<T>& host, const random_filter& filter) {
  CHECK_THAT(q::uniform_filter(x, filter.window, filter.options),
             test::has_values(test::compute_means(host, filter.window, filter.options), 0, 1e-4));
}

template <class T>
void check_gaussian(const q::array<T>& x, const test::host_array<T>& host, random_filter filter) {
  std::vector<double> sigmas;
  for (const i64 extent : filter.window) sigmas.push_back(std::floor(static_cast<double>(extent - 1) / 2) / 4);
  filter.options.origin = {};
  CHECK_THAT(q::gaussian_filter(x, sigmas, filter.options),
             test::has_values(test::compute_gaussian(host, sigmas, filter.options), 0, 3e-4));
}

// The difference between two opposite corners of the window, one of them in a second field.
template <class T>
void check_formula(const q::array<T>& x, const test::host_array<T>& host, const random_filter& filter) {
  std::string first;
  std::string last;
  for (std::size_t axis = 0; axis < filter.window.size(); ++axis) {
    const i64 centre = filter.window[axis] / 2 + filter.options.origin[axis];
    first += (axis > 0 ? ", " : "") + std::to_string(-centre);
    last += (axis > 0 ? ", " : "") + std::to_string(filter.window[axis] - 1 - centre);
  }
  const q::formula<float> corners("a, k, b", "k * a(" + first + ") - b(" + last + ")");
  const auto expected = test::filter_on_host(host, filter.window, filter.options, [](const auto&, const auto& values) {
    return 3 * values.front() - values.back();
  });
  CHECK_THAT(q::stencil(std::tuple(x, 3, q::cast<float>(x)), filter.window, corners, filter.options),
             test::has_values(expected));
}

template <class T>
void check_correlate(const q::array<T>& x, const test::host_array<T>& host, random_filter filter,
                     test::random_generator& random) {
  q::dims shape = filter.window;
  if (const i64 axis = random.between(0, std::ssize(shape) - 1); shape[axis] == 1) {
    filter.options.channel_axis = axis;
    shape[axis] = host.shape[axis];
  }
  // Small whole numbers, so that sums are exact in any order.
  const auto whole = random.values<int>(test::count_elements(shape), std::is_signed_v<T> ? -4 : 0, 5);
  const test::host_array<T> weights{shape, {whole.begin(), whole.end()}};
  const i64 channel_axis = filter.options.channel_axis.value_or(-1);
  CAPTURE(channel_axis);
  const auto expected =
      test::filter_on_host(host, filter.window, filter.options, [&](const q::dims& index, const auto& values) {
        long double sum = 0;
        std::size_t next = 0;
        test::for_each_index(filter.window, [&](q::dims tap) {
          if (channel_axis >= 0) tap[channel_axis] = index[channel_axis];
          const long double value = values[next++];
          if (weights[tap] != 0) sum += value * weights[tap];
        });
        return sum;
      });
  CHECK_THAT(q::correlate(x, test::make_scattered(x.context(), weights, random), filter.options),
             test::has_values(expected));
}

template <class T>
void check_random_filter(const q::context& ctx, i64 which, test::random_generator& random) {
  const random_filter filter(random);
  const auto whole = random.values<int>(test::count_elements(filter.shape), std::is_signed_v<T> ? -120 : 0, 120);
  test::host_array<T> host{filter.shape, {whole.begin(), whole.end()}};
  if constexpr (std::floating_point<T>)
    if (random.is_drawn(0.5))
      host.values[random.between(0, std::ssize(whole) - 1)] = random.pick({test::nan, -test::nan, test::inf});
  const auto x = test::make_scattered(ctx, host, random);
  CAPTURE(sizeof(T), filter.shape, x.strides(), x.offset(), filter.window, filter.options.origin,
          filter.options.boundary, filter.options.boundaries, which);
  if (which < 3) check_rank(x, host, filter, which, random);
  if (which == 3) check_correlate(x, host, filter, random);
  if (which == 4) check_mean(x, host, filter);
  if (which == 5) check_gaussian(x, host, filter);
  if (which == 6) check_formula(x, host, filter);
}

}  // namespace

TEST_CASE("large windows of 8 and 16 bits agree with the host", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 5, [&](int seed, test::random_generator& random) {
    const auto check = [&]<class T>(T) {
      random_filter filter(random);
      const bool is_volume = random.is_drawn(0.3);
      filter.shape = {is_volume ? 9 : 1, random.between(20, 45), random.between(20, 45)};
      filter.window = {is_volume ? 3 : 1, random.between(12, 16), random.between(16, 19)};
      filter.options = {.boundary = static_cast<q::boundary>(random.between(0, 5)), .value = 5};
      const double limit = random.pick({1.0, 0.01});
      const test::host_array<T> host{
          filter.shape, random.values<T>(test::count_elements(filter.shape), std::numeric_limits<T>::lowest() * limit,
                                         std::numeric_limits<T>::max() * limit)};
      CAPTURE(sizeof(T), filter.shape, filter.window, filter.options.boundary);
      check_rank(q::upload(ctx, host.values, host.shape), host, filter, 2, random);
    };
    seed % 2 == 0 ? check(std::uint8_t()) : check(std::int16_t());
  });
}

TEST_CASE("random filters agree with the host", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 14, [&](int seed, test::random_generator& random) {
    const std::array checks{check_random_filter<float>, check_random_filter<std::uint8_t>, check_random_filter<float>,
                            check_random_filter<std::int16_t>,
                            test::has_double() ? check_random_filter<double> : check_random_filter<i64>};
    checks[seed % checks.size()](ctx, (seed + 2 * static_cast<int>(path_)) % 7, random);
  });
}

TEST_CASE("long work is split into several launches for a watchdog") {
  const q::context ctx;
  ctx.tune(q::device_class::gpu);
  ctx.tune("limit.units", 2);
  ctx.tune("limit.launch_work", 100);
  test::random_generator random(1);
  const test::host_array<float> host{{700, 300}, random.values<float>(210'000, 0, 1)};
  const auto x = q::upload(ctx, host.values, host.shape);
  q::array<float> means;
  CHECK(ctx.profile([&] { means = q::uniform_filter(x, 3); }).commands.size() > 1);
  CHECK_THAT(means, test::has_values(test::compute_means(host, {3, 3}, {}), 0, 1e-5));
}

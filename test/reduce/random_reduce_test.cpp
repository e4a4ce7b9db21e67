#include "support.hpp"

using test::i64;

namespace {

struct statistics {
  long double sum = 0, magnitude = 0, minimum = test::inf, maximum = -test::inf;
  i64 count = 0, nans = 0;
};

template <class T>
std::vector<statistics> compute_statistics(const test::host_array<T>& host, const q::dims& kept_shape) {
  std::vector<statistics> all(test::count_elements(kept_shape));
  test::for_each_index(host.shape, [&](const q::dims& index) {
    statistics& s = all[test::get_position(kept_shape, index)];
    const long double value = host[index];
    if (std::isnan(value)) {
      ++s.nans;
      return;
    }
    s = {s.sum + value,
         s.magnitude + std::abs(value),
         std::min(s.minimum, value),
         std::max(s.maximum, value),
         s.count + 1,
         s.nans};
  });
  return all;
}

template <class T>
void check_random_reduction(const q::context& ctx, test::random_generator& random) {
  const q::dims shape = random.shape(random.between(1, 4), random.pick({300, 5000, 60000}));
  test::host_array<T> host{shape, random.values<T>(test::count_elements(shape), std::is_signed_v<T> ? -120 : 0, 120)};
  if constexpr (std::floating_point<T>)
    for (i64 n = random.pick<i64>({0, 0, 3, std::ssize(host.values)}); n > 0; --n)
      host.values[random.between(0, std::ssize(host.values) - 1)] = test::nan;

  q::reduce_options options{.keep_dims = random.is_drawn(0.3), .skip_nan = random.is_drawn(0.4)};
  q::dims kept = shape;
  for (const i64 axis : random.permutation(shape.size())) {
    if (!options.axes.empty() && random.is_drawn(0.65)) continue;
    options.axes.push_back(axis);
    kept[axis] = 1;
  }
  const auto x = test::make_scattered(ctx, host, random);
  const i64 which = random.between(0, 3);
  CAPTURE(sizeof(T), shape, x.strides(), x.offset(), options.axes, options.skip_nan, which);

  const auto all = compute_statistics(host, kept);
  std::vector<long double> expected;
  double magnitude = 0;
  for (const statistics& s : all) {
    const bool spoilt = (s.nans > 0 && !options.skip_nan) || (s.count == 0 && which != 0);
    expected.push_back(spoilt ? test::nan : std::array{s.sum, s.sum / s.count, s.minimum, s.maximum}[which]);
    magnitude = std::max<double>(magnitude, s.magnitude);
  }
  const double bound = 128 * std::numeric_limits<T>::epsilon();
  if (which == 0) CHECK_THAT(q::sum(x, options), test::has_values(expected, 0, bound * magnitude));
  if (which == 1) CHECK_THAT(q::mean(x, options), test::has_values(expected, std::integral<T> ? 1e-6 : 0, bound * 120));
  if (which == 2) CHECK_THAT(q::min(x, options), test::has_values(expected));
  if (which == 3) CHECK_THAT(q::max(x, options), test::has_values(expected));
}

}  // namespace

TEST_CASE("random reductions agree with the host", "[quick]") {
  ON_EVERY_PATH(ctx);
  test::for_each_seed(path_, 16, [&](int seed, test::random_generator& random) {
    const std::array checks{check_random_reduction<float>,
                            check_random_reduction<std::uint8_t>,
                            check_random_reduction<float>,
                            check_random_reduction<std::int16_t>,
                            test::has_double() ? check_random_reduction<double> : check_random_reduction<i64>,
                            check_random_reduction<int>};
    checks[seed % checks.size()](ctx, random);
  });
}

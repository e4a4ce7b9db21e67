#include <fmt/format.h>

#include "support.hpp"

namespace {

struct math_function {
  const char* call;
  double max_ulp_count;  // OpenCL's bound
  long double (*compute)(long double x, long double y);
};

#define MATH_FUNCTION(call, max_ulp_count)                                                                         \
  math_function {                                                                                                  \
#call, max_ulp_count, []([[maybe_unused]] long double x, [[maybe_unused]] long double y) { return std::call; } \
  }
const std::array math_functions{
    MATH_FUNCTION(exp(x), 3),   MATH_FUNCTION(exp2(x), 3),     MATH_FUNCTION(expm1(x), 3),   MATH_FUNCTION(sinh(x), 4),
    MATH_FUNCTION(cosh(x), 4),  MATH_FUNCTION(tanh(x), 5),     MATH_FUNCTION(log(x), 3),     MATH_FUNCTION(log2(x), 3),
    MATH_FUNCTION(log10(x), 3), MATH_FUNCTION(log1p(x), 2),    MATH_FUNCTION(pow(x, y), 16), MATH_FUNCTION(cbrt(x), 2),
    MATH_FUNCTION(atan(x), 5),  MATH_FUNCTION(atan2(x, y), 6), MATH_FUNCTION(asin(x), 4),    MATH_FUNCTION(acos(x), 4),
    MATH_FUNCTION(erf(x), 16),  MATH_FUNCTION(hypot(x, y), 4), MATH_FUNCTION(sin(x), 4),     MATH_FUNCTION(cos(x), 4),
    MATH_FUNCTION(tan(x), 5)};

// Every pair of special values, and then values of every magnitude, near 1, and at the edge of overflow in a power.
template <class T>
std::array<std::vector<T>, 2> make_math_arguments(int count) {
  using limits = std::numeric_limits<T>;
  std::vector<T> special{
      0, 1, 2, 3, 0.5, limits::denorm_min(), limits::min(), limits::max(), limits::infinity(), limits::quiet_NaN()};
  for (const T value : std::vector(special)) special.push_back(-value);
  std::array<std::vector<T>, 2> arguments;
  for (std::size_t i = 0; i < special.size() * special.size(); ++i) {
    arguments[0].push_back(special[i / special.size()]);
    arguments[1].push_back(special[i % special.size()]);
  }
  test::random_generator random(1);
  const double max_logarithm = std::log(limits::max());
  const auto draw = [&] {
    const double magnitude = std::exp(random.real(-1.04, 0.999) * max_logarithm);
    return random.pick({magnitude, -magnitude, random.real(-1, 1), random.real(0.6, 1.5), random.real(-7, 7),
                        random.real(-1.2, 1.05) * max_logarithm,
                        static_cast<double>(random.between(1, 1'000'000)) * std::acos(0.0)});
  };
  for (int i = 0; i < count; ++i) {
    arguments[0].push_back(static_cast<T>(draw()));
    arguments[1].push_back(static_cast<T>(
        i % 2 == 0 ? draw() : random.real(-1, 1) * max_logarithm / std::log(std::abs(arguments[0].back()))));
  }
  return arguments;
}

template <class T>
double count_ulps(T actual, long double expected) {
  using limits = std::numeric_limits<T>;
  if (std::isnan(expected) || std::isnan(actual)) return std::isnan(expected) == std::isnan(actual) ? 0 : test::inf;
  if (std::signbit(expected) != std::signbit(actual)) return test::inf;
  if (actual == static_cast<T>(expected)) return 0;
  const int exponent = std::max(std::ilogb(expected), limits::min_exponent - 1) - (limits::digits - 1);
  return static_cast<double>(std::ldexp(std::abs(actual - expected), -exponent));
}

template <class T>
void check_math_functions(int count) {
  const auto& ctx = test::context();
  std::string body;
  for (std::size_t i = 0; i < math_functions.size(); ++i)
    body += fmt::format("f == {} ? {} : ", i, math_functions[i].call);
  const q::formula<T> any_function("f, x, y", body + "0");
  const auto [xs, ys] = make_math_arguments<T>(count);
  const auto x = q::upload(ctx, xs), y = q::upload(ctx, ys);
  for (int f = 0; f < std::ssize(math_functions); ++f) {
    const std::vector<T> actual = q::map(any_function, f, x, y).to_vector();
    std::pair<double, std::size_t> worst;
    for (std::size_t i = 0; i < xs.size(); ++i)
      worst = std::max(worst, {count_ulps(actual[i], math_functions[f].compute(xs[i], ys[i])), i});
    INFO(fmt::format("{} = {} for x = {}, y = {} of {} bytes", math_functions[f].call, actual[worst.second],
                     xs[worst.second], ys[worst.second], sizeof(T)));
    CHECK(worst.first <= math_functions[f].max_ulp_count);
  }
}

}  // namespace

TEST_CASE("math functions keep OpenCL's error bounds") {
  check_math_functions<float>(test::get_round_count(20'000));
  if (test::has_double()) check_math_functions<double>(test::get_round_count(20'000));
}

TEST_CASE("whole powers and their logarithms and roots are exact on PoCL") {
  const auto& ctx = test::context();
  if (ctx.device().platform().name() != "Portable Computing Language" || !test::has_double()) return;
  std::vector<double> bases, exponents, powers;
  for (std::int64_t base = 2; base < 300; ++base)
    for (std::int64_t exponent = 1, power = base; power < 1LL << 52; ++exponent, power *= base) {
      bases.push_back(static_cast<double>(base));
      exponents.push_back(static_cast<double>(exponent));
      powers.push_back(static_cast<double>(power));
    }
  const q::formula<bool> is_exact("base, exponent, power", R"(
    (pow(base, exponent) == power && (base != 10 || log10(power) == exponent) && (base != 2 || log2(power) == exponent) &&
     (exponent != 3 || cbrt(power) == base) && pow((double2)2, (double2)3).y == 8))");
  CHECK(q::sum(!q::map(is_exact, q::upload(ctx, bases), q::upload(ctx, exponents), q::upload(ctx, powers))).item() ==
        0);
}

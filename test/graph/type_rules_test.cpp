// Every operator and math function over every pair of types, at their extremes, against wider host types.
#include <numbers>
#include <span>

#include "support.hpp"

using test::i64;

namespace {

// `long double` holds every operand exactly, and 128 bits every integer result before it wraps.
using real = long double;
__extension__ using wide = __int128;
__extension__ using unsigned_wide = unsigned __int128;

using real_types = std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                              std::int64_t, std::uint64_t, float, double>;
using scalar_types = std::tuple<bool, std::uint8_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, double>;

// The checks take types at run time, so that only the calls themselves are instantiated for each pair.
struct type_info {
  bool is_integer;
  int bit_count;
  real lowest;
  real highest;

  bool operator==(const type_info&) const = default;
  bool holds(real value) const { return value >= lowest && value <= highest; }
  real round(real value) const { return bit_count == 32 ? static_cast<float>(value) : static_cast<double>(value); }
  real wrap(wide value) const {
    if (highest == 1) return value != 0;
    const auto span = static_cast<unsigned_wide>(1) << bit_count;
    return static_cast<real>(static_cast<unsigned_wide>(value - static_cast<wide>(lowest)) % span) + lowest;
  }
};

template <class T>
constexpr type_info info_of{std::integral<T>, 8 * sizeof(T), std::numeric_limits<T>::lowest(),
                            std::numeric_limits<T>::max()};

template <class T>
std::vector<T> get_extremes() {
  std::vector<T> values{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
  for (const real value : {0.L, 1.L, -1.L, 2.L, -7.L, 16777217.L, 0x1p53L + 1, 0x1p63L})
    if (info_of<T>.holds(value) && std::ranges::count(values, static_cast<T>(value)) == 0)
      values.push_back(static_cast<T>(value));
  if constexpr (std::floating_point<T>) values.insert(values.end(), {T(2.5), T(0x1p31), T(test::inf), T(test::nan)});
  return values;
}

template <class T>
q::array<T> upload_values(const std::vector<T>& values, const q::dims& shape) {
  const auto memory = std::make_unique<T[]>(values.size());
  std::ranges::copy(values, memory.get());
  return q::upload(test::context(), std::span(memory.get(), values.size()), shape);
}

struct operand_info {
  type_info type;
  std::vector<real> values;
  bool is_scalar;
};

struct result {
  std::string name;
  type_info type;
  std::optional<q::expression<i64>> bits{};  ///< none if the call threw
};

template <class T>
q::expression<i64> to_bits(const q::expression<T>& values) {
  static const q::formula<i64> reinterpret("v", "as_long(v)");
  if constexpr (std::integral<T>) return q::cast<i64>(values);
  return q::map(reinterpret, q::cast<double>(values));
}

#define ADD_RESULT(name, ...)                                                       \
  try {                                                                             \
    results.push_back({name, info_of<typename decltype(__VA_ARGS__)::value_type>}); \
    results.back().bits = to_bits(__VA_ARGS__);                                     \
  } catch (const q::argument_error&) {                                              \
  }
#define ADD_OPERATOR(op) ADD_RESULT(#op, a op b)
#define ADD_FUNCTION(name, ...) ADD_RESULT(#name, q::name(__VA_ARGS__))

// clang-format off
template <class A, class B>
std::vector<result> apply_binary(const A& a, const B& b) {
  std::vector<result> results;
  ADD_OPERATOR(+) ADD_OPERATOR(-) ADD_OPERATOR(*) ADD_OPERATOR(/) ADD_OPERATOR(&&) ADD_OPERATOR(||)
  ADD_OPERATOR(==) ADD_OPERATOR(!=) ADD_OPERATOR(<) ADD_OPERATOR(<=) ADD_OPERATOR(>) ADD_OPERATOR(>=)
  ADD_FUNCTION(minimum, a, b) ADD_FUNCTION(maximum, a, b) ADD_FUNCTION(mod, a, b) ADD_FUNCTION(floor_divide, a, b)
  ADD_FUNCTION(fmin, a, b) ADD_FUNCTION(fmax, a, b) ADD_FUNCTION(minmag, a, b) ADD_FUNCTION(maxmag, a, b)
  ADD_FUNCTION(fmod, a, b) ADD_FUNCTION(remainder, a, b) ADD_FUNCTION(copysign, a, b) ADD_FUNCTION(fdim, a, b)
  ADD_FUNCTION(hypot, a, b) ADD_FUNCTION(atan2, a, b) ADD_FUNCTION(nextafter, a, b) ADD_FUNCTION(fma, a, b, b)
  ADD_FUNCTION(atan2pi, a, b)
  if constexpr (requires { a % b; }) {
    ADD_OPERATOR(%) ADD_OPERATOR(&) ADD_OPERATOR(|) ADD_OPERATOR(^) ADD_OPERATOR(<<) ADD_OPERATOR(>>)
    // A negative exponent is an error.
    if constexpr (q::array_like<B>) { ADD_FUNCTION(pow, a, q::where(b < 0, decltype(b.item()){}, b)) }
    else if (b >= B{}) { ADD_FUNCTION(pow, a, b) }
  } else {
    ADD_FUNCTION(pow, a, b)
  }
  return results;
}

#define UNARY_FUNCTIONS(USE)                                                                                        \
  USE(sin) USE(cos) USE(tan) USE(asin) USE(acos) USE(atan) USE(sinh) USE(cosh) USE(tanh) USE(asinh) USE(acosh)      \
  USE(atanh) USE(exp) USE(exp2) USE(expm1) USE(log) USE(log2) USE(log10) USE(log1p) USE(logb) USE(sqrt) USE(cbrt)   \
  USE(erf) USE(erfc) USE(ceil) USE(floor) USE(trunc) USE(rint) USE(round) USE(fabs) USE(abs) USE(isnan) USE(isinf)  \
  USE(isfinite)
#define OPENCL_FUNCTIONS(USE)                                                                                       \
  USE(asinpi, std::asin(x) / pi) USE(acospi, std::acos(x) / pi) USE(atanpi, std::atan(x) / pi)                      \
  USE(degrees, x / pi * 180) USE(radians, x / 180 * pi) USE(exp10, std::pow(10.L, x)) USE(rsqrt, 1 / std::sqrt(x))  \
  USE(sign, x > 0 ? 1 : x < 0 ? -1 : x) USE(signbit, std::signbit(x)) USE(lgamma, std::lgamma(x))                   \
  USE(tgamma, std::tgamma(x)) USE(sinpi, compute_sinpi(x)) USE(cospi, compute_sinpi(std::fmod(x, 2) + 0.5L))        \
  USE(tanpi, compute_sinpi(x) / compute_sinpi(std::fmod(x, 2) + 0.5L))

template <class A>
std::vector<result> apply_unary(const A& a) {
  std::vector<result> results;
#define ADD_UNARY(name, ...) ADD_FUNCTION(name, a)
#define ADD_STANDARD(name) ADD_FUNCTION(name, a)
  UNARY_FUNCTIONS(ADD_STANDARD) OPENCL_FUNCTIONS(ADD_UNARY) ADD_RESULT("negate", -a) ADD_RESULT("!", !a)
  return results;
}

real compute_sinpi(real x) {
  return std::fmod(x, 1) == 0 ? 0 : std::sin(std::numbers::pi_v<real> * std::fmod(x, 2));
}

real compute_unary(const std::string& name, real x) {
  constexpr real pi = std::numbers::pi_v<real>;
#define COMPUTE(function, ...) if (name == #function) return __VA_ARGS__;
#define COMPUTE_STANDARD(function) COMPUTE(function, std::function(x))
  UNARY_FUNCTIONS(COMPUTE_STANDARD) OPENCL_FUNCTIONS(COMPUTE)
  return name == "negate" ? -x : x == 0;
}

#define COMPUTE_OPERATOR(op) if (name == #op) return a op b;

std::optional<bool> compute_comparison(const std::string& name, real a, real b) {
  COMPUTE_OPERATOR(==) COMPUTE_OPERATOR(!=) COMPUTE_OPERATOR(<) COMPUTE_OPERATOR(<=) COMPUTE_OPERATOR(>)
  COMPUTE_OPERATOR(>=) COMPUTE_OPERATOR(&&) COMPUTE_OPERATOR(||)
  return std::nullopt;
}

real select_by_magnitude(const std::string& name, real a, real b) {
  if (std::abs(a) == std::abs(b) || std::isnan(a - b)) return name == "minmag" ? std::fmin(a, b) : std::fmax(a, b);
  return (std::abs(a) < std::abs(b)) == (name == "minmag") ? a : b;
}

real compute_floating(const std::string& name, real a, real b, const type_info& type) {
  COMPUTE_OPERATOR(+) COMPUTE_OPERATOR(-) COMPUTE_OPERATOR(*) COMPUTE_OPERATOR(/)
#define COMPUTE_BINARY(function) COMPUTE(function, std::function(a, b))
  COMPUTE_BINARY(fmin) COMPUTE_BINARY(fmax) COMPUTE_BINARY(fmod) COMPUTE_BINARY(remainder) COMPUTE_BINARY(copysign)
  COMPUTE_BINARY(fdim) COMPUTE_BINARY(hypot) COMPUTE_BINARY(atan2) COMPUTE_BINARY(pow) COMPUTE(fma, std::fma(a, b, b))
  COMPUTE(minimum, std::isnan(a) || a < b ? a : b) COMPUTE(maximum, std::isnan(a) || a > b ? a : b)
  COMPUTE(nextafter, type.bit_count == 32 ? std::nextafterf(a, b) : std::nextafter(double(a), double(b)))
  COMPUTE(atan2pi, std::atan2(a, b) / std::numbers::pi_v<real>)
  const real rest = std::fmod(a, b);
  const bool is_rounded_up = rest != 0 && (rest < 0) != (b < 0);
  COMPUTE(mod, is_rounded_up ? rest + b : rest)
  COMPUTE(floor_divide, b == 0 ? a / b : std::rint((a - rest) / b) - is_rounded_up)
  return select_by_magnitude(name, a, b);
}

wide compute_integer(const std::string& name, wide a, wide b, const type_info& type) {
  const auto multiply = [](unsigned_wide x, unsigned_wide y) { return static_cast<wide>(x * y << 1 >> 1); };
  COMPUTE_OPERATOR(+) COMPUTE_OPERATOR(-) COMPUTE_OPERATOR(&) COMPUTE_OPERATOR(|) COMPUTE_OPERATOR(^)
  COMPUTE(*, multiply(a, b) & ~0ULL) COMPUTE(fma, (multiply(a, b) & ~0ULL) + b)
  COMPUTE(<<, b < 0 || b >= type.bit_count ? 0 : multiply(a, wide{1} << b) & ~0ULL)
  COMPUTE(>>, a >> (b < 0 || b >= type.bit_count ? 100 : b))
  if (name == "pow") {
    wide power = 1;
    for (; b > 0; b /= 2, a = multiply(a, a)) power = b % 2 == 1 ? multiply(power, a) : power;
    return power & ~0ULL;
  }
  const bool divides = name == "/" || name == "%" || name.ends_with("mod") || name == "floor_divide" || name == "remainder";
  if (divides && b == 0) return 0;
  COMPUTE_OPERATOR(/) COMPUTE_OPERATOR(%) COMPUTE(mod, (a % b + b) % b) COMPUTE(floor_divide, (a - (a % b + b) % b) / b)
  COMPUTE(fdim, a > b ? a - b : 0)
  return static_cast<wide>(compute_floating(name, static_cast<real>(a), static_cast<real>(b), type));
}
// clang-format on

// The manual's rule, by ranges.
type_info get_expected_sum_type(const operand_info& a, const operand_info& b) {
  const auto is_double = [](const operand_info& operand) {
    return !operand.is_scalar && operand.type == info_of<double>;
  };
  if (!a.type.is_integer || !b.type.is_integer) return is_double(a) || is_double(b) ? info_of<double> : info_of<float>;
  for (const type_info& type : {info_of<std::int32_t>, info_of<std::uint32_t>, info_of<i64>, info_of<std::uint64_t>}) {
    const auto takes = [&](const operand_info& operand) {
      return operand.is_scalar ? operand.type.bit_count <= type.bit_count
                               : type.holds(operand.type.lowest) && type.holds(operand.type.highest);
    };
    if (takes(a) && takes(b)) return type;
  }
  return info_of<i64>;
}

// Evaluates all results in one expression, since a kernel for each would take minutes to compile.
void check_results(const std::vector<result>& results, std::size_t value_count,
                   const std::function<real(const result&, std::size_t)>& compute_expected) {
  const auto index = q::evaluate(q::iota<int>(test::context(), std::ssize(results))).reshape({-1, 1, 1});
  q::expression<i64> all = q::cast<i64>(index);
  for (std::size_t i = 0; i < results.size(); ++i)
    if (results[i].bits) all = q::where(index == static_cast<int>(i), *results[i].bits, all);
  const std::vector<i64> bits = all.to_vector();
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].bits) continue;
    const type_info& type = results[i].type;
    std::vector<real> actual;
    std::vector<real> expected;
    for (std::size_t k = 0; k < value_count; ++k) {
      const i64 value = bits[i * value_count + k];
      actual.push_back(type.is_integer ? type.wrap(value) : std::bit_cast<double>(value));
      expected.push_back(type.is_integer ? compute_expected(results[i], k)
                                         : type.round(compute_expected(results[i], k)));
    }
    CAPTURE(results[i].name);
    const double tolerance = type.is_integer ? 0 : type.bit_count == 32 ? 0x1p-19 : 0x1p-48;
    CHECK_THAT(actual, test::has_values(expected, tolerance,
                                        type.is_integer        ? 0
                                        : type.bit_count == 32 ? 0x1p-126
                                                               : 0x1p-1022));
  }
}

void check_binary(const std::vector<result>& results, const operand_info& a, const operand_info& b) {
  CAPTURE(a.type.highest, a.values, b.type.highest, b.values);
  CHECK(results[0].type == get_expected_sum_type(a, b));
  const operand_info& scalar = a.is_scalar ? a : b;
  const operand_info& other = a.is_scalar ? b : a;
  for (const result& each : results) {
    CAPTURE(each.name);
    const real value = scalar.values[0];
    const bool is_beyond = scalar.is_scalar && !each.type.holds(value) && std::isfinite(value);
    if (!each.bits) CHECK((is_beyond && !compute_comparison(each.name, 0, 0)));
    if (each.name == "+") CHECK(each.bits.has_value() != is_beyond);
  }
  check_results(results, a.values.size() * b.values.size(), [&](const result& each, std::size_t k) -> real {
    real x = a.values[k / b.values.size()];
    real y = b.values[k % b.values.size()];
    if (compute_comparison(each.name, 0, 0)) {
      real& value = a.is_scalar ? x : y;
      const bool is_rounded =
          scalar.is_scalar && !scalar.type.is_integer && !other.type.is_integer && other.type.holds(value);
      if (is_rounded) value = other.type.round(value);
      return *compute_comparison(each.name, x, y);
    }
    if (!each.type.is_integer) return compute_floating(each.name, each.type.round(x), each.type.round(y), each.type);
    return each.type.wrap(compute_integer(each.name, static_cast<wide>(x), static_cast<wide>(y), each.type));
  });
}

template <class T>
operand_info describe_array() {
  const std::vector<T> values = get_extremes<T>();
  return {info_of<T>, {values.begin(), values.end()}, false};
}

template <class T>
q::array<T> upload_extremes(bool as_column) {
  const std::vector<T> values = get_extremes<T>();
  return upload_values(values, as_column ? q::dims(values.size(), 1) : q::dims(values.size()));
}

using check_list = std::vector<std::function<void()>>;

template <class A, class B>
void check_arrays() {
  check_binary(apply_binary(upload_extremes<A>(true), upload_extremes<B>(false)), describe_array<A>(),
               describe_array<B>());
}

template <class A, class S>
void check_scalars() {
  const auto a = upload_extremes<A>(true);
  for (const S value : get_extremes<S>()) {
    const operand_info scalar{info_of<S>, {static_cast<real>(value)}, true};
    check_binary(apply_binary(a, value), describe_array<A>(), scalar);
    if constexpr (sizeof(S) == 8 && std::is_signed_v<S>)
      check_binary(apply_binary(value, a), scalar, describe_array<A>());
  }
}

template <class A>
void check_unary() {
  const operand_info a = describe_array<A>();
  CAPTURE(a.type.highest, a.values);
  check_results(apply_unary(upload_extremes<A>(false)), a.values.size(), [&](const result& each, std::size_t k) {
    if (!each.type.is_integer) return compute_unary(each.name, each.type.round(a.values[k]));
    return each.type.wrap(static_cast<wide>(compute_unary(each.name, a.values[k])));
  });
}

using complex = std::complex<real>;

template <class C>
std::vector<C> get_complex_extremes() {
  using limits = std::numeric_limits<typename C::value_type>;
  return {{1, 0}, {-7, 2}, {16777216, 0}, {limits::max(), limits::max() / 2}, {-limits::min(), limits::min() * 3}};
}

// A result beyond the type's range is infinite in at least one part, and is not compared.
template <class R>
void check_complex_result(const char* name, const q::expression<R>& result, const std::vector<complex>& expected) {
  using limits = std::numeric_limits<decltype(std::real(R()))>;
  CAPTURE(name);
  std::vector<complex> actual;
  for (const R value : result.to_vector())
    actual.push_back(std::abs(expected[actual.size()]) <= limits::max() ? complex(value) : expected[actual.size()]);
  CHECK_THAT(actual, test::has_values(expected, 16 * limits::epsilon(), limits::min()));
}

template <class C, class B>
void check_complex() {
  const std::vector<C> left = get_complex_extremes<C>();
  std::vector<B> right;
  if constexpr (std::is_arithmetic_v<B>) {
    right = get_extremes<B>();
    std::erase_if(right, [](real value) { return value == 0 || !std::isfinite(value); });
  } else {
    right = get_complex_extremes<B>();
  }
  CAPTURE(left, right);
  const auto a = upload_values(left, {left.size(), 1});
  const auto b = upload_values(right, {right.size()});
  const auto compute = [&](const auto& function) {
    std::vector<complex> expected;
    for (const C x : left)
      for (const B y : right) expected.emplace_back(function(complex(x), complex(y)));
    return expected;
  };
  CHECK_THAT(a == b, test::has_values(compute(std::equal_to{})));
  CHECK_THAT(b != a, test::has_values(compute(std::not_equal_to{})));
  check_complex_result("*", a * b, compute(std::multiplies{}));
  check_complex_result("/", a / b, compute(std::divides{}));
  if constexpr (std::same_as<B, C>) {
    check_complex_result("+", a + b, compute(std::plus{}));
    check_complex_result("-", a - b, compute(std::minus{}));
  }
}

template <class A, class... B, class... S>
void add_checks(check_list& checks, std::tuple<B...> /*arrays*/, std::tuple<S...> /*scalars*/) {
  checks.insert(checks.end(), {check_unary<A>, check_arrays<A, B>..., check_scalars<A, S>...});
}

check_list list_checks() {
  check_list checks;
  std::apply([&]<class... A>(A...) { (add_checks<A>(checks, real_types(), scalar_types()), ...); }, real_types());
  std::apply(
      [&]<class... B>(B...) {
        checks.insert(checks.end(),
                      {check_complex<std::complex<float>, B>..., check_complex<std::complex<double>, B>...});
      },
      std::tuple_cat(real_types(), std::tuple<std::complex<float>, std::complex<double>>()));
  return checks;
}

}  // namespace

TEST_CASE("operators and math functions are exact on a sample of type pairs") {
  if (!test::has_double()) return;
  check_arrays<i64, std::uint64_t>();
  check_arrays<std::uint32_t, float>();
  check_arrays<bool, bool>();
  check_scalars<std::uint32_t, std::int32_t>();
  check_unary<i64>();
  const check_list checks = list_checks();
  test::for_each_seed(test::path::cpu, 3, [&](int, test::random_generator& random) {
    checks[random.between(0, std::ssize(checks) - 1)]();
  });
}

TEST_CASE("operators and math functions are exact on every pair of types", "[.slow]") {
  for (const auto& check : list_checks()) check();
}

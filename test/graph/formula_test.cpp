// What the formula analyser accepts and refuses.
#include "graph/formula/analyser.hpp"

#include <boost/compute/lambda.hpp>

#include "runtime/errors.hpp"
#include "support.hpp"

using test::upload_list;
using C = std::complex<float>;

namespace {

// `a` and `b` are complex, `r` is real, and `t` is a complex table with one axis. It needs no device.
void analyse(const std::string& body) {
  using namespace q::detail;
  analyse_formula(*make_formula(dtype::c64, "a, b, r, t", body),
                  {{dtype::c64}, {dtype::c64}, {dtype::f32}, {.element_type = dtype::c64, .rank = 1}});
}

}  // namespace

TEST_CASE("an operator that may be misread on complex values is an error") {
  for (const char* body : {"a * b",
                           "a / b",
                           "1 / a",
                           "a + 1",
                           "r - a",
                           "(a + b) * -(2 * b)",
                           "t(0) * a",
                           "exp(a)",
                           "fabs(a)",
                           "a < b ? a : b",
                           "a == b ? a : b",
                           "r > 0 ? a : 1",
                           "fma(a, b, a)",
                           "(float2)(0, 1) * a",
                           "(float2)(r)",
                           "a.xy * b",
                           "!a",
                           "float2 z = a; z *= b; return z;",
                           "float2 z = 1; return z;",
                           "a += r; return a;",
                           "++a; return a;",
                           "float2 z[2] = {a, b}; return z[0] * z[1];",
                           "float2* p = &a; return *p * b;",
                           "typedef float2 T; const T z = a; return z * z;",
                           "struct s { float2 z; } v; v.z = a; return v.z * b;",
                           "for (int a = 0; a < 2; ++a) r += a; return a * b;",
                           "\n#define MUL(x, y) x * y\nreturn MUL(a, b);",
                           "if (r > 0) { return a; } else return b * b;",
                           "convert_float2(a) * b",
                           "all(a == 1) ? a : b"}) {
    CAPTURE(body);
    CHECK_THROWS_MATCHES(analyse(body), q::build_error, test::has_message({body, "write"}));
  }
}

TEST_CASE("operators that mean the same on complex values are accepted") {
  for (const char* body :
       {"a + b", "2 * a - b / r", "a.x", "-a", "(float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)",
        "r > 0 ? a : 0", "a * length(b) * cos(r) * M_PI_F", "a.xx * b + a.yy * b.yx * (float2)(-1, 1)",
        "(float2)(r) * a", "t(1) * 1e-3f", "all(a == b) || any(a != 0) ? a : b", "fma(a, r, b)", "a * (float2)(r, 1).y",
        "rint(a)", "a * (float)dot(a, b)", "float2 s = 0; for (int i = 0; i < 2; ++i) s += t(i); return s;",
        "{ float a = r; r = a * a + 1; } return a;", "float2 z[2] = {a, b}, *p = z + 1; return *p;",
        "\n#define TWICE(x) (2 * (x))\nreturn TWICE(a); // a * b"}) {
    CAPTURE(body);
    CHECK_NOTHROW(analyse(body));
  }
}

TEST_CASE("the analyser ends on any sequence of tokens") {
  const std::array tokens{"a",
                          "r",
                          "t",
                          "(",
                          ")",
                          "{",
                          "}",
                          "[",
                          "]",
                          ";",
                          ",",
                          "*",
                          "+",
                          "?",
                          ":",
                          "=",
                          ".",
                          "x",
                          "1",
                          "float2",
                          "struct",
                          "typedef",
                          "for",
                          "if",
                          "return",
                          "sizeof",
                          "M",
                          "\n#define M(",
                          "\n#define M ",
                          "\n",
                          "#",
                          "...",
                          "'",
                          "\"",
                          "/*",
                          "\\"};
  int accepted_count = 0;
  test::for_each_seed(test::path::cpu, 5000, [&](int, test::random_generator& random) {
    std::string body;
    for (auto left = random.between(0, 40); left > 0; --left)
      (body += tokens[random.between(0, std::ssize(tokens) - 1)]) += ' ';
    try {
      analyse(body);
      ++accepted_count;
    } catch (const q::build_error&) {
      return;
    }
  });
  CHECK(accepted_count > 0);
  CHECK_THROWS_MATCHES(analyse(std::string(100'000, '(')), q::build_error, test::has_message({"too deep"}));
  std::string doubling = "\n#define M0 r + r\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("#define M{} M{} + M{}\n", i, i - 1, i - 1);
  CHECK_THROWS_MATCHES(analyse(doubling + "return M39;"), q::build_error, test::has_message({"macros"}));
}

TEST_CASE("every kind of function is analysed", "[quick]") {
  using namespace boost::compute::lambda;
  const auto a = upload_list({C(1, 2)});
  const auto b = upload_list({C(3, 4)});
  const q::formula<C> product("a, b", "a * b");
  CHECK_THROWS_MATCHES(q::map(product, a, b).item(), q::build_error, test::has_message({"a.x * b.x - a.y * b.y"}));
  CHECK_THROWS_MATCHES(q::reduce(a, q::reducer(product, C(1))), q::build_error, test::has_message({"a.x * b.x"}));
  CHECK_THROWS_MATCHES(q::stencil(a, 3, q::formula<C>("u", "u(0) * u(1)")), q::build_error,
                       test::has_message({"a.x * b.x"}));
  CHECK_THROWS_MATCHES(q::map(_1 * _2, a, b).item(), q::build_error, test::has_message({"a.x * b.x"}));
  CHECK_THROWS_MATCHES(q::map(q::formula<int>("m", "~m"), a == b).item(), q::build_error, test::has_message({"!m"}));
  CHECK(q::map(q::formula<C>("a, b", "2 * a + b"), a, b).item() == C(5, 8));
  CHECK(q::map(q::formula<float>("r", "float2 v = r; return (v * v + 1).y;"), upload_list({2.F})).item() == 5);
}

TEST_CASE("a formula's result is converted as by cast", "[quick]") {
  const auto x = upload_list({300.F, -5.F, test::nan, 0.5F});
  CHECK_THAT(q::map(q::formula<std::uint8_t>("v", "v"), x), test::has_values(std::vector{255, 0, 0, 0}));
  CHECK_THAT(
      q::stencil(x, 1,
                 q::formula<std::int8_t>("u", "\n#define GIVE(v) return v\nif (u(0) < 0) GIVE(-1e9f); return u(0);")),
      test::has_values(std::vector{127, -128, 0, 0}));
  CHECK_THAT(q::map(q::formula<bool>("v", "v"), x), test::has_values(std::vector{1, 1, 1, 1}));
  CHECK_THAT(q::map(q::formula<std::uint8_t>("v", "v"), upload_list({257, -1})), test::has_values(std::vector{1, 255}));
  CHECK(q::map(q::formula<C>("a", "a.y"), upload_list({C(1, 2)})).item() == C(2, 0));
}

TEST_CASE("an index must be an integer") {
  const auto x = upload_list({1.F, 2.F});
  CHECK_THROWS_MATCHES(q::map(q::formula<float>("v, t", "t(-0.9f)"), x, q::whole(x)).to_vector(), q::build_error,
                       test::has_message({"integer"}));
  CHECK_THROWS_MATCHES(q::map(q::formula<float>("v, t", "t(floor(v))"), x, q::whole(x)).to_vector(), q::build_error,
                       test::has_message({"integer"}));
  CHECK_THROWS_MATCHES(q::stencil(x, 3, q::formula<float>("u", "u(0.9f)")), q::build_error,
                       test::has_message({"integer"}));
}

TEST_CASE("errors name the parameter") {
  const auto x = q::full(test::context(), {2, 2, 2}, 5);
  CHECK_THROWS_MATCHES(q::stencil(x, 3, q::formula<int>("u", "u(0, 1)")), q::build_error,
                       test::has_message({"parameter u takes 3 offsets", "given 2"}));
  CHECK_THROWS_MATCHES(q::stencil(x, 3, q::formula<int>("u", "u + 1")), q::build_error,
                       test::has_message({"parameter u takes 3 offsets", "none"}));
  CHECK_THROWS_MATCHES(q::evaluate(q::map(q::formula<int>("i, lut", "lut(i)"), x, q::whole(x))), q::build_error,
                       test::has_message({"lut takes 3 indices"}));
  const q::formula<int> look_up("i, first, second", "first(0, 0, 0) + second(0, 0, i)");
  CHECK_THROWS_MATCHES(q::map(look_up, x, q::whole(x), q::whole(x)).to_vector(), q::range_error,
                       test::has_message({"parameter second,", "index 5"}));
  CHECK_THROWS_MATCHES(
      q::stencil(std::tuple{1, x, x}, 3, q::formula<int>("s, u, v", "v(0, u(0, 0, 0), 0)")).to_vector(), q::range_error,
      test::has_message({"parameter v at offset 5 along axis 1"}));
}

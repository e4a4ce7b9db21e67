#include <boost/compute/closure.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/functional.hpp>
#include <boost/compute/lambda.hpp>

#include "support.hpp"

namespace compute = boost::compute;
using compute::lambda::_1;
using compute::lambda::_2;

TEST_CASE("a formula may loop and branch", "[quick]") {
  ON_EVERY_PATH(ctx);
  const q::formula<int> collatz("n", R"(
    int steps = 0;  // to reach 1
    for (; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    return steps;)");
  CHECK_THAT(q::map(collatz, q::upload(ctx, std::vector{1, 6, 27, 7, 2})),
             test::has_values(std::vector{0, 8, 111, 16, 1}));
}

TEST_CASE("a formula takes many operands, of any names") {
  const auto x = q::upload(test::context(), std::vector{1.F, 2.F});
  const q::formula<float> f("in, at, LANES, GROUP, v0, value_t, load, index_t, step, a1, Z, lane",
                            "in + at + LANES + GROUP + v0 + value_t + load + index_t + step + a1 + Z + lane");
  const auto y = q::evaluate(x * 10);
  CHECK_THAT(q::map(f, x, y, x, y, x + 1, 0.5, 2, x, x, x, x, q::iota<int>(x.context(), 2)),
             test::has_values(std::vector{30.5, 58.5}));
}

TEST_CASE("a formula's macros end with it") {
  const q::formula<int> f("a", "\n#define LANES 3\n#define index_t 4\nreturn a * LANES + index_t;");
  CHECK(q::sum(q::map(f, q::iota<int>(test::context(), 4))).item() == 34);
}

TEST_CASE("a formula that doesn't compile gets the compiler's words on its text") {
  const auto x = q::upload(test::context(), std::vector{1.F});
  CHECK_THROWS_MATCHES(q::sum(q::map(q::formula<float>("a", "a + oops"), x)), q::build_error,
                       test::has_message({"sum", "a + oops", "undeclared"}));
  CHECK_THROWS_MATCHES(q::evaluate(q::map(q::formula<float>("a", "if (a > 0) return a;"), x)), q::build_error,
                       test::has_message({"return"}));
  CHECK_THROWS_MATCHES(q::map(q::formula<float>("a, b", "a + b"), x), q::argument_error,
                       test::has_message({"map", "2 parameters", "1 arguments"}));
  CHECK_THROWS_MATCHES(q::formula<float>("float a", "a"), q::argument_error, test::has_message({"formula", "float a"}));
  CHECK_THROWS_MATCHES(q::formula<float>("a, a", "a"), q::argument_error, test::has_message({"twice"}));
  CHECK(q::sum(x).item() == 1);
}

TEST_CASE("a formula looks up whole tables", "[quick]") {
  ON_EVERY_PATH(ctx);
  const auto table = q::upload(ctx, std::vector{10.F, 20.F, 30.F, 40.F, 50.F, 60.F}, {2, 3});
  const auto bins = q::upload(ctx, std::vector<std::uint8_t>{2, 0, 1});
  const q::formula<float> f("i, lut, flat", "lut(i, 1) + flat(i)");
  CHECK_THAT(q::map(f, bins, q::whole(table.transpose()), q::whole(q::iota<int>(ctx, 3))),
             test::has_values(std::vector{62, 40, 51}));
}

TEST_CASE("a table's broadcast axis may have any extent") {
  const auto& ctx = test::context();
  const auto table = q::view<int>(ctx, q::upload(ctx, std::vector{7, 8}).buffer(), {(1LL << 32) + 2, 2}, 0, {0, 1});
  const auto rows = q::upload(ctx, std::vector<std::int64_t>{5, 1LL << 32});
  CHECK_THAT(q::map(q::formula<int>("i, lut", "lut(i, 1)"), rows, q::whole(table)),
             test::has_values(std::vector{8, 8}));
}

TEST_CASE("a look-up out of range is thrown when its result, or one computed from it, is read", "[quick]") {
  const auto& ctx = test::context();
  const auto table = q::upload(ctx, std::vector{10, 20, 30});
  const auto look_up = [&](int index) {
    return q::map(q::formula<int>("i, lut", "lut(i)"), q::upload(ctx, std::vector{0, index}), q::whole(table));
  };
  const auto bad = q::evaluate(look_up(3));
  const auto derived = q::sum(bad + 1);
  CHECK_THAT(look_up(2), test::has_values(std::vector{10, 30}));
  CHECK_THROWS_MATCHES(derived.item(), q::range_error, test::has_message({"index 3", "(3)"}));
  CHECK_THROWS_MATCHES(bad.to_vector(), q::range_error, test::has_message({"index 3"}));
  CHECK_THROWS_MATCHES(look_up(-1'000'000'000).to_vector(), q::range_error, test::has_message({"index -1000000000"}));
  bad.assign(look_up(1));
  CHECK_THAT(bad, test::has_values(std::vector{10, 20}));
}

TEST_CASE("an error outlives a long loop") {
  const auto& ctx = test::context();
  const auto next = q::upload(ctx, std::vector{1, 2, 0});
  const auto walk = [&](int start) {
    auto at = q::upload(ctx, std::vector{start, 0});
    for (int i = 0; i < 700; ++i) at = q::evaluate(q::map(q::formula<int>("i, lut", "lut(i)"), at, q::whole(next)));
    return at;
  };
  CHECK_THAT(walk(1), test::has_values(std::vector{2, 1}));
  CHECK_THROWS_MATCHES(walk(9).to_vector(), q::range_error, test::has_message({"index 9"}));
}

TEST_CASE("a lambda's constants keep every bit, under any locale, and compile once") {
  const test::comma_locale german;
  const auto& ctx = test::context();
  const auto x = q::upload(ctx, std::vector{1.F});
  const auto times = [&](float factor) { return q::map(_1 * factor, x).item(); };
  CHECK(times(0.123456789F) == 0.123456789F);
  CHECK(ctx.profile([&] { CHECK(times(-test::inf) == -test::inf); }).compilations.empty());
  CHECK(q::map((_1 - -1234) * _2, x + 1, x + 2).item() == 3708);
  CHECK(q::map(_1 > 0.5F, x).item() == 1);
}

TEST_CASE("two functions of one name keep their own bodies") {
  const auto x = q::upload(test::context(), std::vector{5});
  const auto twice = compute::make_function_from_source<int(int)>("load", "int load(int a) { return 2 * a; }");
  auto shifted = compute::make_function_from_source<int(int)>(
      "load",
      "typedef int acc_t;\nconstant int merge = 1;\nacc_t fetch(int a) { return a + GROUP + merge; }\n"
      "inline int load(int a) { return fetch(a); }");
  shifted.define("GROUP", "100");
  CHECK(q::sum(q::map(twice, x) + q::map(shifted, x) + q::map(compute::abs<int>(), -x)).item() == 121);
}

TEST_CASE("a closure captures scalars and vectors") {
  const auto& ctx = test::context();
  compute::vector<float> table(3, ctx.queue().get_context());
  q::view(ctx, table).assign(q::upload(ctx, std::vector{1.F, 2.F, 4.F}));
  float factor = 0.123456789F;
  int shift = 1;
  BOOST_COMPUTE_CLOSURE(float, look_up, (int i), (factor, table, shift), { return factor * table[i + shift]; });
  CHECK_THAT(q::map(look_up, q::iota<int>(ctx, 2)), test::has_values(std::vector{2 * factor, 4 * factor}));
}

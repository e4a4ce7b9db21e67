// The expected texts are what NumPy 2.4 prints.
#include "support.hpp"

namespace {

template <class A>
std::string print_to_string(const A& values) {
  std::ostringstream out;
  out << values;
  return out.str();
}

}  // namespace

TEST_CASE("arrays print as in NumPy, in any locale") {
  const q::context& ctx = test::context();
  const test::comma_locale locale;
  CHECK(print_to_string(test::upload_list({1, -20, 3, 4}).reshape({2, 1, 2})) == "[[[  1 -20]]\n\n [[  3   4]]]");
  CHECK(print_to_string(test::upload_list({true, false})) == "[ True False]");
  CHECK(print_to_string(test::upload_list({1.5F, -0.25F, 100.F, test::nan})) == "[  1.5   -0.25 100.      nan]");
  CHECK(print_to_string(test::upload_list({1e-5F, 123.5F, -test::inf})) == "[1.000e-05 1.235e+02      -inf]");
  CHECK(print_to_string(test::upload_list({1.F / 3, 2.F})) == "[0.33333334 2.        ]");
  CHECK(print_to_string(test::upload_list<std::complex<float>>({{1, -2.5F}, {0.5F, 10}})) == "[1.  -2.5j 0.5+10.j ]");
  CHECK(print_to_string(test::upload_list({2.F}).reshape({})) == "2.0");
  CHECK(print_to_string(q::empty<int>(ctx, {2, 0})) == "[]");
  CHECK(print_to_string(q::iota<int>(ctx, 30)) ==
        "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25 26 27 28 29]");
  CHECK(print_to_string(q::iota<int>(ctx, 2000).reshape({1000, 2})) ==
        "[[   0    1]\n [   2    3]\n [   4    5]\n ...\n [1994 1995]\n [1996 1997]\n [1998 1999]]");
}

TEST_CASE("printing reads only what it shows") {
  const auto huge = q::iota<std::int64_t>(test::context(), 1'000'000'000'000);
  CHECK(print_to_string(huge) ==
        "[           0            1            2 ... 999999999997 999999999998\n 999999999999]");
}

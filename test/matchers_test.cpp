#include "support.hpp"

TEST_CASE("has_values compares each part of a complex value that has a NaN or an infinity") {
  using value = std::complex<float>;
  const auto matches = [](value actual, value expected) {
    return test::has_values(std::vector{expected}, 1e-3).match(std::vector{actual});
  };
  CHECK(matches({test::nan, 1}, {test::nan, 1.0001F}));
  CHECK(matches({test::inf, test::nan}, {test::inf, test::nan}));
  CHECK_FALSE(matches({test::nan, 1}, {test::nan, 2}));
  CHECK_FALSE(matches({test::nan, 1}, {1, test::nan}));
  CHECK_FALSE(matches({test::nan, test::nan}, {test::nan, 0}));
  CHECK_FALSE(matches({1, 0}, {test::inf, 0}));
  CHECK_FALSE(matches({-test::inf, 0}, {test::inf, 0}));
  CHECK_FALSE(test::has_values(std::vector{1, 2}).match(std::vector{1}));
}

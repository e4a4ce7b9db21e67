// Grows a Gray-Scott pattern from a small square, and draws it in pattern.pgm.
#include <iostream>

#include "picture.hpp"

namespace q = quartet;

int main() try {
  const q::context ctx;
  const auto seed = q::pad(0.25 + 0.1 * q::sample_uniform<float>(ctx, {20, 20}, 1), 118, 118);
  const auto v = q::evaluate(seed), u = q::evaluate(1 - 2 * v);

  const q::formula<float> next_u("u, v, feed, kill", R"(
    const float a = u(0, 0), b = v(0, 0), around = u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1);
    return a + 0.16f * (around - 4 * a) - a * b * b + feed * (1 - a);)");
  const q::formula<float> next_v("u, v, feed, kill", R"(
    const float a = u(0, 0), b = v(0, 0), around = v(-1, 0) + v(1, 0) + v(0, -1) + v(0, 1);
    return b + 0.08f * (around - 4 * b) + a * b * b - (feed + kill) * b;)");
  const auto [last_u, last_v] = q::stencil(std::tuple{u, v, 0.035, 0.06}, 3, std::tuple{next_u, next_v},
                                           {.boundary = q::boundary::wrap, .steps = 8000});

  const float covered = q::mean(last_v > 0.1).item();
  std::cout << "the pattern covers " << 100 * covered << " % of the plate\n";
  save_picture("pattern.pgm", last_v);
  return covered > 0.1 && covered < 0.9 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#include <iostream>
#include <quartet/quartet.hpp>
#include <vector>

namespace q = quartet;

int main() {
  const q::context ctx;  // the best device, or q::context{"nvidia"}
  const auto x = q::upload(ctx, std::vector<float>{4, 9, 1, 16, 25, 0}, {2, 3});

  const float total = q::sum(q::sqrt(x)).item();  // one kernel, no temporary
  const auto [minima, rows] = q::argmin(x, {.axis = 0});
  const auto spectra = q::rfft(x, {.axes = {1}});
  const auto eroded = ctx.fuse([&] { return q::evaluate(q::minimum_filter(x, {1, 3}) + 1); });  // one kernel too

  std::cout << total << ' ' << rows.to_vector()[2] << ' ' << spectra.to_vector()[0] << ' ' << eroded.to_vector()[0]
            << '\n';  // 15 1 (14,0) 5
}

// cell_segmentation [IMAGE.npy]: finds bright cells, prints their measurements, and draws them in cells.pgm.
#include <iostream>

#include "picture.hpp"

namespace q = quartet;

// Sixteen disks in noise.
q::array<float> make_cells(const q::context& ctx) {
  const q::dims shape{256, 256};
  const auto y = q::iota<int>(ctx, shape, 0), x = q::iota<int>(ctx, shape, 1);
  const auto is_cell = q::hypot(y % 64 - 32, x % 64 - 32) < 10 + y / 64 * 3 + x / 64;
  return q::evaluate(is_cell + 2 * q::sample_uniform<float>(ctx, shape, 1));
}

int main(int argc, char** argv) try {
  const q::context ctx;
  const auto image = argc > 1 ? q::load_npy<float>(ctx, argv[1]) : make_cells(ctx);

  const auto smooth = q::gaussian_filter(image, 2);
  const auto mask = q::grey_opening(smooth > (q::min(smooth) + q::max(smooth)) / 2, 3);
  const auto [labels, count] = q::label_components(mask);
  const auto areas = q::bincount(labels, count + 1);
  const auto brightness = q::mean_by_label(image, labels, count + 1);

  // Label 0 is the background.
  std::cout << count << " cells\nareas " << areas.slice(0, 1, {}) << "\nbrightness " << brightness.slice(0, 1, {})
            << '\n';
  save_picture("cells.pgm", q::evaluate(q::where(mask, labels * 7 % 16 + 4.F, 0)));
  return argc > 1 || count == 16 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

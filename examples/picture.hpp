// Writes an image as a grey-scale PGM file, which most viewers open.
#pragma once

#include <fstream>
#include <quartet/quartet.hpp>

/// The image's range of values becomes black to white.
inline void save_picture(const std::filesystem::path& path, const quartet::array<float>& image) {
  const float low = quartet::min(image).item(), high = quartet::max(image).item();
  const auto pixels = quartet::cast<std::uint8_t>((image - low) * (255 / (high - low))).to_vector();
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << "P5 " << image.shape()[1] << ' ' << image.shape()[0] << " 255\n";
  file.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels));
  file.close();
}

#include "fft/table.hpp"

#include <cstring>

namespace quartet::detail {
namespace {

// k * k is reduced before it becomes an angle, and in a form that cannot overflow below 2^32 points.
std::complex<double> get_chirp(std::int64_t k, std::int64_t length, bool is_inverse) {
  if (k >= length) return 0;
  const auto square = static_cast<std::uint64_t>(k) * static_cast<std::uint64_t>(k);
  return get_root_of_unity(static_cast<std::int64_t>(square % static_cast<std::uint64_t>(2 * length)), 2 * length,
                           is_inverse);
}

std::complex<double> get_entry(const fft_table& table, std::int64_t i) {
  const std::int64_t length = table.length;
  const std::int64_t column_count = table.shape.back();
  switch (table.kind) {
    case table_kind::roots: return get_root_of_unity(i, length, table.is_inverse);
    case table_kind::untangling: return get_root_of_unity(2 * i + length / 2, 2 * length, table.is_inverse);
    case table_kind::twiddles:
      return get_root_of_unity(i / column_count * (i % column_count), length, table.is_inverse);
    case table_kind::chirp: return get_chirp(i, length, table.is_inverse);
    case table_kind::chirp_spectrum: break;
  }
  return get_chirp(std::min(i, column_count - i), length, !table.is_inverse);
}

}  // namespace

std::vector<std::byte> fft_table::compute_values() const {
  const std::int64_t entry_bytes = get_size(get_complex_type(precision));
  std::vector<std::byte> bytes(count_elements(shape) * entry_bytes);
  for (std::int64_t i = 0; i * entry_bytes < std::ssize(bytes); ++i) {
    const std::complex<double> entry = scale * get_entry(*this, i);
    const scalar rounded = is_double(precision) ? scalar(entry) : scalar(std::complex<float>(entry));
    std::memcpy(&bytes[i * entry_bytes], rounded.bytes.data(), entry_bytes);
  }
  return bytes;
}

}  // namespace quartet::detail

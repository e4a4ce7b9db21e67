// The constant tables that passes read. Pure.
#pragma once

#include <vector>

#include "fft/problem.hpp"

namespace quartet::detail {

enum class table_kind : std::uint8_t {
  roots,           ///< all `length` roots of unity
  untangling,      ///< the first half of them, times -i
  twiddles,        ///< the root of the product of a row and a column
  chirp,           ///< and zeros from `length` on
  chirp_spectrum,  ///< the transform of the conjugate chirp, wrapped around
};

struct fft_table {
  table_kind kind;
  dtype precision;
  dims shape;
  std::int64_t length;
  bool is_inverse = false;
  double scale = 1;

  /// Row-major, each rounded once. Of a `chirp_spectrum`, these are the values before their transform.
  std::vector<std::byte> compute_values() const;

  friend bool operator==(const fft_table&, const fft_table&) = default;
};

}  // namespace quartet::detail

// The header of a `.npy` file. Pure.
#pragma once

#include <istream>
#include <quartet/detail/tensor.hpp>
#include <stdexcept>

namespace quartet::detail {

/// The message completes a sentence about the file.
class npy_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct npy_header {
  dtype type{};
  dims shape{};
  bool is_half = false;     ///< the file has 16-bit floats, which are read as `float`
  bool is_swapped = false;  ///< its byte order is not the host's
  bool is_fortran_order = false;

  std::int64_t get_data_bytes() const;
};

/// Leaves `file`, which has `file_bytes` in all, at the elements. Throws unless it has them all.
npy_header read_npy_header(std::istream& file, std::int64_t file_bytes);

/// For row-major elements in the host's byte order.
std::string write_npy_header(dtype type, const dims& shape);

}  // namespace quartet::detail

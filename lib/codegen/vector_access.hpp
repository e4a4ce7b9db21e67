// How a kernel reads and writes several neighbouring elements at once. Pure.
#pragma once

#include "codegen/layout.hpp"

namespace quartet::detail {

/// How a kernel calls `fetch`.
struct vector_access {
  std::size_t axis = 0;
  std::int64_t count = 1;
  /// The row of the layout to whose alignment vectors are shifted. Without one they start at multiples of `count`.
  std::optional<std::size_t> peeled_row{};
  bool may_start_anywhere = false;  ///< vectors may start at any element
  bool is_in_place = false;         ///< the kernel writes to one of the operands
  /// Only the operands that `is_staged` beside this row are fetched, and on a CPU too.
  std::optional<std::size_t> staged_row{};
};

/// Whether an operand can go through local memory with `leader`.
bool is_staged(const strided_operand& operand, const layout& space, std::size_t row, std::size_t leader);

/// The most lanes that keep each contiguous operand's load within 16 bytes, and at most `requested`.
std::int64_t choose_vector_width(const device_info& device, const program& input, const layout& space, std::size_t axis,
                                 std::int64_t requested);

/// Whether the lanes of `array`, laid out as `own`, can be moved as aligned vectors.
bool is_aligned(const tensor& array, const layout& space, const layout::row& own, const vector_access& access);

/// At most `requested`, and less where that many copies of the program would be slow to compile.
std::int64_t limit_unroll_factor(const program& input, std::int64_t vector_width, std::int64_t requested);

/// The forms of vectors.cl.
enum class fetch_mode : std::uint8_t { none, each, aligned, packed, shifted };

/// For the operand at `row` of `space`.
fetch_mode choose_fetch_mode(const strided_operand& operand, const layout& space, std::size_t row,
                             const vector_access& access, bool vectors);

}  // namespace quartet::detail

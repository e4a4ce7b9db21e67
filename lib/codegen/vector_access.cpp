#include "codegen/vector_access.hpp"

#include "runtime/memory/storage.hpp"

namespace quartet::detail {
namespace {

bool is_fetched(const strided_operand& operand, const layout::row& row, std::size_t axis) {
  return operand.is_fetchable() && row.strides[axis] != 0;
}

}  // namespace

bool is_staged(const strided_operand& operand, const layout& space, std::size_t row, std::size_t leader) {
  return operand.is_fetchable() && space.rows[row].strides == space.rows[leader].strides;
}

std::int64_t choose_vector_width(const device_info& device, const program& input, const layout& space, std::size_t axis,
                                 std::int64_t requested) {
  if (device.tuned.load_vectors == 0) return floor_pow2(requested);
  std::int64_t widest = 0;
  for (std::size_t i = 0; i < input.operands.size(); ++i)
    if (is_fetched(input.operands[i], space.rows[i], axis))
      widest = std::max(widest, get_size(input.operands[i].source->type));
  if (widest == 0) widest = std::max<std::int64_t>(4, get_size(input.get_type()));
  return floor_pow2(std::min(requested, vector_bytes / widest));
}

bool is_aligned(const tensor& array, const layout& space, const layout::row& own, const vector_access& access) {
  if (own.strides[access.axis] != 1 || access.may_start_anywhere || !array.data->is_aligned) return false;
  const layout::row* base = access.peeled_row ? &space.rows[*access.peeled_row] : nullptr;
  std::int64_t bits = own.offset - (base != nullptr ? base->offset : 0);
  for (std::size_t axis = 0; axis < space.get_rank(); ++axis)
    if (axis != access.axis) bits |= own.strides[axis] - (base != nullptr ? base->strides[axis] : 0);
  return (bits & (std::min(access.count, vector_bytes / get_size(array.type)) - 1)) == 0;
}

std::int64_t limit_unroll_factor(const program& input, std::int64_t vector_width, std::int64_t requested) {
  constexpr std::int64_t max_value_count = 768;
  // Each look-up has a branch. 64 copies of a formula with four spilled 2 KiB of registers, in NVIDIA's assembler.
  constexpr std::int64_t table_value_count = 160;
  const std::int64_t value_count = std::ssize(input.steps) + (input.has_step(node_kind::table) ? table_value_count : 0);
  return std::clamp<std::int64_t>(max_value_count / (value_count * vector_width), 1, requested);
}

fetch_mode choose_fetch_mode(const strided_operand& operand, const layout& space, std::size_t row,
                             const vector_access& access, bool vectors) {
  const bool is_eligible = access.staged_row ? is_staged(operand, space, row, *access.staged_row) : vectors;
  if (!is_eligible || !is_fetched(operand, space.rows[row], access.axis)) return fetch_mode::none;
  const tensor& array = operand.source->array;
  const std::int64_t bytes = access.count * get_size(array.type);
  const bool packs = get_size(array.type) < 4 && bytes >= 4 && bytes <= vector_bytes;
  if (is_aligned(array, space, space.rows[row], access)) return packs ? fetch_mode::packed : fetch_mode::aligned;
  // Whole words would take in neighbours that another work-item is writing.
  const bool shifts = packs && space.rows[row].strides[access.axis] == 1 && is_padded(array) && !access.is_in_place;
  return shifts ? fetch_mode::shifted : fetch_mode::each;
}

}  // namespace quartet::detail

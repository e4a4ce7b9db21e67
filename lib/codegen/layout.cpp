#include "codegen/layout.hpp"

#include "codegen/epilogue.hpp"

namespace quartet::detail {

layout::layout(const program& input) : extents(input.shape) {
  rows.reserve(input.operands.size() + 2);
  append_rows(input);
}

std::size_t layout::append_rows(const program& expression) {
  const std::size_t first_row = rows.size();
  for (const strided_operand& operand : expression.operands) rows.push_back({operand.strides, operand.get_offset()});
  return first_row;
}

layout::layout(const program& input, const epilogue& outputs) : layout(input) {
  epilogue_row = outputs.expression ? append_rows(*outputs.expression) : rows.size();
  output_row = rows.size();
  const tensor& array = outputs.arrays[0];
  row& output = rows.emplace_back(row{array.strides, array.offset});
  for (std::size_t axis = 0; axis < get_rank(); ++axis)
    if (array.shape[axis] == 1 && extents[axis] != 1) output.strides[axis] = 0;
}

layout layout::copy_without_axes() const {
  layout result;
  result.epilogue_row = epilogue_row;
  result.output_row = output_row;
  result.rows.reserve(rows.size());
  for (const row& source : rows) result.rows.push_back({{}, source.offset});
  return result;
}

void layout::append_merged(const layout& from, const dims& axes) {
  const std::size_t first = get_rank();
  for (const std::int64_t axis : axes) {
    const std::int64_t extent = from.extents[axis];
    if (extent == 1) continue;
    bool merges = get_rank() > first;
    for (std::size_t i = 0; merges && i < rows.size(); ++i)
      merges = rows[i].strides.back() == from.rows[i].strides[axis] * extent;
    if (!merges) append_unit_axis();
    extents.back() *= extent;
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].strides.back() = from.rows[i].strides[axis];
  }
}

void layout::append_axis(const layout& from, std::size_t axis) {
  extents.push_back(from.extents[axis]);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].strides.push_back(from.rows[i].strides[axis]);
}

void layout::append_unit_axis() {
  extents.push_back(1);
  for (row& each : rows) each.strides.push_back(0);
}

std::optional<std::size_t> find_leading_operand(const program& input, const layout& space) {
  std::optional<std::size_t> leading;
  std::int64_t max_bytes = -1;
  for (std::size_t i = 0; i < input.operands.size(); ++i) {
    const node& source = *input.operands[i].source;
    const std::int64_t bytes = source.reads_memory() ? space.count_distinct(i) * get_size(source.type) : 0;
    if (bytes <= max_bytes) continue;
    max_bytes = bytes;
    leading = i;
  }
  return leading;
}

void add_space(kernel_launch& kernel, const layout& space, const dims& steps, const dims& positions) {
  std::array<std::int64_t, 6 * dims::capacity + 1> members;
  auto* next = members.data();
  for (std::size_t axis = 0; axis < space.get_rank(); ++axis) {
    next = std::ranges::copy(make_divisor(steps[axis]), next).out;
    *next++ = space.extents[axis];
    *next++ = space.get_output().strides[axis];
    *next++ = positions.empty() ? 0 : positions[axis];
  }
  *next++ = space.get_output().offset;
  kernel.define("RANK", std::ssize(space.extents));
  kernel.add_index_struct("space", "space_t", {members.data(), next});
}

}  // namespace quartet::detail

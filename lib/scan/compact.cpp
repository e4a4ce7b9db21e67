// `argwhere` and `extract`. Reductions pack the mask into bits and count them, the host reads the count, and compact.cl
// stores the selected elements.
#include <quartet/detail/operators.hpp>

#include "codegen/expression.hpp"
#include "map/plan.hpp"
#include "map/split.hpp"
#include "quartet/scan.hpp"
#include "reduce/plan.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {
namespace {

constexpr std::int64_t word_bits = 32;
constexpr std::int64_t max_block_length = 256;

struct packed_mask {
  tensor words;
  tensor block_ends;              ///< the count of set bits up to each block's end
  std::int64_t block_length = 0;  ///< in words
  std::int64_t count = 0;
};

// The sum of each `length` neighbours of `values`, which has one axis, and then that of any that remain. `weigh` gets
// a matrix with a row for each sum.
template <class Weigh>
tensor sum_blocks(const node_ptr& values, std::int64_t length, const Weigh& weigh) {
  const std::int64_t count = values->shape[0];
  tensor sums = declare_array(values->owner, dtype::u32, {ceil_div(count, length)});
  const auto sum_rows = [&](std::int64_t first, std::int64_t row_count, std::int64_t row_length) {
    if (row_count * row_length == 0) return;
    const node_ptr rows = slice(values, 0, first * length, first * length + row_count * row_length, 1);
    reduce_options options{.axes = {1}};
    options.out.array = slice(sums, 0, first, first + row_count, 1);
    reduce(operation::get_current(), weigh(reshape(rows, {row_count, row_length})), {reduce_kind::sum, dtype::u32},
           options);
  };
  sum_rows(0, count / length, length);
  sum_rows(count / length, 1, count % length);
  return sums;
}

packed_mask pack_mask(const node_ptr& mask) {
  const std::int64_t element_count = count_elements(get_shape(mask));
  const node_ptr bits = make_cast_node(to_mask(reshape(mask, {element_count})), dtype::u32);
  packed_mask packed;
  if (element_count == 0) return packed;
  packed.words = sum_blocks(bits, word_bits, [](const node_ptr& rows) {
    return make_builtin_node("rotate", dtype::u32, {rows, make_index_node(rows->owner, dtype::u32, rows->shape, 1)});
  });
  // Each bit of a block takes two bytes of local memory, and Rusticl counts that twice.
  packed.block_length =
      std::min(max_block_length, floor_pow2(get_device_info(*mask->owner).limits.local_bytes / (6 * word_bits)));
  const tensor counts = sum_blocks(make_array_node(packed.words), packed.block_length, [](const node_ptr& rows) {
    return make_builtin_node("popcount", dtype::u32, {rows});
  });
  packed.block_ends = scan(operation::get_current(), make_array_node(counts), {reduce_kind::sum, dtype::i64}, {});
  download_item(slice(packed.block_ends, 0, -1, {}, 1), &packed.count);
  return packed;
}

/// Its inputs are the values, the words and the blocks' ends. Several roots are the columns of its output.
struct compaction_descriptor : operation_descriptor {
  void summarize(descriptor_summary& /*summary*/) const {}

  std::int64_t block_length;
};

void plan_compaction(operation_plan& plan, const compaction_descriptor& descriptor) {
  const program input = plan_input(plan, descriptor.inputs[0].values);
  const tensor& words = descriptor.inputs[1].values->array;
  const tensor& output = descriptor.outputs[0];
  epilogue outputs{};
  for (std::int64_t column = 0; column < output.strides[0]; ++column)
    outputs.arrays.push_back({output.data, output.type, {output.shape[0]}, {output.strides[0]}, column});

  const layout given(input);
  layout space = given.copy_without_axes();
  space.append_merged(given, list_axes(given.get_rank()));
  if (space.get_rank() == 0) space.append_unit_axis();
  space.output_row = space.rows.size();
  space.rows.push_back({dims::filled(space.get_rank(), output.strides[0])});

  const bool has_vectors = plan.device.tuned.load_vectors != 0;
  const std::int64_t group_size = plan.device.clamp_group_size(has_vectors ? plan.device.tuned.scan_group_size : 1);
  kernel_launch& kernel = plan.add_kernel("scan/compact.cl", "compact");
  add_input(kernel, input, space, {});
  add_accumulator(kernel, "acc", accumulation{{reduce_kind::sum, dtype::i32}, dtype::i32},
                  {.term_count = 1, .input_type = nullptr, .result_type = nullptr});
  add_epilogue(kernel, outputs, space, get_input_format(input, 0, false));
  add_space(kernel, space, space.extents);
  kernel.add_input("words", words);
  kernel.add_index("word_count", words.shape[0]);
  kernel.add_input("block_ends", descriptor.inputs[2].values->array);
  const std::int64_t block_length = descriptor.block_length;
  kernel.define("WORDS_PER_ITEM", block_length / std::min(group_size, block_length));
  kernel.set_grid(ceil_div(words.shape[0], block_length), std::min(group_size, block_length));
}

void compact(const packed_mask& packed, const node_ptr& values, const tensor& output) {
  compaction_descriptor descriptor{operation_descriptor(values->owner), packed.block_length};
  for (const node_ptr& input : {values, make_array_node(packed.words), make_array_node(packed.block_ends)})
    descriptor.add_input(input, make_global_access(list_axes(input->shape.size()), true));
  descriptor.outputs.push_back(output);
  run_operation(descriptor, plan_compaction);
}

}  // namespace

tensor find_indices(const node_ptr& mask) {
  const operation scope("argwhere");
  const packed_mask packed = pack_mask(mask);
  const dims& shape = mask->shape;
  if (packed.count == 0 || shape.empty()) return allocate(mask->owner, dtype::i64, {packed.count, shape.size()});
  std::vector<node_ptr> indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    indices.push_back(make_index_node(mask->owner, dtype::i64, shape, axis));
  tensor result = declare_array(mask->owner, dtype::i64, {packed.count, shape.size()});
  compact(packed, shape.size() > 1 ? make_bundle_node(indices) : indices[0], result);
  return result;
}

tensor extract_elements(const node_ptr& mask, const node_ptr& input) {
  const operation scope("extract");
  if (count_elements(get_shape(mask)) != count_elements(get_shape(input)))
    fail("the mask has the shape {} and the input {}; they need equally many elements", mask->shape, input->shape);
  check_same_owner(mask->owner, input->owner);
  check_not_overwritten(input);
  const packed_mask packed = pack_mask(mask);
  if (packed.count == 0) return allocate(mask->owner, input->type, {0});
  tensor result = declare_array(mask->owner, input->type, {packed.count});
  compact(packed, input, result);
  return result;
}

}  // namespace quartet::detail

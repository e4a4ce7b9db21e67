#include "codegen/epilogue.hpp"

#include <quartet/detail/operators.hpp>

#include "codegen/expression.hpp"
#include "codegen/expression_source.hpp"
#include "runtime/format.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

struct epilogue_header {
  std::uint8_t axis;
  bool is_input, is_dense, is_aligned, has_expression, reads_operands, is_masked, has_offsets;
};

std::string write_epilogue(generator_context& /*context*/, const epilogue_header& header, const type_list& fields) {
  return fmt::format(
      R"(typedef {} result_t;
#define RESULT_IS_STRUCT {:d}
#define OUTPUT_AXIS {}
#define OUTPUT_IS_DENSE {:d}
#define OUTPUT_IS_ALIGNED {:d}
#define OUTPUT_HAS_EXPRESSION {:d}
#define OUTPUT_READS_OPERANDS {:d}
#define OUTPUT_IS_MASKED {:d}
#define OUTPUT_HAS_OFFSETS {:d})",
      header.is_input ? "input_value_t" : write_fields_type(fields), fields.size() > 1, header.axis, header.is_dense,
      header.is_aligned, header.has_expression, header.reads_operands, header.is_masked, header.has_offsets);
}

std::string write_array_list(generator_context& context, const type_list& types, std::int32_t first_member) {
  std::string source = fmt::format("#define EACH_{}(USE)", get_macro_prefix(context.name));
  for (std::int32_t i = 0; i < std::ssize(types); ++i)
    append(source, " USE({0}, {1}_{2}, {2}, {3})", get_opencl_name(types[i]), context.name, i,
           first_member < 0 ? "" : fmt::format(".f{}", first_member + i));
  return source;
}

}  // namespace

epilogue::epilogue(const tensor& output, node_ptr values, const dims& shape)
    : arrays{output}, is_masked(output.shape != shape) {
  if (values->kind == node_kind::result && !is_masked) return;
  node_ptr mask;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (output.shape[axis] == shape[axis]) continue;
    const node_ptr index = make_index_node(get_owner(output), dtype::i64, shape, axis);
    const node_ptr is_inside = compare(comparison::less, index, make_scalar_node(scalar(output.shape[axis])));
    mask = mask ? apply_bitwise("bit_and", dtype::boolean, mask, is_inside) : is_inside;
  }
  expression = flatten(mask ? make_bundle_node({std::move(values), mask}) : values, shape, unlimited_program_size);
}

std::int64_t epilogue::get_widest_bytes() const {
  return get_size(std::ranges::max_element(arrays, {}, [](const tensor& array) { return get_size(array.type); })->type);
}

bool epilogue::is_aligned(const layout& space, const vector_access& access) const {
  layout::row row = space.get_output();
  return std::ranges::all_of(arrays, [&](const tensor& array) {
    row.offset = space.get_output().offset + array.offset - arrays[0].offset;
    return detail::is_aligned(array, space, row, access);
  });
}

bool epilogue::overwrites(const program& input) const {
  return std::ranges::any_of(arrays, [&](const tensor& array) { return input.reads_from(array); });
}

result_format get_input_format(const program& input, std::size_t axis, bool is_aligned) {
  return {.fields = input.root->kind == node_kind::bundle ? get_member_types(*input.root) : type_list{input.get_type()},
          .axis = axis,
          .is_aligned = is_aligned,
          .is_input = true};
}

void add_array_list(kernel_launch& kernel, const char* name, std::span<const tensor> arrays, parameter_kind kind,
                    std::int32_t first_member) {
  type_list types;
  for (const tensor& array : arrays) {
    const parameter_id id{nullptr, name, types.size()};
    kind == parameter_kind::input ? kernel.add_input(id, array) : kernel.add_output(id, array);
    types.push_back(array.type);
  }
  kernel.generate<write_array_list>(name, types, first_member);
}

void add_epilogue(kernel_launch& kernel, const epilogue& outputs, const layout& space, const result_format& result) {
  const bool is_struct =
      outputs.expression ? outputs.expression->root->kind == node_kind::bundle : result.fields.size() > 1;
  add_array_list(kernel, "output_array", {outputs.arrays.data(), outputs.is_stored ? outputs.arrays.size() : 0},
                 parameter_kind::output, is_struct ? 0 : -1);
  small_vector<std::int64_t, 4> offsets;
  for (const tensor& array : outputs.arrays) offsets.push_back(array.offset - outputs.arrays[0].offset);
  const epilogue_header header{.axis = static_cast<std::uint8_t>(result.axis),
                               .is_input = result.is_input,
                               .is_dense = space.get_output().strides[result.axis] == 1,
                               .is_aligned = result.is_aligned && !outputs.is_masked,
                               .has_expression = outputs.expression.has_value(),
                               .reads_operands = outputs.reads_operands(),
                               .is_masked = outputs.is_masked,
                               .has_offsets = std::ranges::count(offsets, 0) < std::ssize(offsets)};
  if (header.has_offsets) kernel.add_index_array("output_offsets", {offsets.data(), offsets.size()});
  for (const dtype type : result.fields) kernel.require_type(type);
  kernel.generate<write_epilogue>("epilogue", header, result.fields);
  if (!outputs.expression) return;
  add_expression(kernel, "postprocess", *outputs.expression, space, space.epilogue_row,
                 {.axis = result.axis,
                  .count = header.is_aligned ? result.vector_width : 1,
                  .is_in_place = outputs.overwrites(*outputs.expression)});
}

}  // namespace quartet::detail

#include "reduce/resident_rows.hpp"

#include "codegen/expression.hpp"
#include "reduce/pair_order.hpp"

namespace quartet::detail {
namespace {

constexpr std::array<const char*, max_row_pass_count> pass_names{"pass_a", "pass_b", "pass_c", "pass_d"};

// The operands' bytes that a GPU's work-item holds by default, and at most. A larger group would have too few
// registers.
constexpr std::int64_t default_item_bytes = 64;
constexpr std::int64_t max_item_bytes = 256;
constexpr std::int64_t max_thread_count = 512;

// A CPU's row must fit its cache, and fill a vector.
constexpr std::int64_t max_cpu_vector_width = 256;
constexpr std::int64_t min_cpu_length = 16;

struct row_geometry {
  std::int64_t vector_width, unroll_factor, thread_count, group_size;
};

std::optional<row_geometry> plan_cpu_rows(const device_info& device, std::int64_t length) {
  const std::int64_t vector_width = std::clamp(ceil_pow2(length / 16), min_cpu_length, max_cpu_vector_width);
  if (length < min_cpu_length || length > max_uncompensated_count * vector_width) return std::nullopt;
  return row_geometry{vector_width, 1, 1,
                      device.clamp_group_size(std::min<std::int64_t>(device.tuned.rows_group_size, 4096 / length))};
}

std::optional<row_geometry> plan_gpu_rows(const device_info& device, const resident_rows& rows, const layout& space,
                                          std::int64_t accumulator_bytes) {
  const std::size_t axis = space.get_rank() - 1;
  const std::int64_t length = space.extents[axis];
  std::int64_t width = choose_vector_width(device, rows.input, space, axis, device.tuned.rows_vector_width);
  width = std::min(width, vector_bytes / rows.outputs.get_widest_bytes());
  while (length % width != 0) width /= 2;
  std::int64_t element_bytes = 0;
  for (std::size_t i = 0; i < rows.input.operands.size(); ++i)
    if (rows.input.operands[i].is_fetchable() && space.rows[i].strides[axis] != 0)
      element_bytes += get_size(rows.input.operands[i].source->type);

  // A narrower load still takes a register.
  const std::int64_t item_vector_bytes = std::max<std::int64_t>(width * element_bytes, 4);
  const std::int64_t vector_count = length / width;
  const std::int64_t max_group_size =
      device.clamp_group_size(std::min(max_thread_count, (device.limits.local_bytes - 64) / accumulator_bytes));
  // Neighbouring work-items read whole sectors.
  const std::int64_t min_thread_count =
      std::min(vector_count, sector_bytes * 2 / (width * get_size(rows.input.get_type())));
  const std::int64_t thread_count = std::min(
      std::max(
          ceil_pow2(ceil_div(vector_count, std::clamp<std::int64_t>(default_item_bytes / item_vector_bytes, 2, 8))),
          floor_pow2(min_thread_count)),
      max_group_size);
  const std::int64_t unroll_factor = ceil_div(vector_count, thread_count);
  if (unroll_factor * item_vector_bytes > max_item_bytes || unroll_factor * width > max_uncompensated_count ||
      unroll_factor > 2 * limit_unroll_factor(rows.input, width, unroll_factor))
    return std::nullopt;
  return row_geometry{width, unroll_factor, thread_count,
                      std::clamp(floor_pow2(device.tuned.rows_group_size / 2), thread_count, max_group_size)};
}

std::string write_row_results(generator_context& /*context*/, const type_list& fields) {
  return fmt::format("typedef {} row_fields_t;", write_struct_type(fields));
}

std::string write_passes(generator_context& /*context*/, std::size_t count) {
  std::string includes;
  std::string uses;
  for (const char* name : std::span(pass_names).first(count)) {
    append(includes, "#include <{0}>\n#include \"reduce/row_pass.cl\" {0}\n", name);
    append(uses, " USE({})", name);
  }
  return fmt::format("{}#define EACH_PASS(USE){}", includes, uses);
}

void add_passes(kernel_launch& kernel, const resident_rows& rows, std::int64_t length) {
  type_list fields;
  for (std::size_t i = 0; i < rows.passes.size(); ++i) {
    add_accumulator(
        kernel, pass_names[i], rows.passes[i],
        {.term_count = length, .is_ordered = false, .result_type = "row_fields_t", .has_struct_result = true});
    for (const accumulator_set::member& member : rows.passes[i].members) {
      const type_list own = member.get_field_types(length);
      fields.resize(std::max(fields.size(), member.first_field + own.size()));
      std::ranges::transform(own, fields.begin() + member.first_field, promote);
    }
  }
  kernel.generate<write_row_results>("row_results", fields);
  kernel.generate<write_passes>("passes", rows.passes.size());
}

void add_row_arrays(kernel_launch& kernel, const resident_rows& rows) {
  const auto& arrays = rows.row_outputs.arrays;
  add_array_list(kernel, "row_array", {arrays.data(), rows.row_outputs.is_stored ? arrays.size() : 0},
                 parameter_kind::output,
                 rows.outputs.is_stored ? static_cast<std::int32_t>(rows.outputs.arrays.size()) : 0);
  small_vector<std::int64_t, 4> offsets;
  for (const tensor& array : arrays) offsets.push_back(array.offset);
  kernel.define("HAS_ROW_ARRAYS", rows.row_outputs.is_stored);
  kernel.add_index_array("row_offsets", {offsets.data(), offsets.size()});
}

}  // namespace

const char* try_plan_resident_rows(operation_plan& plan, const resident_rows& rows) {
  const device_info& device = plan.device;
  layout given(rows.input, rows.outputs);
  if (!rows.outputs.is_stored && find_pair_order(device, rows.input, given, rows.axes))
    return "neighbouring rows share their loads, which a kernel with one row would repeat";
  given.rows.push_back({broadcast_to(rows.row_outputs.arrays[0], rows.input.shape).strides});
  const std::size_t leading = find_leading_operand(rows.input, given).value_or(given.output_row);
  layout space = given.copy_without_axes();
  space.append_merged(given, given.sort_outermost_first(list_other_axes(given.get_rank(), rows.axes), leading));
  const std::size_t axis = space.get_rank();
  space.append_merged(given, rows.axes);
  if (space.get_rank() != axis + 1 || std::abs(space.rows[leading].strides[axis]) > 1)
    return "the reduced axes are not contiguous in memory";

  const std::int64_t length = space.extents[axis];
  std::int64_t accumulator_bytes = 0;
  for (const accumulator_set& pass : rows.passes) accumulator_bytes += pass.get_accumulator_bytes(length, true);
  const bool has_vectors = device.tuned.load_vectors != 0;
  const auto geometry =
      has_vectors ? plan_gpu_rows(device, rows, space, accumulator_bytes) : plan_cpu_rows(device, length);
  if (!geometry) return length < min_cpu_length ? "a row is too short for a vector" : "a row does not fit on chip";

  const vector_access access{
      .axis = axis, .count = geometry->vector_width, .is_in_place = rows.outputs.overwrites(rows.input)};
  const std::int64_t row_count = count_elements(space.extents) / length;
  kernel_launch& kernel = plan.add_kernel("reduce/resident_rows.cl", "reduce_resident_rows");
  kernel.define("UNROLL_FACTOR", geometry->unroll_factor);
  kernel.define("THREADS_PER_ROW", geometry->thread_count);
  add_input(kernel, rows.input, space, access);
  add_epilogue(kernel, rows.outputs, space,
               get_input_format(rows.input, axis, has_vectors && rows.outputs.is_aligned(space, access)));
  add_passes(kernel, rows, length);
  add_row_arrays(kernel, rows);
  add_space(kernel, space, space.extents, space.rows.back().strides);
  kernel.add_index("row_count", row_count);
  kernel.set_grid(ceil_div(row_count, geometry->group_size / geometry->thread_count), geometry->group_size);
  return nullptr;
}

}  // namespace quartet::detail

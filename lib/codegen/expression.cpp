#include "codegen/expression.hpp"

#include "codegen/expression_source.hpp"
#include "codegen/table.hpp"
#include "graph/formula/function.hpp"
#include "runtime/format.hpp"

namespace quartet::detail {
namespace {

constexpr std::int64_t max_unrolled_term_count = 16;
constexpr std::int64_t max_uncompensated_term_count = 32;

std::int64_t get_loop_extent(const node& sum) { return sum.inputs.front()->shape[sum.axis]; }

std::int32_t choose_loop_form(const node& sum) {
  const std::int64_t extent = get_loop_extent(sum);
  if (extent <= max_unrolled_term_count) return static_cast<std::int32_t>(extent);
  return extent <= max_uncompensated_term_count || is_integer(sum.type) ? instruction::rolled
                                                                        : instruction::compensated;
}

error_describer describe_table_error(const program& input, const step& table) {
  // One `whole` table may be passed as several parameters.
  std::vector<std::pair<function_ptr, std::size_t>> uses;
  for (const step& next : input.steps)
    for (std::size_t i = 0; next.source->kind == node_kind::call && i < next.input_count; ++i)
      if (&input.steps[input.inputs[next.first_input + i]] == &table) uses.emplace_back(next.source->callee, i);
  return describe_look_up(std::move(uses), table.source->array.shape);
}

// One pass over the steps gives the instructions, from which the source is written, and the arguments that they name.
class expression_encoder {
 public:
  expression_encoder(kernel_launch& kernel, const char* prefix, const program& expression, const layout& space,
                     std::size_t first_row, const vector_access& access)
      : kernel_(kernel),
        prefix_(prefix),
        expression_(expression),
        space_(space),
        first_row_(first_row),
        vectors_(access),
        header_{.rank = static_cast<std::int32_t>(space.get_rank()),
                .vector_axis = static_cast<std::int32_t>(access.axis),
                .vector_width = static_cast<std::int32_t>(access.count),
                .is_peeled = access.peeled_row.has_value()} {}

  void encode() {
    for (const step& next : expression_.steps) instructions_.push_back(encode_step(next));
    if (!indices_.empty()) kernel_.add_index_array({prefix_, "indices"}, {indices_.data(), indices_.size()});
    kernel_.generate<write_expression>(prefix_, header_, instructions_, references_);
  }

 private:
  parameter_id get_name(const char* member) const { return {prefix_, member, instructions_.size()}; }

  std::int32_t add_index(std::int64_t value) {
    indices_.push_back(value);
    return static_cast<std::int32_t>(indices_.size() - 1);
  }

  // Strides of 0 and 1 are compiled in, so that the compiler can share and vectorise loads.
  void add_address_term(std::int64_t coordinate, std::int64_t stride) {
    if (stride == 0) return;
    references_.push_back(static_cast<std::int32_t>(coordinate));
    references_.push_back(stride == 1 ? instruction::unit_stride : add_index(stride));
  }

  void encode_operand(const step& next, instruction& result) {
    const strided_operand& operand = expression_.operands[next.operand];
    const std::size_t row = first_row_ + next.operand;
    if (next.source->reads_memory())
      kernel_.add_input(get_name("array"), next.source->array);
    else
      kernel_.require_index(count_indices(next.source->array));
    result.first_index = add_index(space_.rows[row].offset);
    for (std::int64_t axis = 0; axis < header_.rank; ++axis) add_address_term(axis, space_.rows[row].strides[axis]);
    for (std::size_t i = 0; i < operand.coordinate_steps.size(); ++i)
      add_address_term(~operand.coordinate_steps[i], operand.coordinate_strides[i]);
    result.mode = choose_fetch_mode(operand, space_, row, vectors_, kernel_.get_device().tuned.load_vectors != 0);
    if (vectors_.peeled_row == row) header_.peeled_instruction = static_cast<std::int32_t>(instructions_.size());
  }

  void encode_table(const step& next, instruction& result) {
    const tensor& table = next.source->array;
    kernel_.add_input(get_name("array"), table);
    kernel_.add_error_slot(get_name("error"),
                           make_error_slot(describe_table_error(expression_, next), next.source->origin));
    result.variant = static_cast<std::int32_t>(table.shape.size());
    result.name = get_opencl_name(choose_table_index_type(table));
    result.first_index = add_index(table.offset);
    indices_.insert(indices_.end(), table.shape.begin(), table.shape.end());
    indices_.insert(indices_.end(), table.strides.begin(), table.strides.end());
  }

  instruction encode_step(const step& next) {
    const node& source = *next.source;
    instruction result{.kind = source.kind, .type = source.type, .opens_loop = next.opens_loop};
    const std::size_t first_reference = references_.size();
    for (std::size_t i = 0; i < next.input_count; ++i) references_.push_back(expression_.inputs[next.first_input + i]);
    kernel_.require_type(source.type);

    switch (source.kind) {
      case node_kind::array:
      case node_kind::iota: encode_operand(next, result); break;
      case node_kind::table: encode_table(next, result); break;
      case node_kind::scalar: kernel_.add_scalar(get_name("scalar"), source.value); break;
      case node_kind::pointer: kernel_.add_pointer(get_name("pointer"), source.array); break;
      case node_kind::op:
      case node_kind::builtin: result.name = source.name; break;
      case node_kind::call: result.variant = kernel_.add_function(source.callee, source.callee->id); break;
      case node_kind::result:
        result.variant = static_cast<std::int32_t>(source.axis);
        result.first_index = source.origin;
        break;
      case node_kind::check:
        kernel_.add_error_slot(get_name("error"), make_error_slot(
                                                      [message = source.name](std::uint32_t, std::int64_t value) {
                                                        return fmt::format("{}{}", message, value);
                                                      },
                                                      source.origin));
        break;
      case node_kind::sum:
        result.variant = choose_loop_form(source);
        if (next.opens_loop) result.first_index = add_index(get_loop_extent(source));
        kernel_.require_index(get_loop_extent(source));
        break;
      case node_kind::cast:
      case node_kind::gather:
      case node_kind::bundle: break;
    }
    result.reference_count = static_cast<std::int32_t>(references_.size() - first_reference);
    return result;
  }

  kernel_launch& kernel_;
  const char* prefix_;
  const program& expression_;
  const layout& space_;
  std::size_t first_row_;
  const vector_access& vectors_;
  expression_header header_;
  instruction_list instructions_;
  reference_list references_;
  small_vector<std::int64_t, 32> indices_;
};

}  // namespace

void add_expression(kernel_launch& kernel, const char* prefix, const program& expression, const layout& space,
                    std::size_t first_row, const vector_access& access) {
  kernel.require_index(space.has_flat_index ? count_elements(expression.shape) : std::ranges::max(space.extents));
  std::int64_t value_count = count_elements(expression.shape);
  for (const step& next : expression.steps)
    if (next.opens_loop) value_count = std::max(value_count, count_terms(*next.source));
  kernel.add_work(static_cast<double>(value_count) * static_cast<double>(expression.steps.size()));
  expression_encoder(kernel, prefix, expression, space, first_row, access).encode();
}

std::int64_t count_indices(const program& expression) {
  std::int64_t count = count_elements(expression.shape);
  for (const step& next : expression.steps) {
    if (next.opens_loop) count = std::max(count, get_loop_extent(*next.source));
    if (next.source->reads_memory() || next.operand >= 0) count = std::max(count, count_indices(next.source->array));
  }
  return count;
}

}  // namespace quartet::detail

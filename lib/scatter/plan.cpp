#include "scatter/plan.hpp"

#include "codegen/epilogue.hpp"
#include "codegen/expression.hpp"
#include "codegen/order_key.hpp"
#include "graph/views.hpp"
#include "map/plan.hpp"
#include "map/split.hpp"

namespace quartet::detail {
namespace {

/// As in bins.cl.
enum class scatter_pass : std::uint8_t {
  count,
  integer_sum,
  exponent,
  floating_sum,
  key,
  low_key,
  wide_key,
  compensated_sum
};

constexpr std::int64_t max_replica_count = 32;  // the banks of local memory
constexpr std::int64_t max_table_bytes = 48 << 10;
constexpr std::int64_t min_group_element_count = 8192;
constexpr std::int64_t max_range_word_count = 1 << 29;

// The labels, and any values, as one expression of the values' shape.
node_ptr make_labelled_values(const scatter_descriptor& descriptor) {
  const node_ptr& labels = descriptor.inputs[0].values;
  const std::size_t rank = descriptor.inputs.back().values->shape.size();
  std::vector<node_ptr> roots{apply_view(labels, labels->shape, [&](tensor view) {
    while (view.shape.size() < rank) {
      view.shape.push_back(1);
      view.strides.push_back(0);
    }
    return view;
  })};
  if (descriptor.inputs.size() > 1) roots.push_back(descriptor.inputs[1].values);
  return make_wide_bundle(std::move(roots));
}

error_describer describe_label(std::int64_t label_count, bool is_unsigned_label) {
  return [=](std::uint32_t /*code*/, std::int64_t label) {
    return fmt::format("a label is {}, but label_count = {} allows only [0, {})",
                       is_unsigned_label ? fmt::to_string(static_cast<std::uint64_t>(label)) : fmt::to_string(label),
                       label_count, label_count);
  };
}

class scatter_planner {
 public:
  scatter_planner(operation_plan& plan, const scatter_descriptor& descriptor)
      : plan_(plan),
        device_(plan.device),
        labels_(*descriptor.inputs[0].values),
        input_(plan_input(plan, make_labelled_values(descriptor))),
        output_(descriptor.outputs[0]),
        kind_(descriptor.kind),
        element_type_(descriptor.inputs.size() > 1 ? descriptor.inputs[1].values->type : dtype::u32),
        element_count_(count_elements(input_.shape)),
        all_bin_count_(count_elements(output_.shape)) {
    layout given(input_);
    const std::size_t leading = find_leading_operand(input_, given).value_or(0);
    given.output_row = given.rows.size();
    dims columns = dims::filled(labels_.shape.size(), 0);
    for (const std::int64_t stride : remove_entry(output_.strides, 0)) columns.push_back(stride);
    given.rows.push_back({columns});
    // A broadcast operand's strides of 0 say nothing of the order in memory.
    const bool is_leading_dense = given.count_distinct(leading) == element_count_;
    const dims axes = list_axes(given.get_rank());
    space_ = given.copy_without_axes();
    space_.append_merged(given, is_leading_dense ? given.sort_outermost_first(axes, leading) : axes);
    if (space_.get_rank() == 0) space_.append_unit_axis();

    const std::int64_t carry_word_count = element_count_ >> 31 == 0 ? 1 : 2;
    if (descriptor.inputs.size() == 1)
      passes_ = {{scatter_pass::count, carry_word_count}};
    else if (kind_ != reduce_kind::sum && get_size(element_type_) < 8)
      passes_ = {{scatter_pass::key, 1}};
    else if (kind_ != reduce_kind::sum && !has_vectors())
      passes_ = {{scatter_pass::wide_key, 2}};
    else if (kind_ != reduce_kind::sum)
      passes_ = {{scatter_pass::key, 1}, {scatter_pass::low_key, 1}};
    else if (is_integer(element_type_))
      passes_ = {{scatter_pass::integer_sum, 2}};
    else if (!has_vectors())
      passes_ = {{scatter_pass::compensated_sum, get_size(element_type_) / 2}};
    else
      passes_ = {{scatter_pass::exponent, 1},
                 {scatter_pass::floating_sum, (is_double(element_type_) ? 3 : 2) + carry_word_count}};
  }

  // Bins are wider than results. Where they would outweigh the data, each range of them takes passes of its own.
  void plan() const {
    std::int64_t bin_bytes = 0;
    for (const pass& each : passes_) bin_bytes += 4 * each.word_count;
    const std::int64_t range_length = std::min(get_scratch_bytes() / 2, 4 * max_range_word_count) / bin_bytes;
    std::int64_t first_bin = 0;
    do {
      plan_range(first_bin, std::min(range_length, all_bin_count_ - first_bin));
      first_bin += range_length;
    } while (first_bin < all_bin_count_);
  }

 private:
  struct pass {
    scatter_pass kind;
    std::int64_t word_count;
  };

  bool has_vectors() const { return device_.tuned.load_vectors != 0; }
  std::int64_t get_scratch_bytes() const { return choose_scratch_bytes(input_, count_bytes(output_)); }

  void plan_range(std::int64_t first_bin, std::int64_t bin_count) const {
    tensor earlier_bins;
    tensor bins;
    for (const pass& each : passes_) {
      earlier_bins = bins;
      bins = has_vectors() || element_count_ == 0 ? plan_atomic_pass(each, first_bin, bin_count, earlier_bins)
                                                  : plan_private_pass(each, first_bin, bin_count);
    }
    if (bin_count == 0) return;

    kernel_launch& kernel = add_pass_kernel("scatter/decode_bins.cl", "decode_bins", passes_.back(), earlier_bins);
    kernel.add_input("bins", bins);
    kernel.add_index("table_count", bins.shape[0]);
    kernel.add_index("table_length", bins.shape[1]);
    // The identity of a mask's minimum is that of a byte until it is converted.
    const dtype type = output_.type == dtype::boolean ? dtype::u8 : output_.type;
    const epilogue outputs({output_.data, output_.type, {bin_count}, {1}, first_bin},
                           make_cast_node(make_result_node(type), output_.type), {bin_count});
    const layout space(program{nullptr, {bin_count}, {}, {}, {}}, outputs);
    add_epilogue(kernel, outputs, space, {{type}, 0});
    add_space(kernel, space, space.extents);
    const std::int64_t group_size = device_.clamp_group_size(256);
    kernel.set_grid(ceil_div(bin_count, group_size), group_size);
  }

  kernel_launch& add_pass_kernel(const char* file, const char* name, const pass& each,
                                 const tensor& earlier_bins) const {
    kernel_launch& kernel = plan_.add_kernel(file, name);
    kernel.define("PASS", static_cast<std::int64_t>(each.kind));
    kernel.define("WORD_COUNT", each.word_count);
    define_order_key(kernel, element_type_, get_size(element_type_) < 8 ? dtype::u32 : dtype::u64,
                     kind_ == reduce_kind::maximum);
    if (earlier_bins.data) kernel.add_input("earlier_bins", earlier_bins);
    return kernel;
  }

  // These two return the bins, in the shape (tables, bins, words).
  tensor plan_atomic_pass(const pass& each, std::int64_t first_bin, std::int64_t bin_count,
                          const tensor& earlier_bins) const {
    tensor bins = plan_.add_temporary(dtype::u32, {1, bin_count, each.word_count});
    plan_assign(plan_, bins, make_scalar_node(scalar(0U)));
    if (element_count_ == 0) return bins;

    const std::int64_t group_size = device_.clamp_group_size(device_.tuned.scatter_group_size);
    const std::int64_t max_word_count = std::min(device_.limits.local_bytes - 64, max_table_bytes) / 4;
    // A table that needn't be so large leaves room for more groups on a compute unit.
    const std::int64_t usual_word_count = floor_pow2(max_word_count);
    const bool is_cached = bin_count * each.word_count > max_word_count;
    const std::int64_t slot_word_count = each.word_count + (is_cached ? 1 : 0);
    const std::int64_t slot_count = is_cached ? usual_word_count / slot_word_count : bin_count;
    const std::int64_t replica_word_count = std::max<std::int64_t>(slot_count * slot_word_count, 1);
    const std::int64_t replica_count =
        floor_pow2(std::min({usual_word_count / replica_word_count, max_replica_count, group_size}));
    const std::int64_t word_count = replica_count * replica_word_count;

    kernel_launch& kernel = add_pass_kernel("scatter/scatter.cl", "scatter", each, earlier_bins);
    kernel.add_output("bins", bins);
    kernel.define("TABLE_WORDS", std::min(ceil_pow2(word_count), max_word_count));
    kernel.define("REPLICA_COUNT", replica_count);
    kernel.define("IS_CACHED", is_cached);
    kernel.add_index("slot_count", slot_count);
    add_range(kernel, first_bin, bin_count, group_size,
              choose_group_count(word_count, device_.limits.compute_units * resident_item_count / group_size));
    return bins;
  }

  tensor plan_private_pass(const pass& each, std::int64_t first_bin, std::int64_t bin_count) const {
    // Two tables share no cache line.
    const std::int64_t table_length = bin_count + 32;
    const std::int64_t word_count = table_length * each.word_count;
    kernel_launch& kernel = add_pass_kernel("scatter/private_tables.cl", "scatter_privately", each, {});
    kernel.add_index("table_length", table_length);
    kernel.require_index(device_.limits.compute_units * word_count);
    add_range(
        kernel, first_bin, bin_count, 1,
        choose_group_count(word_count, std::min(device_.limits.compute_units, get_scratch_bytes() / (4 * word_count))));
    tensor bins = plan_.add_temporary(dtype::u32, {kernel.get_group_count(), table_length, each.word_count});
    kernel.add_output("bins", bins);
    return bins;
  }

  // A group's whole table is cleared and merged, so it needs as many elements.
  std::int64_t choose_group_count(std::int64_t table_word_count, std::int64_t max_count) const {
    return std::max<std::int64_t>(
        std::min(element_count_ / std::max(table_word_count, min_group_element_count), max_count), 1);
  }

  // The parameters of range.cl, and the grid.
  void add_range(kernel_launch& kernel, std::int64_t first_bin, std::int64_t bin_count, std::int64_t group_size,
                 std::int64_t group_count) const {
    const std::int64_t label_count = output_.shape[0];
    const bool checks_labels =
        labels_.bounds.low < exact_number{0} || labels_.bounds.high >= to_exact(scalar(label_count));
    kernel.define("CHECKS_LABELS", checks_labels);
    if (checks_labels)
      kernel.add_error_slot("label_error", make_error_slot(describe_label(label_count, is_unsigned(labels_.type))));
    kernel.define("HAS_COLUMNS", output_.strides[0] > 1);
    kernel.define("HAS_ALL_BINS", bin_count == all_bin_count_);
    kernel.add_index("label_count", label_count);
    kernel.add_index("column_count", output_.strides[0]);
    kernel.add_index("first_bin", first_bin);
    kernel.add_index("bin_count", bin_count);
    kernel.require_index(all_bin_count_);

    const std::size_t axis = space_.get_rank() - 1;
    const std::int64_t extent = space_.extents[axis];
    vector_access access{axis, choose_vector_width(device_, input_, space_, axis, has_vectors() ? vector_bytes : 64)};
    while (has_vectors() && extent < 16 * access.count && extent % access.count != 0) access.count /= 2;
    const std::int64_t unroll_factor = limit_unroll_factor(
        input_, 4 * access.count, device_.tuned.scatter_unroll_factor * (access.count == 1 ? 2 : 1));
    kernel.define("UNROLL_FACTOR", unroll_factor);
    add_input(kernel, input_, space_, access);
    dims steps = space_.extents;
    steps[axis] = ceil_div(extent, access.count);
    add_space(kernel, space_, steps, space_.get_output().strides);
    const std::int64_t vector_count = count_elements(steps);
    const std::int64_t range_length = round_up(ceil_div(vector_count, group_count), group_size * unroll_factor);
    kernel.add_index("vector_count", vector_count);
    kernel.add_index("range_length", range_length);
    kernel.set_grid(ceil_div(vector_count, range_length), group_size);
  }

  operation_plan& plan_;
  const device_info& device_;
  const node& labels_;
  const program input_;
  const tensor& output_;
  const reduce_kind kind_;
  const dtype element_type_;
  const std::int64_t element_count_, all_bin_count_;
  layout space_;  ///< its output is the column
  small_vector<pass, 2> passes_;
};

}  // namespace

void plan_scatter(operation_plan& plan, const scatter_descriptor& descriptor) {
  scatter_planner(plan, descriptor).plan();
}

}  // namespace quartet::detail

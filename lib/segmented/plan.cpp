#include "segmented/plan.hpp"

#include "codegen/expression.hpp"
#include "map/plan.hpp"
#include "map/split.hpp"
#include "reduce/combine_partials.hpp"
#include "runtime/format.hpp"

namespace quartet::detail {
namespace {

// Keeps the spans' bookkeeping under 16 MiB, however large the input.
constexpr std::int64_t max_span_count = 1 << 17;

constexpr std::int64_t min_span_length = 512;

// As CHECKS in find_spans.cl.
constexpr std::int64_t checks_per_item = 8;

tensor plan_dense_offsets(operation_plan& plan, const node_ptr& offsets) {
  const tensor given = plan_materialize(plan, make_cast_node(offsets, promote(offsets->type)));
  return is_row_major(given) ? given : plan_evaluate(plan, make_array_node(given));
}

error_describer describe_offset(std::int64_t values) {
  return [values](std::uint32_t code, std::int64_t offset) {
    const std::string problem = offset < 0        ? "is negative"
                                : offset > values ? fmt::format("passes the end of the {} values", values)
                                                  : "is less than the one before it";
    return fmt::format("offsets[{}] is {}, which {}", ~code, offset, problem);
  };
}

std::int64_t choose_span_length(const device_info& device, std::int64_t step_count, dtype type) {
  // A small input gets short spans, so that every compute unit has some.
  const std::int64_t balanced = std::max(step_count / (4 * device.limits.compute_units), min_span_length);
  const std::int64_t tuned = std::int64_t{device.tuned.segments_span} * (get_size(type) < 4 ? 2 : 1);
  return std::max(std::min(tuned, balanced), ceil_div(step_count, max_span_count));
}

class segmented_planner {
 public:
  segmented_planner(operation_plan& plan, const segmented_descriptor& descriptor)
      : plan_(plan),
        device_(plan.device),
        accumulator_(descriptor.accumulator),
        input_(plan_input(plan, descriptor.values)),
        offsets_(plan_dense_offsets(plan, descriptor.offsets)),
        values_(input_.shape[0]),
        segments_(offsets_.shape[0] - 1),
        span_(choose_span_length(device_, values_ + segments_, input_.get_type())),
        spans_(std::max<std::int64_t>(ceil_div(values_ + segments_, span_), 1)),
        group_size_(device_.clamp_group_size(
            std::min<std::int64_t>(device_.tuned.segments_group_size, device_.limits.local_bytes / 64))),
        outputs_{descriptor.outputs[0]},
        span_segments_(plan.add_temporary(dtype::i64, {spans_ + 1})),
        partials_(add_partials(plan, accumulator_, values_, {2 * spans_})),
        error_(make_error_slot(describe_offset(values_))) {
    outputs_.arrays = descriptor.outputs;
  }

  void plan() const {
    layout space(input_, outputs_);
    space.extents = {segments_};
    plan_search();
    plan_spans(space);
    plan_combine_partials(plan_, accumulator_, partials_, outputs_, space,
                          {"segmented/span_partials.cl", spans_, group_size_},
                          [&](kernel_launch& kernel) { add_spans(kernel, false); });
  }

 private:
  // The parameters of spans.cl.
  void add_spans(kernel_launch& kernel, bool finds_spans) const {
    kernel.require_index((spans_ + 1) * span_ + values_);
    kernel.define_type("offset_t", offsets_.type);
    kernel.add_input("all_offsets", offsets_);
    kernel.add_index("first_offset", offsets_.offset);
    kernel.add_index("segments", segments_);
    kernel.add_index("span", span_);
    kernel.add_index("spans", spans_);
    finds_spans ? kernel.add_output("span_segments", span_segments_)
                : kernel.add_input("span_segments", span_segments_);
    kernel.add_error_slot("offset_error", error_);
  }

  void plan_search() const {
    kernel_launch& kernel = plan_.add_kernel("segmented/find_spans.cl", "find_spans");
    add_spans(kernel, true);
    kernel.add_index("values", values_);
    const std::int64_t group_size = std::max(group_size_, device_.clamp_group_size(64));
    kernel.set_grid(ceil_div(std::max(spans_ + 1, ceil_div(segments_ + 1, checks_per_item)), group_size), group_size);
  }

  struct tiling {
    std::int64_t run;   ///< values in the pyramid's lowest elements, or 0 for no tiles
    std::int64_t runs;  ///< for each work-item
    bool is_run_vector;
  };

  tiling plan_tiles(std::int64_t staged_bytes) const {
    const tuning& tuned = device_.tuned;
    // Long runs are faster where a tile has few segments, and where segments of medium length then skip the pyramid.
    const std::int64_t mean = values_ / std::max<std::int64_t>(segments_, 1);
    const std::int64_t words = mean >= 256 || (mean >= 8 && mean < 20) ? tuned.segments_long_run : tuned.segments_run;
    if (words == 0) return {0, 0, false};
    const std::int64_t value_bytes = get_size(input_.get_type());
    const std::int64_t capacity = (device_.limits.local_bytes - 256) / group_size_;
    const std::int64_t vector_count =
        std::min<std::int64_t>(tuned.segments_vectors_per_item, capacity / (vector_bytes + 2 * staged_bytes));
    const std::int64_t vector = vector_bytes / value_bytes;
    if (value_bytes < 4 && vector_count > 0 && mean >= 3 * vector)
      return {vector, limit_unroll_factor(input_, vector, vector_count), true};
    const std::int64_t run =
        std::min(words * 4 / std::max<std::int64_t>(value_bytes, 2), (capacity - 2 * staged_bytes) / value_bytes);
    return {(std::max<std::int64_t>(run, 1) - 1) | 1, 1, false};
  }

  void plan_spans(const layout& space) const {
    kernel_launch& kernel = plan_.add_kernel("segmented/reduce_spans.cl", "reduce_spans");
    add_spans(kernel, false);
    kernel.require_index(count_indices(input_));
    const bool is_keyed = 2 * span_ < accumulator_.get_max_keyed_terms();
    const auto [run, runs, is_run_vector] =
        plan_tiles(is_keyed ? 4 : accumulator_.get_accumulator_bytes(span_, kernel.has_wide_index()));
    const std::int64_t group_size = run > 0 ? group_size_ : 1;
    const std::int64_t max_width = run > 0 ? std::min(vector_bytes / get_size(input_.get_type()), group_size)
                                           : device_.tuned.segments_vector_width;

    kernel.define("TILE", group_size * runs * run);
    kernel.define("RUN", run);
    kernel.define("IS_RUN_VECTOR", is_run_vector);
    kernel.define("HAS_SHORT_SEGMENTS", 2 * values_ < run * segments_);
    add_input(kernel, input_, space,
              {.count = choose_vector_width(device_, input_, space, 0, max_width), .may_start_anywhere = run == 0});
    add_accumulator(kernel, "acc", accumulator_, {.term_count = span_, .is_compensated = true, .is_keyed = is_keyed});
    add_epilogue(kernel, outputs_, space, {accumulator_.get_field_types(span_), 0});
    add_space(kernel, space, space.extents);
    add_partial_list(kernel, partials_, parameter_kind::output);
    kernel.set_grid(spans_, group_size);
  }

  operation_plan& plan_;
  const device_info& device_;
  const accumulator_set accumulator_;
  program input_;
  tensor offsets_;
  std::int64_t values_, segments_, span_, spans_, group_size_;
  epilogue outputs_;
  tensor span_segments_;
  epilogue partials_;
  error_slot_ptr error_;
};

}  // namespace

void plan_segmented(operation_plan& plan, const segmented_descriptor& descriptor) {
  segmented_planner(plan, descriptor).plan();
}

}  // namespace quartet::detail

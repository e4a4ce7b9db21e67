#include "fuse/stage_builder.hpp"

#include "fft/resources.hpp"
#include "fuse/expression_views.hpp"
#include "fuse/value_table.hpp"
#include "map/validate.hpp"
#include "reduce/plan.hpp"

namespace quartet::detail {
namespace {

constexpr std::size_t max_reduction_stage_count = 3;

struct stage_member {
  bool ends_stage() const { return map == nullptr; }
  const destination& get_results() const {
    return filter != nullptr ? filter->results : transform != nullptr ? transform->results : reduction->results;
  }
  std::int64_t count_points() const { return count_elements(*shape); }

  const scheduled_operation* source;
  const operation_descriptor* descriptor;
  const map_descriptor* map;
  const reduce_descriptor* reduction;
  const filter_descriptor* filter;
  const planned_fft* transform;
  const dims* shape = nullptr;  ///< of the space that it reads
  std::optional<std::size_t> stage{};
};

stage_member describe_member(const deferred_operation& operation, const scheduled_operation& source) {
  stage_member member{&source,
                      operation.descriptor.get(),
                      operation.get_if<map_descriptor>(),
                      operation.get_if<reduce_descriptor>(),
                      operation.get_if<filter_descriptor>(),
                      operation.get_if<planned_fft>()};
  if (member.map == nullptr && member.reduction == nullptr && member.filter == nullptr && member.transform == nullptr)
    throw not_fusable("only element-wise work, filters, transforms and reductions over axes are fused");
  if (member.ends_stage() && member.get_results().needs_conversion())
    throw not_fusable("a result is converted to the type of .out");
  if (member.filter != nullptr && (member.filter->step_count != 1 || member.filter->formulas.size() > 1))
    throw not_fusable("the stencil has several steps or results");
  const dims& output_shape = member.descriptor->outputs[0].shape;
  member.shape = member.ends_stage() ? &member.descriptor->inputs[0].values->shape : &output_shape;
  if (member.transform != nullptr) member.shape = &member.transform->values->shape;
  if (member.count_points() == 0 || count_elements(output_shape) == 0) throw not_fusable("an array has no elements");
  if (member.reduction != nullptr && member.count_points() == count_elements(output_shape))
    throw not_fusable("the reduced axes have one element");
  return member;
}

// The reduction's axes, once its input is reshaped to `shape`.
dims find_reduced_axes(const stage_member& member, const dims& shape) {
  const dims kept_shape = get_reduced_shape(*member.shape, member.reduction->axes, true);
  const tensor outputs =
      reshape_view({nullptr, {}, kept_shape, get_row_major_strides(kept_shape)}, *member.shape, shape);
  dims axes;
  for (const std::int64_t axis : list_axes(shape.size()))
    if (shape[axis] > 1 && outputs.strides[axis] == 0) axes.push_back(axis);
  return axes;
}

bool is_same_accumulation(const accumulation& a, const accumulation& b) {
  const auto get_identity = [](const accumulation& each) { return each.op.identity.value_or(scalar()).bytes; };
  return a.op.kind == b.op.kind && a.op.type == b.op.type && a.op.combine == b.op.combine && a.skip_nan == b.skip_nan &&
         a.indexed == b.indexed && a.op.identity.has_value() == b.op.identity.has_value() &&
         get_identity(a) == get_identity(b);
}

bool is_extreme(filter_kind kind) { return kind == filter_kind::minimum || kind == filter_kind::maximum; }

void check_same_tile(const filter_descriptor& a, const filter_descriptor& b) {
  if (a.box.extents != b.box.extents || a.box.left != b.box.left || a.box.centre != b.box.centre ||
      a.channel_axis != b.channel_axis)
    throw not_fusable("the filters have different windows");
  if (a.box.boundaries != b.box.boundaries || a.box.outside != b.box.outside ||
      std::signbit(a.box.outside) != std::signbit(b.box.outside))
    throw not_fusable("the filters have different boundaries");
  const bool are_opposite = is_extreme(a.kind) && is_extreme(b.kind) && !a.box.has_constant();
  if ((a.kind != b.kind && !are_opposite) || a.kind == filter_kind::rank || !a.footprint.empty() ||
      !b.footprint.empty() || a.sigmas != b.sigmas || a.orders != b.orders ||
      a.results.computed.type != b.results.computed.type)
    throw not_fusable("the filters need different tiles");
}

node_ptr reverse_order(const node_ptr& values) {
  return make_operator_node(is_integer(values->type) ? "bit_not" : "negate", values->type, {values});
}

class stage_builder {
 public:
  stage_builder(stage_list& stages, std::int64_t max_node_count) : stages_(stages), values_(stages, max_node_count) {}

  void build(std::span<const deferred_operation> operations, const operation_group& group) {
    for (const scheduled_operation& source : group)
      members_.push_back(describe_member(operations[source.index], source));
    if (std::ranges::any_of(members_, &stage_member::transform)) {
      assign_transform_stages();
    } else {
      assign_first_stage();
      while (const stage_member* last = find_stage_end()) assign_next_stage(*last);
    }
    if (!std::ranges::all_of(members_, [](const stage_member& member) { return member.stage.has_value(); }))
      throw not_fusable("they work on different shapes");

    for (const stage_member& member : members_) {
      const value_table::reader by{static_cast<std::int32_t>(member.source->index), *member.stage, *member.shape,
                                   member.filter != nullptr || (member.transform != nullptr && *member.stage == 0)};
      if (member.map != nullptr) write(member, 0, by.stage, values_.import_elements(member.map->values, by));
      if (member.reduction != nullptr) add_reduction(member, by);
      if (member.filter != nullptr) add_filter(member, by);
      if (member.transform != nullptr) add_transform(member, by);
    }
    values_.finish();
    if (crop_) crop_first_stage();
  }

 private:
  // Filters, with what they depend on. Without any, the operations with the most elements.
  void assign_first_stage() {
    const auto filter = std::ranges::find_if(members_, [](const stage_member& each) { return each.filter != nullptr; });
    const stage_member* leader = filter != members_.end() ? &*filter : nullptr;
    if (leader == nullptr)
      leader = &*std::ranges::max_element(
          members_, {}, [](const stage_member& each) { return std::pair(each.count_points(), each.shape->size()); });
    stages_.push_back({*leader->shape});

    operation_set sources;
    for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
      const bool is_source = sources[member->source->index];
      if (leader->filter != nullptr && member->filter == nullptr && !is_source) continue;
      if (leader->filter != nullptr && is_source && member->ends_stage())
        throw not_fusable("a filter reads its neighbours' results");
      if (member->filter != nullptr && *member->shape != *leader->shape)
        throw not_fusable("they work on different shapes");
      if (member->count_points() == leader->count_points()) member->stage = 0;
      sources |= member->source->sources;
    }
  }

  // A transform may keep the number of elements, so the dependences give the stages: one or two that end in
  // transforms, and then at most one that ends in reductions.
  void assign_transform_stages() {
    for (stage_member& member : members_) {
      member.stage = 0;
      for (const stage_member& earlier : std::span(members_.data(), &member))
        if (member.source->sources[earlier.source->index])
          member.stage = std::max(*member.stage, *earlier.stage + (earlier.ends_stage() ? 1 : 0));
      if (member.filter != nullptr) throw not_fusable("filters and transforms need different tiles");
    }
    stages_.push_back({*std::ranges::find_if(members_, &stage_member::transform)->shape});
    while (const stage_member* last = find_stage_end()) {
      fused_stage& stage = stages_.back();
      const std::size_t index = stages_.size() - 1;
      const bool follows_transform = index > 0 && stages_[index - 1].transform != nullptr;
      if (last->transform != nullptr ? index > 1 || *last->shape != stage.shape : !follows_transform)
        throw not_fusable("a kernel has at most two transforms of one shape, and then one step of reduction");
      if (last->transform != nullptr) stage.transform = last->transform->resources.get();
      if (last->reduction != nullptr && last->count_points() == count_elements(stage.shape))
        stage.axes = find_reduced_axes(*last, stage.shape);
      stages_.push_back({last->transform != nullptr ? last->descriptor->outputs[0].shape
                                                    : get_reduced_shape(stage.shape, stage.axes, true)});
    }
    for (const stage_member& member : members_) {
      const fused_stage& stage = stages_[*member.stage];
      if (member.count_points() != count_elements(stage.shape)) throw not_fusable("they work on different shapes");
      if (member.ends_stage() && (member.transform != nullptr) != (stage.transform != nullptr))
        throw not_fusable("a transform's input is not reduced in its kernel");
    }
  }

  const stage_member* find_stage_end() const {
    const auto found = std::ranges::find_if(
        members_, [&](const stage_member& each) { return each.ends_stage() && each.stage == stages_.size() - 1; });
    return found == members_.end() ? nullptr : &*found;
  }

  void assign_next_stage(const stage_member& last) {
    if (stages_.size() == max_reduction_stage_count) throw not_fusable("a kernel has at most two steps of reduction");
    fused_stage& stage = stages_.back();
    if (last.reduction != nullptr) stage.axes = find_reduced_axes(last, stage.shape);
    const dims shape =
        last.filter != nullptr ? last.descriptor->outputs[0].shape : get_reduced_shape(stage.shape, stage.axes, true);
    if (stages_.size() == 1) {
      uncropped_shape_ = shape;
      crop_ = find_common_crop();
    }
    const dims& next_shape =
        stages_.emplace_back(fused_stage{stages_.size() == 1 && crop_ ? crop_->shape : shape}).shape;
    for (stage_member& member : members_)
      if (!member.stage && member.count_points() == count_elements(next_shape)) member.stage = stages_.size() - 1;
  }

  tensor get_uncropped_view(const tensor& output) const {
    if (count_elements(output.shape) != count_elements(uncropped_shape_))
      throw not_fusable("they work on different shapes");
    return reshape_view(output, output.shape, uncropped_shape_);
  }

  // The part of the first stage's results that their first consumer reads, if that is not all of them.
  std::optional<crop> find_common_crop() const {
    for (const stage_member& consumer : members_) {
      if (consumer.stage || consumer.count_points() >= count_elements(uncropped_shape_)) continue;
      std::optional<crop> found;
      for_each_operand(consumer.descriptor->inputs[0].values, [&](const node& operand) {
        for (const stage_member& producer : members_)
          for (const tensor& output : producer.descriptor->outputs)
            if (!found && producer.stage && producer.ends_stage() && output.data == operand.array.data)
              found = find_crop(get_uncropped_view(output), operand.array);
      });
      if (found) return found->shape != uncropped_shape_ ? found : std::nullopt;
    }
    return std::nullopt;
  }

  void write(const stage_member& member, std::size_t index, std::size_t stage, node_ptr values) {
    const tensor& output = member.descriptor->outputs[index];
    const bool is_stored = member.source->stored[index];
    if (!crop_ || !member.ends_stage() || stage != 1)
      return values_.write(output, reshape_view(output, output.shape, stages_[stage].shape), stage, std::move(values),
                           is_stored);
    if (is_stored) throw not_fusable("one consumer reads a part of a result that is needed whole");
    values_.write(output, crop_view(get_uncropped_view(output), crop_->start, crop_->shape), stage, std::move(values),
                  false);
  }

  void add_reduction(const stage_member& member, const value_table::reader& by) {
    const reduce_descriptor& descriptor = *member.reduction;
    fused_stage& stage = stages_[by.stage];
    if (find_reduced_axes(member, stage.shape) != stage.axes) throw not_fusable("they reduce different axes");
    const node_ptr values = values_.import_elements(descriptor.values, by);
    auto reduction = std::ranges::find_if(stage.reductions, [&](const fused_reduction& other) {
      return other.values == values && is_same_accumulation(other.accumulator, descriptor.accumulator);
    });
    if (reduction == stage.reductions.end()) {
      std::size_t field_count = 0;
      for (const fused_reduction& other : stage.reductions) field_count += other.accumulator.get_field_types(0).size();
      const std::int32_t pass = by.stage == 0 && stage.reads_next_stage ? value_table::find_last_pass(values) + 1 : 0;
      reduction = stage.reductions.insert(
          reduction, {descriptor.accumulator, values, static_cast<std::int16_t>(field_count), pass});
    }
    write(member, 0, by.stage + 1, make_reduced_values(descriptor, reduction->first_field, reduction->pass));
    if (descriptor.indices)
      write(member, 1, by.stage + 1, make_result_node(dtype::i64, reduction->first_field + 1, reduction->pass));
  }

  void add_filter(const stage_member& member, const value_table::reader& by) {
    std::vector<filter_descriptor>& filters = stages_[0].filters;
    filter_descriptor& filter = filters.emplace_back(*member.filter);
    filter.origin = by.origin;
    filter.values = values_.import_elements(filter.values, by);
    if (filter.weights) filter.weights = values_.import_whole(filter.weights, by);
    for (node_ptr& argument : filter.arguments)
      if (argument->kind == node_kind::table) argument = values_.import_whole(argument, by);
    if (filters.size() > 1) check_same_tile(filters[0], filter);

    // Beside minima, a maximum is the minimum of the values in reversed order, and vice versa.
    const bool is_reversed = filter.kind != filters[0].kind;
    if (is_reversed) filter.values = reverse_order(filter.values);
    const node_ptr result = make_result_node(filter.results.computed.type, filters.size() - 1);
    write(member, 0, 1, is_reversed ? reverse_order(result) : result);
  }

  void add_transform(const stage_member& member, const value_table::reader& by) {
    fused_stage& stage = stages_[by.stage];
    if (stage.transformed_values) throw not_fusable("the transforms are independent");
    stage.transformed_values = make_broadcast_node(values_.import_elements(member.transform->values, by), stage.shape);
    write(member, 0, by.stage + 1, make_result_node(member.transform->results.computed.type));
  }

  // A filter's kernel skips results along a filtered axis. Along any other, the input is cropped instead.
  void crop_first_stage() {
    fused_stage& stage = stages_[0];
    if (!stage.stores.empty() || stage.reads_next_stage)
      throw not_fusable("one consumer reads a part of a result that is needed whole");
    dims start = crop_->start;
    dims shape = crop_->shape;
    for (const std::int64_t axis : stage.filters.empty() ? stage.axes : stage.filters[0].box.list_filtered_axes()) {
      for (filter_descriptor& filter : stage.filters) filter.box.left[axis] -= start[axis];
      start[axis] = 0;
      shape[axis] = stage.shape[axis];
    }
    if (shape == stage.shape) return;
    for (fused_reduction& reduction : stage.reductions)
      reduction.values = crop_expression(reduction.values, stage.shape, start, shape);
    for (filter_descriptor& filter : stage.filters) {
      if (filter.channel_axis) throw not_fusable("the weights' channels cannot be cropped");
      filter.values = crop_expression(filter.values, stage.shape, start, shape);
    }
    stage.shape = shape;
  }

  stage_list& stages_;
  value_table values_;
  small_vector<stage_member, 8> members_;
  dims uncropped_shape_;  ///< of the second stage
  std::optional<crop> crop_;
};

}  // namespace

stage_list build_stages(std::span<const deferred_operation> operations, const operation_group& group,
                        std::int64_t max_node_count) {
  stage_list stages;
  stage_builder(stages, max_node_count).build(operations, group);
  return stages;
}

}  // namespace quartet::detail

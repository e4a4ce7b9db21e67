#include "codegen/program.hpp"

#include "codegen/expression_source.hpp"
#include "graph/formula/function.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

namespace {

// The most that any kernel's own arguments take.
constexpr std::int64_t reserved_argument_bytes = 576;

division_use get_division_use(const node& source) {
  if (source.kind == node_kind::call) return source.callee->division;
  if (source.kind != node_kind::op && source.kind != node_kind::builtin) return division_use::none;
  const std::string_view name = source.name;
  if (name == "divide" || name == "sqrt") return is_complex(source.type) ? division_use::inner : division_use::final;
  return name == "floor_divide" ? division_use::inner : division_use::none;
}

class flattener {
 public:
  flattener(program& result, const program_size& max_size) : result_(result), max_size_(max_size) {}

  /// `axes` says what each of a node's axes, counted from the right, runs along: an axis of the program, or the
  /// coordinate that the step `~axes[i]` computes. Returns the node's step, or -1 once the program is too large or must
  /// be split.
  std::int32_t visit(const node& source, const dims& axes, std::int32_t scope) {
    for (std::size_t i = result_.steps.size(); i-- > 0;)
      if (const step& known = result_.steps[i]; known.source == &source && known.scope == scope)
        return static_cast<std::int32_t>(i);
    if (source.kind == node_kind::array || source.kind == node_kind::iota) return visit_operand(source, axes, scope);
    if (!add_cost(source, 0)) return -1;
    if (source.kind == node_kind::sum)
      return is_broadcast_in(source, enclosing_term_count_) ? -1 : visit_sum(source, axes, scope);
    if (source.kind == node_kind::gather) return visit_gather(source, axes, scope);

    small_vector<std::int32_t, 4> inputs;
    for (const node_ptr& input : source.inputs)
      if (inputs.emplace_back(visit(*input, axes, scope)) < 0) return -1;
    return add({&source, scope}, inputs);
  }

 private:
  bool add_cost(const node& source, std::size_t rank) {
    result_.argument_bytes += get_argument_bytes(source, rank);
    return program_size{++charged_, result_.argument_bytes}.is_within(max_size_);
  }

  template <class Inputs = std::array<std::int32_t, 0>>
  std::int32_t add(step next, const Inputs& inputs = {}) {
    next.first_input = result_.inputs.size();
    next.input_count = inputs.size();
    result_.inputs.insert(result_.inputs.end(), inputs.begin(), inputs.end());
    result_.steps.push_back(next);
    return static_cast<std::int32_t>(result_.steps.size() - 1);
  }

  std::int32_t visit_operand(const node& source, const dims& axes, std::int32_t scope) {
    strided_operand operand{&source, dims::filled(result_.shape.size(), 0)};
    for (std::size_t i = 0; i < source.shape.size(); ++i) {
      if (source.shape[i] == 1) continue;
      const std::int64_t axis = axes[axes.size() - source.shape.size() + i];
      const std::int64_t stride = source.array.strides[i];
      if (axis >= 0) {
        operand.strides[axis] += stride;
      } else if (stride != 0) {
        operand.coordinate_steps.push_back(~axis);
        operand.coordinate_strides.push_back(stride);
      }
    }

    // Each use of an array makes a node of its own.
    for (std::size_t i = 0; i < result_.steps.size(); ++i)
      if (const step& known = result_.steps[i];
          known.operand >= 0 && known.scope == scope && is_same_operand(result_.operands[known.operand], operand))
        return static_cast<std::int32_t>(i);

    if (!add_cost(source, source.shape.size())) return -1;
    if (source.reads_memory() && !operand.coordinate_steps.empty()) add_nominal_operand(operand);
    result_.operands.push_back(operand);
    return add({&source, scope, static_cast<std::int32_t>(result_.operands.size() - 1)});
  }

  // An index that clamps or wraps an iota has it at the end of its chain of first inputs. A quotient changes rarely.
  const strided_operand* find_nominal_index(std::int64_t index_step) const {
    const step* next = &result_.steps[index_step];
    for (; next->source->kind == node_kind::op; next = &result_.steps[result_.inputs[next->first_input]])
      if (std::string_view(next->source->name).starts_with("divide")) return nullptr;
    return next->source->kind == node_kind::iota ? &result_.operands[next->operand] : nullptr;
  }

  void add_nominal_operand(const strided_operand& operand) {
    strided_operand nominal = operand;
    for (std::size_t i = 0; i < operand.coordinate_steps.size(); ++i)
      if (const strided_operand* index = find_nominal_index(operand.coordinate_steps[i]))
        for (std::size_t axis = 0; axis < nominal.strides.size(); ++axis)
          nominal.strides[axis] += index->strides[axis] * operand.coordinate_strides[i];
    if (nominal.strides != operand.strides) result_.operands.push_back(nominal);
  }

  static bool is_same_operand(const strided_operand& a, const strided_operand& b) {
    return a.source->array.data == b.source->array.data && a.source->type == b.source->type &&
           a.get_offset() == b.get_offset() && a.strides == b.strides && a.coordinate_steps == b.coordinate_steps &&
           a.coordinate_strides == b.coordinate_strides;
  }

  std::int32_t visit_sum(const node& source, const dims& axes, std::int32_t scope) {
    const std::int32_t loop = add({.source = &source, .scope = scope, .opens_loop = true});
    const node& term = *source.inputs.front();
    dims inner;
    const auto* outer = axes.end() - source.shape.size();
    for (std::size_t i = 0; i < term.shape.size(); ++i) {
      inner.push_back(i == source.axis ? ~loop : *outer);
      if (i != source.axis || source.shape.size() == term.shape.size()) ++outer;
    }
    const std::int64_t outer_term_count = std::exchange(enclosing_term_count_, count_terms(source));
    const std::int32_t value = visit(term, inner, scope_count_++);
    enclosing_term_count_ = outer_term_count;
    return value < 0 ? -1 : add({&source, scope}, std::array{loop, value});
  }

  // An index that is simply one of the result's costs nothing, and leaves the operands their strides along that axis.
  std::int32_t visit_gather(const node& source, const dims& axes, std::int32_t scope) {
    const node& gathered = *source.inputs.front();
    dims inner;
    for (const node_ptr& index : std::span(source.inputs).last(gathered.shape.size())) {
      if (gathered.shape[inner.size()] == 1) {
        inner.push_back(0);
      } else if (const auto axis = find_indexed_axis(*index); axis && index->shape[*axis] > 1) {
        inner.push_back(axes[axes.size() - index->shape.size() + *axis]);
      } else {
        const std::int32_t index_step = visit(*index, axes, scope);
        if (index_step < 0) return -1;
        inner.push_back(~index_step);
      }
    }
    const std::int32_t value = visit(gathered, inner, scope_count_++);
    return value < 0 ? -1 : add({&source, scope}, std::array{value});
  }

  program& result_;
  const program_size& max_size_;
  std::int64_t charged_ = 0;
  std::int64_t enclosing_term_count_ = 0;  ///< of the innermost lazy sum
  std::int32_t scope_count_ = 0;
};

}  // namespace

bool program::reads_from(const tensor& array) const {
  return std::ranges::any_of(steps, [&](const step& next) { return overlap(next.source->array, array); });
}

std::int64_t program::get_value_bytes() const {
  if (root->kind != node_kind::bundle) return get_size(get_type());
  return get_struct_bytes(get_member_types(*root));
}

bool program::divides_only_last() const {
  const auto divides = [](const step& next) { return get_division_use(*next.source) != division_use::none; };
  return !is_integer(get_type()) && get_division_use(*root) == division_use::final &&
         std::none_of(steps.begin(), steps.end() - 1, divides);
}

std::int64_t count_operand_bytes(const program& input) {
  small_vector<const tensor*, 8> counted;
  std::int64_t bytes = 0;
  for (const step& next : input.steps) {
    const tensor& array = next.source->array;
    if (!array.data || std::ranges::any_of(counted, [&](const tensor* other) { return overlap(*other, array); }))
      continue;
    counted.push_back(&array);
    const byte_range range = get_byte_range(array);
    bytes += std::min(range.end - range.begin, count_bytes(array));
  }
  return bytes;
}

program_size program_size::get_limit(const device_info& device) {
  return {device.tuned.limit_steps,
          std::min<std::int64_t>(device.limits.argument_bytes, 2048) - reserved_argument_bytes};
}

std::int64_t get_argument_bytes(const node& source, std::size_t rank) {
  switch (source.kind) {
    case node_kind::iota: return 8 + 8 * static_cast<std::int64_t>(rank);
    case node_kind::array: return 16 + 8 * static_cast<std::int64_t>(rank);
    case node_kind::table: return 32 + 16 * std::ssize(source.array.shape);
    case node_kind::scalar: return std::max<std::int64_t>(8, get_size(source.type));
    case node_kind::check: return 16;
    case node_kind::pointer:
    case node_kind::sum: return 8;
    default: return 0;
  }
}

std::optional<program> flatten(const node_ptr& root, const dims& shape, const program_size& max_size) {
  program result{root, shape, {}, {}, {}};
  if (flattener(result, max_size).visit(*root, list_axes(shape.size()), -1) < 0) return std::nullopt;
  return result;
}

}  // namespace quartet::detail

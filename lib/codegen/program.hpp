// An expression flattened for one kernel: its values in order, each once.
#pragma once

#include <optional>

#include "graph/node.hpp"
#include "runtime/small_vector.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

/// An array or an iota, with its strides along the program's axes and along computed coordinates: the counters of the
/// lazy sums around it, and the indices of gathers. A gathered array also has an operand that no step reads, with the
/// strides that most of its neighbouring elements have, so that planners traverse it in the order of its memory.
struct strided_operand {
  const node* source;
  dims strides;
  dims coordinate_steps{};
  dims coordinate_strides{};

  std::int64_t get_offset() const { return source->array.offset; }

  /// Whether a kernel can read it ahead of computing.
  bool is_fetchable() const { return source->reads_memory() && coordinate_steps.empty(); }
};

/// A lazy sum takes two steps: one opens its loop, and the one that closes it has that and the term as inputs.
struct step {
  const node* source;
  std::int32_t scope = -1;    ///< identifies the innermost lazy sum or gather around this step
  std::int32_t operand = -1;  ///< for an array or an iota
  bool opens_loop = false;
  std::size_t first_input = 0;
  std::size_t input_count = 0;
};

struct program {
  node_ptr root;
  dims shape;
  small_vector<step, 12> steps;
  small_vector<std::int32_t, 24> inputs;
  small_vector<strided_operand, 3> operands;
  std::int64_t argument_bytes = 0;  ///< at most

  dtype get_type() const { return root->type; }

  /// The size of an element, or of the struct of several roots.
  std::int64_t get_value_bytes() const;

  bool has_step(node_kind kind) const {
    return std::ranges::any_of(steps, [&](const step& next) { return next.source->kind == kind; });
  }

  /// Whether writing `array` could change what the program reads.
  bool reads_from(const tensor& array) const;

  /// Whether its last step, and no other, is a floating division or square root.
  bool divides_only_last() const;
};

/// The memory behind its operands.
std::int64_t count_operand_bytes(const program& input);

/// The temporary memory that an operation may take: that of its input and output, or a little where they are small.
inline std::int64_t choose_scratch_bytes(const program& input, std::int64_t output_bytes) {
  return std::max<std::int64_t>(count_operand_bytes(input) + output_bytes, 4 << 20);
}

/// What one kernel may hold.
struct program_size {
  std::int64_t steps;
  std::int64_t argument_bytes;

  static program_size get_limit(const device_info& device);
  bool is_within(const program_size& max_size) const {
    return steps <= max_size.steps && argument_bytes <= max_size.argument_bytes;
  }
};

/// The argument bytes of one node in a program of this rank, at most.
std::int64_t get_argument_bytes(const node& source, std::size_t rank);

inline constexpr program_size unlimited_program_size{INT64_MAX, INT64_MAX};

/// The terms of a lazy sum, over all of its elements.
inline std::int64_t count_terms(const node& sum) { return count_elements(sum.inputs.front()->shape); }

/// Whether an enclosing sum of `term_count` terms would compute each element of `sum` several times. That multiplies
/// with each level of nesting.
inline bool is_broadcast_in(const node& sum, std::int64_t term_count) { return count_elements(sum.shape) < term_count; }

/// Flattens `root`, broadcast to `shape`, unless that exceeds `max_size` or a lazy sum is broadcast in another.
std::optional<program> flatten(const node_ptr& root, const dims& shape, const program_size& max_size);

}  // namespace quartet::detail

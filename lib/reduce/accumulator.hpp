// The host's side of accumulator.cl.
#pragma once

#include <quartet/detail/reduce.hpp>

#include "codegen/expression_source.hpp"
#include "runtime/launch/kernel_launch.hpp"

namespace quartet::detail {

/// What a reduction computes, whatever its shape.
struct accumulation {
  reduce_op op;
  dtype input_type;
  bool skip_nan = false;  ///< false for integers
  bool indexed = false;

  /// Whether an accumulator has a position or a count beside its value.
  bool is_tagged() const;
  bool is_floating_sum() const;

  /// The type that so many elements are reduced in.
  dtype get_total_type(std::int64_t term_count) const;

  /// Of its result: the value, then any tag. A variance has those of moments.cl.
  type_list get_field_types(std::int64_t term_count) const;
};

/// In operators.cl, for any kind but a variance or a custom one.
const char* get_operator_name(reduce_kind kind);
scalar get_identity(const accumulation& accumulator, dtype total);

/// The reductions that one kernel computes in one pass. A single one converts to this.
struct accumulator_set {
  struct member : accumulation {
    std::int16_t root = -1;        ///< the member of the input that it reduces, or -1 for all of it
    std::int16_t first_field = 0;  ///< in the kernel's result
  };

  accumulator_set() = default;
  accumulator_set(const accumulation& only) : members{{only}} {}

  /// Whether it is one instance of accumulator.cl, which kernels have special paths for.
  bool is_plain() const;
  bool is_indexed() const;
  type_list get_field_types(std::int64_t term_count) const;
  std::int64_t get_accumulator_bytes(std::int64_t term_count, bool has_wide_index) const;

  /// The most neighbouring elements whose positions fit a key, or 0 if there are no keys.
  std::int64_t get_max_keyed_terms() const;

  small_vector<member, 1> members;
};

/// Converts `input` as the reduction needs it, and drops an option that cannot apply.
std::pair<node_ptr, accumulation> prepare_accumulation(const node_ptr& input, const reduce_op& op, bool skip_nan,
                                                       bool indexed);

/// The strides of an index into `axes`, along each axis of `shape`. They are 0 unless an accumulator has an index.
dims get_position_strides(const dims& shape, const dims& axes, const accumulator_set& accumulators);

/// How one kernel accumulates.
struct accumulator_options {
  std::int64_t term_count;  ///< the most in one accumulator
  bool is_ordered = true;
  bool is_compensated = false;
  bool is_keyed = false;
  const char* input_type = "input_value_t";  ///< null if it only merges results
  const char* result_type = "result_t";      ///< null if it declares its own
  bool has_struct_result = false;            ///< even where it has only one field
};

/// Adds the part `<prefix>`, an instance of accumulator.cl or of tuple.cl, and its parameters.
void add_accumulator(kernel_launch& kernel, const char* prefix, const accumulator_set& accumulators,
                     const accumulator_options& options);

}  // namespace quartet::detail

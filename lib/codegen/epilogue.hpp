// What a kernel does with its results: element-wise work, and stores. See epilogue.cl.
#pragma once

#include "codegen/expression_source.hpp"
#include "codegen/layout.hpp"
#include "codegen/vector_access.hpp"

namespace quartet::detail {

/// The value of an epilogue is the kernel's result, or an expression of that. Its first members are stored, one in each
/// array, and the others are for a mask, or for reductions.
struct epilogue {
  epilogue(std::initializer_list<tensor> outputs) : arrays(outputs) {}

  /// Stores `values`, an expression of `make_result_node` and of operands that broadcast to the kernel's `shape`. If
  /// the array is shorter along an axis, the other results are dropped.
  epilogue(const tensor& output, node_ptr values, const dims& shape);

  bool reads_operands() const { return expression && !expression->operands.empty(); }
  std::int64_t get_widest_bytes() const;

  /// Whether each array, laid out as the output of `space`, can be written in aligned vectors.
  bool is_aligned(const layout& space, const vector_access& access) const;

  /// Whether `input` reads from one of the arrays.
  bool overwrites(const program& input) const;

  small_vector<tensor, 2> arrays;  ///< with the same shape and strides. There is at least one
  std::optional<program> expression{};
  bool is_masked = false;  ///< the value's second member says whether to store the first

  /// The rest are for `fuse`. One kernel must then give each result once, and nothing may follow that kernel.
  bool is_fused = false;
  bool is_stored = true;  ///< else there is one array, without a buffer, which only gives the order of the results

  /// Set if the values are also reduced. Each group of work-items then stays at one index of so many leading axes, and
  /// the groups are in the row-major order of those.
  std::optional<std::size_t> kept_axis_count{};
};

/// What a kernel gives its epilogue.
struct result_format {
  type_list fields;               ///< several are a struct
  std::size_t axis;               ///< along which it stores vectors
  bool is_aligned = false;        ///< `epilogue::is_aligned` holds for each vector
  std::int64_t vector_width = 1;  ///< of such vectors, if the epilogue's operands can be fetched with it
  bool is_input = false;          ///< it is the value of the expression `input`
};

/// The format of a kernel that stores `input` itself.
result_format get_input_format(const program& input, std::size_t axis, bool is_aligned);

/// Adds the part `<epilogue>` and its parameters. `space` has the epilogue's rows.
void add_epilogue(kernel_launch& kernel, const epilogue& outputs, const layout& space, const result_format& result);

/// Adds the parameters `name_0`, `name_1`… and the part `<name>`. That defines `EACH_NAME(USE)` with each one's type,
/// its name, its index, and the member of a value that it holds, counted from `first_member` unless that is -1.
void add_array_list(kernel_launch& kernel, const char* name, std::span<const tensor> arrays, parameter_kind kind,
                    std::int32_t first_member);

}  // namespace quartet::detail

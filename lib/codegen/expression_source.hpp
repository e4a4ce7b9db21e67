// An expression as plain bytes, which are its part of a kernel's key, and the source that is written from them.
#pragma once

#include "codegen/vector_access.hpp"
#include "graph/formula/function.hpp"

namespace quartet::detail {

/// Up to this many additions in a row stay within the error bound without compensation.
inline constexpr std::int64_t max_uncompensated_count = 128;

struct expression_header {
  std::int32_t rank;
  std::int32_t vector_axis;
  std::int32_t vector_width;
  std::int32_t is_peeled;
  std::int32_t peeled_instruction = -1;  ///< the operand whose alignment vectors follow, if it isn't the output's
};

/// Its references are the instructions that it takes. An operand's are pairs instead, one for each term of its address:
/// an axis or the complement of a loop's instruction, and the stride's position among the index arguments.
struct instruction {
  static constexpr std::int32_t unit_stride = -1;
  static constexpr std::int32_t rolled = -1;
  static constexpr std::int32_t compensated = -2;

  const char* name = nullptr;  ///< of an operator, or of a table's index type
  std::int32_t reference_count = 0;
  /// The position of its offset or its loop's extent among the index arguments, or a result's pass.
  std::int32_t first_index = 0;
  /// A table's rank, a function's or a result's index, or a sum's unrolled extent, `rolled` or `compensated`.
  std::int32_t variant = 0;
  node_kind kind{};
  dtype type{};
  fetch_mode mode{};
  bool opens_loop = false;
};

using instruction_list = small_vector<instruction, 16>;
using reference_list = small_vector<std::int32_t, 48>;
using type_list = small_vector<dtype, 4>;

std::string write_expression(generator_context& context, const expression_header& header,
                             const instruction_list& instructions, const reference_list& references);

/// Defines `callee` as `name` in the users' code, unless it is there already.
void add_user_function(generator_context& context, const function& callee, const std::string& name,
                       const std::vector<parameter_type>& types);

/// A struct, or the type itself if there is only one.
std::string write_fields_type(const type_list& fields);

/// The types of a bundle's roots.
type_list get_member_types(const node& bundle);

/// A struct with the members `f0`, `f1`…, which is laid out as in C. `get_member_offset` of the member count is where
/// its padding starts. Its size is a power of two, so that several move as one vector.
std::string write_struct_type(const type_list& members);
std::int64_t get_member_offset(const type_list& members, std::size_t index);
std::int64_t get_struct_bytes(const type_list& members);

}  // namespace quartet::detail

// The nodes of an expression. They never change, so expressions share them freely.
#pragma once

#include <quartet/detail/node.hpp>

#include "graph/value_bounds.hpp"
#include "runtime/memory/value.hpp"

namespace quartet::detail {

enum class node_kind : std::uint8_t {
  array,
  iota,
  scalar,
  table,    ///< all of an array, for a formula to look up
  pointer,  ///< a vector that a Boost.Compute closure captured
  cast,
  op,
  builtin,
  call,
  check,  ///< its first input, and a `range_error` where its second is true
  sum,
  gather,  ///< its first input at the indices that the others give, one for each axis, aligned to the right
  bundle,  ///< several roots as one struct
  result,  ///< in an epilogue, a value that the kernel computed
};

struct node : std::enable_shared_from_this<node> {
  node() {}  // `= default` would make `make_shared` zero the whole node first
  node(const node&) = delete;
  node& operator=(const node&) = delete;
  ~node();

  bool reads_memory() const { return array.data != nullptr; }

  node_kind kind{};
  dtype type{};
  value_bounds bounds;
  dims shape;
  runtime_ptr owner;  ///< null for a scalar
  std::vector<node_ptr> inputs;

  tensor array;                         ///< an iota's value is the offset in this, which has no storage
  std::optional<array_value> contents;  ///< of `array` when the node was made
  scalar value;
  const char* name = nullptr;
  function_ptr callee;
  std::size_t axis = 0;  ///< of a sum, or the index of a result
  /// In a fused kernel, the operation that a table or a check reports errors to, or the pass that gives a result.
  std::int32_t origin = -1;
  std::int32_t temporary_count = 0;  ///< needed to evaluate it one node at a time: its Sethi-Ullman number
};

/// Throws for a placeholder.
QUARTET_API const node& get_node(const node_ptr& input);

/// Throws if an operand was written to after the expression was made.
void check_not_overwritten(const node_ptr& root);

/// Whether the node is a bare array that has not been written to since.
bool is_current_array(const node& source);

/// An array that holds an expression's values, and so has its bounds.
node_ptr make_bounded_node(const tensor& array, const value_bounds& bounds);

node_ptr make_pointer_node(const tensor& array);

/// `name` is a literal that names an operator of `operators.cl`, or a built-in of OpenCL C. The inputs are not
/// converted. Without `bounds`, the result may be any value of its type.
QUARTET_API node_ptr make_operator_node(const char* name, dtype result, std::vector<node_ptr> inputs,
                                        const std::optional<value_bounds>& bounds = {});
node_ptr make_builtin_node(const char* name, dtype result, std::vector<node_ptr> inputs);

/// `value`, an integer. Where `is_invalid` holds, the result throws a `range_error` with `message` and that value.
node_ptr make_check_node(const char* message, const node_ptr& value, const node_ptr& is_invalid);

/// The indices are integers within the axes of `source`, and give the result its shape.
node_ptr make_gather_node(const node_ptr& source, std::vector<node_ptr> indices);

/// A node like `source`, an array or an iota, of another view.
node_ptr make_operand_node(const node& source, const tensor& view);

/// The index along `axis`, broadcast along the other axes of `shape`.
node_ptr make_index_node(const runtime_ptr& owner, dtype type, const dims& shape, std::size_t axis);

/// For an iota that counts from 0 along one axis and is constant along the others, that axis.
std::optional<std::size_t> find_indexed_axis(const node& index);

/// The offset of each element of `view`, which needs no storage, as its type.
node_ptr make_offset_node(const runtime_ptr& owner, const tensor& view);

/// The field `index` of a kernel's result, which it has after its pass `pass`.
node_ptr make_result_node(dtype type, std::size_t index = 0, std::int32_t pass = 0);

/// `input`, repeated to fill `shape`.
node_ptr make_broadcast_node(const node_ptr& input, const dims& shape);

/// A node like `source`, which has inputs, with others of the same types. A lazy sum's term and a gather's source
/// keep their shapes.
node_ptr replace_inputs(const node& source, std::vector<node_ptr> inputs, std::int32_t origin);

/// A table like `source`, whose errors go to `origin`.
node_ptr copy_table(const node& source, std::int32_t origin);

/// Visits each node that reads memory. Neither this nor the next recurses, since a sum of many terms is a long chain.
void for_each_operand(const node_ptr& root, const std::function<void(const node&)>& visit);

/// Every node once, each after its inputs, in the order that keeps the fewest values live.
std::vector<const node_ptr*> sort_topologically(const node_ptr& root);

node_ptr make_bundle_node(std::vector<node_ptr> inputs);

/// Mesa miscompiles a struct with a byte beside a wider member, so this one promotes the roots.
node_ptr make_wide_bundle(std::vector<node_ptr> roots);

/// Throws unless both belong to one context.
void check_same_owner(const runtime_ptr& a, const runtime_ptr& b);

}  // namespace quartet::detail

// The untyped graph behind `quartet::expression`. Not part of the interface.
#pragma once

#include <memory>
#include <quartet/detail/tensor.hpp>
#include <string_view>
#include <vector>

namespace quartet::detail {

struct node;
struct function;
using node_ptr = std::shared_ptr<const node>;
using function_ptr = std::shared_ptr<const function>;

/// The `.out` option of an operation: any array, or none.
struct output {
  output() = default;

  template <class Array>
  requires std::same_as<decltype(std::declval<const Array&>().untyped()), const tensor&> output(const Array& out)
      : array(out.untyped()) {}

  std::optional<dtype> get_type() const { return array ? std::optional(array->type) : std::nullopt; }

  std::optional<tensor> array;
};

QUARTET_API const dims& get_shape(const node_ptr& input);

QUARTET_API node_ptr make_array_node(const tensor& array);
QUARTET_API node_ptr make_scalar_node(const scalar& value);
QUARTET_API node_ptr make_iota_node(const runtime_ptr& owner, dtype type, const dims& shape, std::int64_t axis);
QUARTET_API node_ptr make_table_node(const node_ptr& table);
QUARTET_API node_ptr make_cast_node(const node_ptr& input, dtype type);
QUARTET_API node_ptr make_lazy_sum_node(const node_ptr& input, std::int64_t axis, bool keep_dims = false);

QUARTET_API node_ptr transpose(const node_ptr& input);
QUARTET_API node_ptr transpose(const node_ptr& input, const dims& axes);
QUARTET_API node_ptr reshape(const node_ptr& input, const dims& shape);
QUARTET_API node_ptr slice(const node_ptr& input, std::int64_t axis, std::optional<std::int64_t> start,
                           std::optional<std::int64_t> stop, std::int64_t step);
QUARTET_API node_ptr sliding_window_view(const node_ptr& input, const dims& window, const dims& steps);

QUARTET_API function_ptr make_formula(dtype result, std::string_view parameters, std::string_view body);
QUARTET_API node_ptr make_call_node(const function_ptr& callee, std::vector<node_ptr> inputs);

QUARTET_API tensor evaluate(const node_ptr& input);
QUARTET_API void assign(const tensor& target, const node_ptr& input);
QUARTET_API tensor full(const runtime_ptr& owner, const dims& shape, const scalar& value);
QUARTET_API tensor stack(const std::vector<node_ptr>& inputs);
QUARTET_API tensor concatenate(const std::vector<node_ptr>& inputs, std::int64_t axis);

/// For `x += e` and the like: integers wrap, and a floating value rounds.
QUARTET_API void assign_same_kind(const char* name, const tensor& target, const node_ptr& input);

}  // namespace quartet::detail

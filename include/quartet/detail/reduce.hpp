// The untyped reductions. Not part of the interface.
#pragma once

#include <optional>
#include <quartet/detail/node.hpp>
#include <quartet/detail/options.hpp>

namespace quartet {

struct reduce_options {
  dims axes{};                     ///< the axes to reduce; none means all
  detail::flag keep_dims = false;  ///< keep the reduced axes, with extent 1
  detail::flag skip_nan = false;   ///< as NumPy's nansum, nanmin and so on
  detail::output out{};            ///< an array of the result's shape, and of its type or a wider one to compute in
  std::int64_t ddof = 0;           ///< for `var` and `stddev`: the divisor is the count less this
};

struct arg_options {
  std::optional<std::int64_t> axis{};  ///< none means a flat index, in the view's row-major order
  detail::flag skip_nan = false;
  detail::flag keep_dims = false;
};

struct segment_options {
  bool skip_nan = false;
};

struct scan_options {
  std::optional<std::int64_t> axis{};  ///< none means all elements in row-major order, and a result with one axis
  detail::output out{};                ///< an array of the result's shape, and of its type or a wider one to compute in
};

namespace detail {

/// Those from `minimum` on have no identity of their own.
enum class reduce_kind { sum, product, mean, variance, minimum, maximum, custom };

/// How values combine, and the type of the result.
struct reduce_op {
  reduce_kind kind;
  dtype type;
  function_ptr combine{};
  std::optional<scalar> identity{};
};

struct indexed_tensors {
  tensor values;
  tensor indices;
};

QUARTET_API tensor reduce(const char* name, const node_ptr& input, const reduce_op& op, const reduce_options& options);
QUARTET_API indexed_tensors arg_reduce(const char* name, const node_ptr& input, reduce_kind which,
                                       const arg_options& options);

QUARTET_API tensor segmented_reduce(const char* name, const node_ptr& input, const node_ptr& offsets,
                                    const reduce_op& op, const segment_options& options);
QUARTET_API indexed_tensors segmented_arg_reduce(const char* name, const node_ptr& input, const node_ptr& offsets,
                                                 reduce_kind which, const segment_options& options);

}  // namespace detail
}  // namespace quartet

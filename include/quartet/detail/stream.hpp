// The untyped streams. Not part of the interface.
#pragma once

#include <functional>
#include <quartet/array.hpp>
#include <quartet/detail/reduce.hpp>

namespace quartet {

struct stream_options {
  /// Each chunk has this many more items at both ends, where the array has them, and its result is trimmed again.
  std::int64_t halo = 0;
  /// The most bytes on the device, with all that the function allocates.
  std::int64_t memory = std::int64_t{256} << 20;
  /// Called on the calling thread after each chunk, with the count of items that are written and their total.
  std::function<void(std::int64_t, std::int64_t)> progress{};
};

namespace detail {

struct chunk_callback {
  /// Gets some items along the first axis, and the index of the first.
  std::function<node_ptr(const tensor&, std::int64_t)> call;
  bool takes_index;
};

template <element T, class F>
auto call_on_chunk(F& function, const tensor& chunk, std::int64_t first) {
  if constexpr (std::invocable<F&, array<T>, std::int64_t>)
    return function(array<T>(chunk), first);
  else
    return function(array<T>(chunk));
}

template <element T, class F>
using chunk_value = typename decltype(call_on_chunk<T>(std::declval<F&>(), {}, 0))::value_type;

template <element T, class F>
chunk_callback make_chunk_callback(F& function) {
  const auto call = [&function](const tensor& chunk, std::int64_t first) -> node_ptr {
    return to_node(call_on_chunk<T>(function, chunk, first));
  };
  return {call, std::invocable<F&, array<T>, std::int64_t>};
}

struct stream_source {
  runtime_ptr owner;
  dtype type;
  const void* values;
  std::size_t count;
  dims shape;
  chunk_callback function;
  dtype result_type;
};

template <host_range R, class F>
stream_source make_stream_source(const context& ctx, const R& input, const dims& shape, F& function) {
  using T = range_value<R>;
  return {ctx.untyped(),
          dtype_of<T>,
          std::data(input),
          std::size(input),
          shape,
          make_chunk_callback<T>(function),
          dtype_of<chunk_value<T, F>>};
}

QUARTET_API std::shared_ptr<void> pin(const runtime_ptr& owner, dtype type, std::size_t count);

QUARTET_API void stream(const stream_source& source, dtype type, void* results, std::size_t count,
                        const stream_options& options);
QUARTET_API tensor stream_sum(const stream_source& source, const reduce_options& reduction,
                              const stream_options& options);
QUARTET_API indexed_tensors stream_arg_reduce(const char* name, const stream_source& source, reduce_kind which,
                                              const arg_options& search, const stream_options& options);

}  // namespace detail
}  // namespace quartet

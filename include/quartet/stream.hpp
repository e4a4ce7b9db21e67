// Runs any operation over host memory, in chunks, with upload, compute and download overlapped.
//
// `input` is a contiguous range with the row-major `shape`. `function` gets an array of some items along the first
// axis and, if it takes a second argument, the index of the first of them. It returns an array or expression with as
// many items. The result is that of the whole array, or an error if it depends on items beyond the halo.
// If anything throws, the stream writes the results of the earlier items and passes the exception on.
#pragma once

#include <quartet/argmin.hpp>
#include <quartet/detail/stream.hpp>

namespace quartet {

/// Page-locked host memory, which a stream on the same context moves with no copy in between. Copies share it.
template <element T>
class pinned_range {
 public:
  using value_type = T;

  pinned_range(const context& ctx, std::size_t count)
      : memory_(detail::pin(ctx.untyped(), detail::dtype_of<T>, count)), count_(count) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::size_t size() const { return memory_ ? count_ : 0; }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](std::size_t i) const { return data()[i]; }

 private:
  std::shared_ptr<void> memory_;
  std::size_t count_;
};

/// `count` zeros.
template <element T>
pinned_range<T> pinned(const context& ctx, std::size_t count) {
  return {ctx, count};
}

/// Writes all the results to `output`, a contiguous range of exactly their size. It may overlap `input`.
template <detail::host_range In, detail::host_range Out, class F>
void stream(const context& ctx, const In& input, const dims& shape, Out&& output, F function,
            const stream_options& options = {}) {
  detail::stream(detail::make_stream_source(ctx, input, shape, function), detail::dtype_of<detail::range_value<Out>>,
                 std::data(output), std::size(output), options);
}

/// `sum` of all the results, whose axes must include the first.
template <detail::host_range In, class F>
auto stream_sum(const context& ctx, const In& input, const dims& shape, F function,
                const reduce_options& reduction = {}, const stream_options& options = {}) {
  constexpr auto type = get_sum_type(detail::dtype_of<detail::chunk_value<detail::range_value<In>, F>>);
  return array<detail::element_of<type>>(
      detail::stream_sum(detail::make_stream_source(ctx, input, shape, function), reduction, options));
}

template <detail::host_range In, class F>
auto stream_sum(const context& ctx, const In& input, const dims& shape, F function, const detail::axis_list& axes,
                const stream_options& options = {}) {
  return quartet::stream_sum(ctx, input, shape, std::move(function), {.axes = axes.values}, options);
}

/// `argmin` of all the results, flat or along the first axis. Indices count in the whole.
template <detail::host_range In, class F>
auto stream_argmin(const context& ctx, const In& input, const dims& shape, F function, const arg_options& search = {},
                   const stream_options& options = {}) {
  return detail::typed<array<detail::chunk_value<detail::range_value<In>, F>>>(
      detail::stream_arg_reduce("stream_argmin", detail::make_stream_source(ctx, input, shape, function),
                                detail::reduce_kind::minimum, search, options));
}

template <detail::host_range In, class F>
auto stream_argmax(const context& ctx, const In& input, const dims& shape, F function, const arg_options& search = {},
                   const stream_options& options = {}) {
  return detail::typed<array<detail::chunk_value<detail::range_value<In>, F>>>(
      detail::stream_arg_reduce("stream_argmax", detail::make_stream_source(ctx, input, shape, function),
                                detail::reduce_kind::maximum, search, options));
}

}  // namespace quartet

#pragma once

#include <quartet/detail/config.hpp>

#include <boost/compute/buffer.hpp>
#include <boost/compute/event.hpp>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <quartet/context.hpp>
#include <quartet/detail/node.hpp>
#include <quartet/detail/tensor.hpp>
#include <quartet/transfer.hpp>
#include <ranges>
#include <utility>
#include <vector>

namespace quartet {

template <element T>
class array;
template <element T>
class expression;

/// An array or an expression. Every operation takes either.
template <class A>
concept array_like =
    std::derived_from<A, array<typename A::value_type>> || std::derived_from<A, expression<typename A::value_type>>;

namespace detail {

template <array_like A>
inline constexpr dtype value_dtype = dtype_of<typename A::value_type>;

template <element T>
node_ptr to_node(const array<T>& input) {
  return make_array_node(input.untyped());
}

template <element T>
const node_ptr& to_node(const expression<T>& input) {
  return input.untyped();
}

template <class R>
using range_value = std::iter_value_t<decltype(std::begin(std::declval<const R&>()))>;

template <class R>
concept host_range =
    element<range_value<R>> && std::contiguous_iterator<decltype(std::begin(std::declval<const R&>()))>;

/// A mask's elements may be `bool` or bytes on the host.
template <class H, class T>
concept host_type_of =
    element<H> && !std::is_const_v<H> && (dtype_of<H> == dtype_of<T> || std::same_as<H, stored_type<T>>);

template <class R, class T>
concept source_range = host_range<R> && host_type_of<range_value<R>, T>;

template <class R, class T>
concept target_range = source_range<R, T> && requires(R& range) {
  *std::data(range) = {};
};

template <class R>
host_elements to_host_elements(const R& range) {
  return {std::data(range), std::size(range)};
}

template <class R>
concept array_range = array_like<range_value<R>>;

template <array_range R>
std::vector<node_ptr> to_nodes(const R& items) {
  std::vector<node_ptr> nodes;
  std::transform(std::begin(items), std::end(items), std::back_inserter(nodes),
                 [](const auto& item) { return detail::to_node(item); });
  return nodes;
}

}  // namespace detail

/// A shared handle to a strided view of device memory. Copies and views see the same elements.
template <element T>
class array {
 public:
  using value_type = T;

  /// A placeholder to assign an array to. Any operation on it is an error.
  array() = default;
  explicit array(detail::tensor untyped) : tensor_(std::move(untyped)) {}

  /// A mask's bytes, without a copy.
  template <std::same_as<bool> B>
  requires std::same_as<T, std::uint8_t> array(const array<B>& mask) : tensor_(mask.untyped()) {
    tensor_.type = detail::dtype::u8;
  }

  const dims& shape() const { return tensor_.shape; }
  std::size_t size() const { return static_cast<std::size_t>(detail::count_elements(shape())); }
  quartet::context context() const { return quartet::context(detail::get_owner(tensor_)); }

  /// Element `(i, j, …)` is at `offset() + i * strides()[0] + j * strides()[1] + …` in `buffer()`.
  /// The pool never recycles a buffer that has been shown.
  const boost::compute::buffer& buffer() const { return detail::expose_buffer(tensor_); }
  const dims& strides() const { return tensor_.strides; }
  std::int64_t offset() const { return tensor_.offset; }

  /// Completes once quartet's last write to this array has. Other queues may wait for it.
  boost::compute::event event() const { return detail::get_ready_event(tensor_); }

  /// Waits for the elements and returns them in row-major order.
  std::vector<detail::stored_type<T>> to_vector() const {
    std::vector<detail::stored_type<T>> values(size());
    detail::download(tensor_, values.data());
    return values;
  }

  /// Waits for the only element and returns it.
  T item() const {
    detail::stored_type<T> value{};
    detail::download_item(tensor_, &value);
    return static_cast<T>(value);
  }

  /// These copy all elements to or from memory that exists, and are done with it on return. A range is in row-major
  /// order and has exactly this size. `strides` count elements from `first`, and leave the memory between untouched.
  template <detail::target_range<T> R>
  void copy_to(R&& range) const {
    detail::copy_to_host(tensor_, detail::to_host_elements(range));
  }
  template <detail::host_type_of<T> H>
  void copy_to(H* first, const dims& strides) const {
    detail::copy_to_host(tensor_, {first, std::nullopt, strides});
  }
  template <detail::source_range<T> R>
  void copy_from(const R& range) const {
    detail::copy_from_host(tensor_, detail::to_host_elements(range));
  }
  template <detail::host_type_of<T> H>
  void copy_from(const H* first, const dims& strides) const {
    detail::copy_from_host(tensor_, {first, std::nullopt, strides});
  }

  /// These return at once, and later operations on this array are ordered after them. The range cannot be a temporary
  /// that owns its memory.
  template <detail::target_range<T> R>
  requires std::ranges::borrowed_range<R> transfer copy_to_async(R&& range)
  const { return transfer(detail::start_copy_to_host(tensor_, detail::to_host_elements(range))); }
  template <detail::source_range<T> R>
  requires std::ranges::borrowed_range<R> transfer copy_from_async(R&& range)
  const { return transfer(detail::start_copy_from_host(tensor_, detail::to_host_elements(range))); }

  /// A view with the axes reversed, or in the order given.
  array transpose() const { return array(detail::transpose(tensor_)); }
  array transpose(const dims& axes) const { return array(detail::transpose(tensor_, axes)); }

  /// A view of the same elements, or an error where that would take a copy. One extent may be -1.
  array reshape(const dims& shape) const { return array(detail::reshape(tensor_, shape)); }

  /// Python's `start:stop:step` along `axis`; `{}` leaves an end open.
  array slice(std::int64_t axis, std::optional<std::int64_t> start, std::optional<std::int64_t> stop,
              std::int64_t step = 1) const {
    return array(detail::slice(tensor_, axis, start, stop, step));
  }

  /// Each position of `window` in the last axes, `steps` apart. The positions replace those axes, and the window's own
  /// follow. Windows that overlap cannot be written to.
  array sliding_window_view(const dims& window, const dims& steps = {}) const {
    return array(detail::sliding_window_view(tensor_, window, steps));
  }

  /// Writes `source`, broadcast to this shape. It may overlap this array. Values that may not fit are an error: use
  /// `cast`.
  template <array_like A>
  void assign(const A& source) const {
    detail::assign(tensor_, detail::to_node(source));
  }

  template <element S>
  void assign(S value) const {
    detail::assign(tensor_, detail::make_scalar_node(detail::scalar(value)));
  }

  const detail::tensor& untyped() const { return tensor_; }

 private:
  detail::tensor tensor_;
};

/// A row-major array whose elements are not yet set.
template <element T>
array<T> empty(const context& ctx, const dims& shape) {
  return array<T>(detail::allocate(ctx.untyped(), detail::dtype_of<T>, shape));
}

template <element T>
array<T> full(const context& ctx, const dims& shape, T value) {
  return array<T>(detail::full(ctx.untyped(), shape, detail::scalar(value)));
}

/// Copies a contiguous host range to the device, and is done with it on return.
template <detail::host_range R>
auto upload(const context& ctx, const R& values, const dims& shape) {
  using T = detail::range_value<R>;
  return array<T>(detail::upload(ctx.untyped(), detail::dtype_of<T>, detail::to_host_elements(values), shape));
}

template <detail::host_range R>
auto upload(const context& ctx, const R& values) {
  return quartet::upload(ctx, values, {std::size(values)});
}

/// The same for memory with strides, which count elements from `first`. None mean row-major.
template <element T>
array<T> upload(const context& ctx, const T* first, const dims& shape, const dims& strides) {
  return array<T>(detail::upload(ctx.untyped(), detail::dtype_of<T>, {first, std::nullopt, strides}, shape));
}

/// Copies arrays or expressions of one shape into a new array, along a new first axis.
template <detail::array_range R>
auto stack(const R& items) {
  return array<typename detail::range_value<R>::value_type>(detail::stack(detail::to_nodes(items)));
}

template <array_like A>
auto stack(std::initializer_list<A> items) {
  return quartet::stack<std::initializer_list<A>>(items);
}

/// The client's buffer as an array, without a copy. `offset` and `strides` count elements; no strides mean
/// row-major. The buffer must belong to the OpenCL context of `ctx`.
template <element T>
array<T> view(const context& ctx, const boost::compute::buffer& buffer, const dims& shape, std::int64_t offset = 0,
              const dims& strides = {}) {
  return array<T>(detail::view(ctx.untyped(), detail::dtype_of<T>, buffer, std::nullopt, shape, offset, strides));
}

namespace detail {
template <class V>
concept device_vector = element<typename V::value_type> && requires(const V& vector) {
  { vector.get_buffer() } -> std::convertible_to<boost::compute::buffer>;
};
}  // namespace detail

/// The same for a `boost::compute::vector`. The view stays with the buffer that the vector has now.
template <detail::device_vector V>
auto view(const context& ctx, const V& vector, const dims& shape, std::int64_t offset = 0, const dims& strides = {}) {
  using T = typename V::value_type;
  return array<T>(
      detail::view(ctx.untyped(), detail::dtype_of<T>, vector.get_buffer(), vector.size(), shape, offset, strides));
}

template <detail::device_vector V>
auto view(const context& ctx, const V& vector) {
  return quartet::view(ctx, vector, {vector.size()});
}

}  // namespace quartet

// Arrays split among MPI ranks along their first axis. Link `quartet::mpi`.
//
// Each rank passes its own slab; the whole is the slabs in the order of the ranks, and any may be empty. Every call is
// collective. If one rank's input is bad, or the ranks' arguments differ, all of them throw.
#pragma once

#include <mpi.h>

#include <quartet/argmin.hpp>
#include <quartet/detail/stream.hpp>
#include <quartet/fft.hpp>
#include <quartet/reduce.hpp>

namespace quartet::detail {
class communicator;
}

namespace quartet::mpi {

/// Some items along the first axis.
struct slab {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// The ranks of a communicator, each with a context. Make it after MPI_Init. A call from a thread that MPI's
/// thread level forbids, or during another thread's call on the same world, is an error.
class world {
 public:
  /// Each rank takes a device like the best of `platform`, or the default one, by its rank on its node.
  QUARTET_API explicit world(MPI_Comm communicator = MPI_COMM_WORLD, std::string_view platform = {});
  QUARTET_API world(MPI_Comm communicator, const quartet::context& own);

  // No moves, so that a world is never empty.
  world(const world&) = default;
  world& operator=(const world&) = default;

  const quartet::context& context() const { return context_; }
  QUARTET_API MPI_Comm communicator() const;
  QUARTET_API int rank() const;
  QUARTET_API int size() const;

  /// This rank's part of `items`, split evenly.
  QUARTET_API slab share(std::int64_t items) const;

  /// Runs `local` on each rank. If it throws on any, all throw the error of the lowest such rank. It may make
  /// collective calls on this world.
  QUARTET_API void together(const std::function<void()>& local) const;

  detail::communicator& untyped() const { return *communicator_; }

 private:
  std::shared_ptr<detail::communicator> communicator_;
  quartet::context context_;
};

}  // namespace quartet::mpi

namespace quartet::detail {

/// Called where an error reaches every rank.
using slab_input = std::function<node_ptr()>;

QUARTET_API tensor split_reduce(const char* name, const mpi::world& ranks, const slab_input& input, const reduce_op& op,
                                const reduce_options& options);
QUARTET_API indexed_tensors split_arg_reduce(const char* name, const mpi::world& ranks, const slab_input& input,
                                             reduce_kind which, const arg_options& options);
QUARTET_API tensor split_apply(const mpi::world& ranks, const slab_input& input, std::int64_t halo,
                               const chunk_callback& function);
QUARTET_API tensor split_fourier(const char* name, const mpi::world& ranks, fft_kind kind, const slab_input& input,
                                 std::int64_t length, const fft_options& options);

template <array_like A>
slab_input get_slab(const A& input) {
  return [&input]() -> node_ptr { return to_node(input); };
}

template <dtype Result, array_like A>
auto split_reduce_as(const char* name, const mpi::world& ranks, reduce_kind kind, const A& input,
                     const reduce_options& options) {
  return array<element_of<Result>>(split_reduce(name, ranks, get_slab(input), {kind, Result}, options));
}

}  // namespace quartet::detail

namespace quartet::mpi {

/// Where the first axis is reduced, every rank gets the whole result. Otherwise each gets its slab of it.
template <array_like A>
auto sum(const world& ranks, const A& input, const reduce_options& options = {}) {
  return detail::split_reduce_as<get_sum_type(detail::value_dtype<A>)>("mpi::sum", ranks, detail::reduce_kind::sum,
                                                                       input, options);
}

template <array_like A>
auto prod(const world& ranks, const A& input, const reduce_options& options = {}) {
  return detail::split_reduce_as<get_sum_type(detail::value_dtype<A>)>("mpi::prod", ranks, detail::reduce_kind::product,
                                                                       input, options);
}

template <array_like A>
auto mean(const world& ranks, const A& input, const reduce_options& options = {}) {
  return detail::split_reduce_as<get_floating_type(detail::value_dtype<A>)>("mpi::mean", ranks,
                                                                            detail::reduce_kind::mean, input, options);
}

template <detail::real_operands A>
auto min(const world& ranks, const A& input, const reduce_options& options = {}) {
  return detail::split_reduce_as<detail::value_dtype<A>>("mpi::min", ranks, detail::reduce_kind::minimum, input,
                                                         options);
}

template <detail::real_operands A>
auto max(const world& ranks, const A& input, const reduce_options& options = {}) {
  return detail::split_reduce_as<detail::value_dtype<A>>("mpi::max", ranks, detail::reduce_kind::maximum, input,
                                                         options);
}

template <array_like A, element T>
array<T> reduce(const world& ranks, const A& input, const reducer<T>& op, const reduce_options& options = {}) {
  return array<T>(detail::split_reduce("mpi::reduce", ranks, detail::get_slab(input), op.untyped(), options));
}

/// Indices count in the whole array.
template <detail::real_operands A>
auto argmin(const world& ranks, const A& input, const arg_options& options = {}) {
  return detail::typed<A>(
      detail::split_arg_reduce("mpi::argmin", ranks, detail::get_slab(input), detail::reduce_kind::minimum, options));
}

template <detail::real_operands A>
auto argmax(const world& ranks, const A& input, const arg_options& options = {}) {
  return detail::typed<A>(
      detail::split_arg_reduce("mpi::argmax", ranks, detail::get_slab(input), detail::reduce_kind::maximum, options));
}

/// This rank's slab of `function` of the whole array, where each item's result depends on items within `halo` of
/// it. `function` is as for `stream`, and is called up to three times: on the slab, and on strips across its ends.
template <array_like A, class F>
auto filter(const world& ranks, const A& input, std::int64_t halo, F function) {
  using T = typename A::value_type;
  return array<detail::chunk_value<T, F>>(
      detail::split_apply(ranks, detail::get_slab(input), halo, detail::make_chunk_callback<T>(function)));
}

/// The first axis is the batch, so it must not be among the transformed ones.
template <array_like A>
auto fft(const world& ranks, const A& input, const fft_options& options = {}) {
  return array<detail::complex_of<typename A::value_type>>(
      detail::split_fourier("mpi::fft", ranks, detail::fft_kind::forward, detail::get_slab(input), 0, options));
}

template <array_like A>
auto ifft(const world& ranks, const A& input, const fft_options& options = {}) {
  return array<detail::complex_of<typename A::value_type>>(
      detail::split_fourier("mpi::ifft", ranks, detail::fft_kind::inverse, detail::get_slab(input), 0, options));
}

template <detail::real_operands A>
auto rfft(const world& ranks, const A& input, const fft_options& options = {}) {
  return array<detail::complex_of<typename A::value_type>>(
      detail::split_fourier("mpi::rfft", ranks, detail::fft_kind::real_forward, detail::get_slab(input), 0, options));
}

template <array_like A>
auto irfft(const world& ranks, const A& input, std::int64_t length, const fft_options& options = {}) {
  return array<detail::real_of<typename A::value_type>>(detail::split_fourier(
      "mpi::irfft", ranks, detail::fft_kind::real_inverse, detail::get_slab(input), length, options));
}

/// In place of the options, a plain list is the axes.
// clang-format off
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(sum, mpi::sum, (const world& ranks, const A& input), ranks, input)
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(prod, mpi::prod, (const world& ranks, const A& input), ranks, input)
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(mean, mpi::mean, (const world& ranks, const A& input), ranks, input)
template <detail::real_operands A>
QUARTET_AXIS_LIST_OVERLOAD(min, mpi::min, (const world& ranks, const A& input), ranks, input)
template <detail::real_operands A>
QUARTET_AXIS_LIST_OVERLOAD(max, mpi::max, (const world& ranks, const A& input), ranks, input)
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(fft, mpi::fft, (const world& ranks, const A& input), ranks, input)
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(ifft, mpi::ifft, (const world& ranks, const A& input), ranks, input)
template <detail::real_operands A>
QUARTET_AXIS_LIST_OVERLOAD(rfft, mpi::rfft, (const world& ranks, const A& input), ranks, input)
template <array_like A>
QUARTET_AXIS_LIST_OVERLOAD(irfft, mpi::irfft, (const world& ranks, const A& input, std::int64_t n), ranks, input, n)
template <array_like A, element T>
QUARTET_AXIS_LIST_OVERLOAD(reduce, mpi::reduce, (const world& ranks, const A& input, const reducer<T>& op), ranks, input, op)
// clang-format on

}  // namespace quartet::mpi

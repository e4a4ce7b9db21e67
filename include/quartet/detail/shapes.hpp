// The untyped part of shapes.hpp. Not part of the interface.
#pragma once

#include <quartet/detail/filter.hpp>

namespace quartet {
namespace detail {

struct any_scalar {
  template <element T>
  any_scalar(T value) : untyped(value) {}

  scalar untyped;
};

}  // namespace detail

struct pad_options {
  quartet::boundary boundary = boundary::constant;
  detail::any_scalar value = 0;
};

namespace detail {

QUARTET_API node_ptr pad(const node_ptr& input, const dims& before, const dims& after, const pad_options& options);
QUARTET_API node_ptr roll(const node_ptr& input, const dims& shifts, const dims& axes);
QUARTET_API node_ptr sample_uniform(const runtime_ptr& owner, dtype type, const dims& shape, std::uint64_t seed);

}  // namespace detail
}  // namespace quartet

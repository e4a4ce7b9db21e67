// Boost.Compute's function objects as quartet functions. Not part of the interface.
#pragma once

#include <quartet/detail/config.hpp>

#include <boost/compute/detail/meta_kernel.hpp>
#include <functional>
#include <mutex>
#include <optional>
#include <quartet/detail/node.hpp>
#include <string>
#include <utility>

namespace quartet::detail {

using meta_kernel = boost::compute::detail::meta_kernel;

template <dtype D>
using variable_of = boost::compute::detail::meta_kernel_variable<stored_type<element_of<D>>>;

template <class F, dtype... Arguments>
using invoked_result = typename std::invoke_result_t<const F&, variable_of<Arguments>...>::result_type;

/// Unlike a C++ lambda, Boost.Compute's function objects declare their results.
template <class F>
concept declares_result = requires {
  typename F::result_type;
}
|| requires { typename F::template result<void>; };

template <class F, dtype... Arguments>
concept compute_function = declares_result<F> && requires {
  typename invoked_result<F, Arguments...>;
};

template <class F, dtype... Arguments>
using compute_result = std::remove_cvref_t<invoked_result<F, Arguments...>>;

QUARTET_API std::string get_parameter_name(std::size_t index);

/// `write` streams one call, with arguments named by `get_parameter_name`. An argument that is narrower than its entry
/// in `declared_types` is converted to it.
QUARTET_API function_ptr translate_call(dtype result, std::size_t arity, std::vector<dtype> declared_types,
                                        const std::function<void(meta_kernel&)>& write);

/// The parameter types of a built-in or function. A built-in is overloaded, so `sqrt<double>` of a `float` would
/// otherwise be computed in `float`.
template <class Result, element... Parameters>
std::vector<dtype> get_declared_types(Result (* /*signature*/)(Parameters...)) {
  return {dtype_of<Parameters>...};
}

inline std::vector<dtype> get_declared_types(...) { return {}; }

template <dtype... Arguments, class F, std::size_t... Index>
function_ptr translate_anew(const F& callee, std::index_sequence<Index...> /*indices*/) {
  std::vector<dtype> declared_types;
  if constexpr (requires { typename F::signature; })
    declared_types = get_declared_types(static_cast<typename F::signature*>(nullptr));
  return translate_call(
      dtype_of<compute_result<F, Arguments...>>, sizeof...(Index), std::move(declared_types),
      [&](meta_kernel& kernel) { kernel << callee(variable_of<Arguments>(get_parameter_name(Index))...); });
}

template <dtype... Arguments, class F>
function_ptr translate(const F& callee) {
  constexpr auto indices = std::make_index_sequence<sizeof...(Arguments)>();
  // Built-ins and functions hold no values, so a warm loop can reuse its last translation.
  if constexpr (requires { typename F::signature; }) {
    static std::mutex mutex;
    static auto& last = *new std::optional<std::pair<F, function_ptr>>;  // a static destructor may still call this
    const std::scoped_lock lock(mutex);
    if (!last || last->first != callee) last.emplace(callee, translate_anew<Arguments...>(callee, indices));
    return last->second;
  } else {
    return translate_anew<Arguments...>(callee, indices);
  }
}

}  // namespace quartet::detail

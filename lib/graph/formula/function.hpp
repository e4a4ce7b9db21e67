// A user's function, and its source.
#pragma once

#include <functional>
#include <quartet/detail/node.hpp>
#include <string>
#include <vector>

#include "graph/formula/offsets.hpp"
#include "runtime/digest.hpp"

namespace quartet::detail {

/// Where a function divides or takes a square root.
enum class division_use : std::uint8_t {
  none,
  final,  ///< only among the factors of its result, so that no later step magnifies their rounding
  inner,
};

struct function {
  dtype result{};
  /// The caller's arguments, then one for each constant, then one for each capture.
  std::vector<std::string> parameters;
  std::vector<dtype> declared_types;  ///< of the arguments, if the function has a signature
  std::string helpers;                ///< declarations that the body needs
  std::string body;
  std::string description;
  std::vector<scalar> constants;
  std::vector<std::function<tensor(const runtime_ptr&)>> captures;
  division_use division{};
  offset_analysis offsets;  ///< of a formula
  digest id{};              ///< of the source; the constants' values are not in it

  std::size_t get_arity() const { return parameters.size() - constants.size() - captures.size(); }

  /// Sets `division` and `id`, and makes the function immutable.
  static function_ptr finish(function draft);
};

void check_arity(const function_ptr& callee, std::size_t arguments);

/// Checks their count, and gives floating scalars the precision of the result or of the widest array or table.
void convert_arguments(const function_ptr& callee, std::vector<node_ptr>& arguments);

/// A parameter with a `rank` is called like a function in the body: `name(i, j)` becomes `look_up(name, {i, j})`.
struct parameter_type {
  dtype element_type;
  bool is_scalar = false;
  bool is_pointer = false;
  std::string declared_type{};  ///< if it is not the element type
  std::string look_up{};
  std::size_t rank = 0;
  const char* index_name = "";  ///< for an error message
};

/// Defines `callee` as `name`, which begins with quartet_. No name or macro of the user's outlives the definition.
std::string write_function_source(const function& callee, const std::string& name,
                                  const std::vector<parameter_type>& types);

}  // namespace quartet::detail

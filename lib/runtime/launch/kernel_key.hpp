// Everything that a kernel's source depends on. The source is written from this alone, so equal keys mean equal source.
// Every `const char*` is a literal, and is compared by its address: a warm call builds no text.
#pragma once

#include <quartet/detail/node.hpp>
#include <set>
#include <string>

#include "runtime/small_vector.hpp"

namespace quartet::detail {

enum class parameter_kind : std::int16_t { input, output, pointer, error_slot, scalar, index, array, structure };

/// Its name is `prefix_name_index`, without the parts that it lacks.
struct kernel_parameter {
  const char* prefix;
  const char* name;
  const char* type;  ///< of an element, a scalar or a structure
  std::int16_t index;
  std::int16_t length;  ///< of an array
  parameter_kind kind;
  std::int16_t is_aliased;  ///< it overlaps another buffer, and one of the two is written
};

struct macro_definition {
  const char* name;
  const char* text;  ///< or null for `value`
  std::int64_t value;
};

/// What a generator gets beside its inputs, and where it leaves the users' code.
struct generator_context {
  const char* name;  ///< of the part, which is the prefix of what it declares
  const std::vector<function_ptr>& functions;
  std::string user_code{};    ///< it comes before any of quartet's names is defined
  std::string description{};  ///< of the users' code, for an error message
  std::set<std::string> user_names{};
};

/// Generated source, which a kernel file includes as `<name>`.
struct generated_part {
  const char* name;
  std::string (*generate)(generator_context& context, const std::byte* inputs);
  std::size_t input_offset;
};

struct kernel_key {
  const char* file;
  const char* name;
  bool needs_exact_division = true;
  small_vector<macro_definition, 24> macros{};
  small_vector<kernel_parameter, 12> parameters{};
  small_vector<generated_part, 6> parts{};
  small_vector<std::byte, 512> generator_inputs{};

  friend bool operator==(const kernel_key& a, const kernel_key& b);
  friend std::size_t hash_value(const kernel_key& key);
};

struct program_source {
  std::string code;
  std::string description;  ///< of the users' code in it
};

/// `functions` are those whose digests are in the key.
program_source write_source(const kernel_key& key, const std::vector<function_ptr>& functions);

/// `prefix` in upper case.
std::string get_macro_prefix(std::string_view prefix);

/// Defines `uint name(int index)`, which a compiler reduces to a constant. Mesa crashes on some constant arrays.
std::string write_lookup_function(std::string_view name, const dims& values);

}  // namespace quartet::detail

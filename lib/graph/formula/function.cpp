#include "graph/formula/function.hpp"

#include <quartet/detail/operators.hpp>
#include <set>

#include "graph/formula/analyser.hpp"
#include "graph/formula/tokens.hpp"
#include "graph/node.hpp"
#include "runtime/errors.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {

namespace {

struct declared_names {
  std::set<std::string_view> globals;
  std::set<std::string_view> macros;
};

// Outside brackets and initialisers, C puts what a declaration names just before one of a few marks.
declared_names find_declared_names(std::string_view source) {
  declared_names names;
  const auto tokens = tokenize(source);
  int depth = 0;
  bool initialiser = false;
  std::string_view previous = ";";
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (*token == "#") {
      if (tokens.end() - token > 2 && token[1] == "define") names.macros.insert(token[2]);
      token = std::find(token, tokens.end() - 1, "\n");
    }
    if (*token == "\n") continue;
    const auto is_any = [&](std::string_view marks) {
      return token->size() == 1 && marks.find(*token) != std::string_view::npos;
    };
    const bool reserved =
        previous.starts_with("__") || previous == "struct" || previous == "union" || previous == "enum";
    if (depth == 0 && !initialiser && is_any("([{=,;") && is_identifier(previous) && !reserved)
      names.globals.insert(previous);
    if (depth == 0 && is_any("=,;")) initialiser = *token == "=";
    depth += static_cast<int>(is_any("([{")) - static_cast<int>(is_any(")]}"));
    previous = *token;
  }
  return names;
}

std::vector<std::string> parse_parameter_names(std::string_view list) {
  std::vector<std::string> names;
  auto tokens = tokenize(list);
  std::erase(tokens, "\n");
  for (std::size_t i = 0; i < tokens.size(); i += 2) {
    if (!is_identifier(tokens[i]) || (i + 1 < tokens.size() && tokens[i + 1] != ","))
      fail("the parameters \"{}\" are not names, without types, between commas", list);
    if (std::ranges::find(names, tokens[i]) != names.end()) fail("the parameter \"{}\" is named twice", tokens[i]);
    names.emplace_back(tokens[i]);
  }
  return names;
}

// The end of the last function definition: a type, a name, parentheses and a block, outside all brackets.
std::size_t find_helpers_end(std::string_view source) {
  token_list tokens;
  bool is_in_directive = false;
  for (const std::string_view token : tokenize(source)) {
    if (token == "#" || token == "\n") is_in_directive = token == "#";
    if (!is_in_directive && token != "\n") tokens.push_back(token);
  }
  std::size_t end = 0, open = 0;
  bool is_definition = false;
  for (std::size_t i = 0, depth = 0; i < tokens.size(); ++i) {
    if (depth == 0 && tokens[i] == "{")
      is_definition = open >= 2 && tokens[i - 1] == ")" && is_identifier(tokens[open - 1]) &&
                      (is_identifier(tokens[open - 2]) || tokens[open - 2] == "*") &&
                      !is_one_of(tokens[open - 1], "if for while switch return") && tokens[open - 2] != "else";
    if (is_one_of(tokens[i], "( [ {") && depth++ == 0) open = i;
    if (depth > 0 && is_one_of(tokens[i], ") ] }") && --depth == 0 && tokens[i] == "}" && is_definition)
      end = tokens[i].data() + 1 - source.data();
  }
  return end;
}

std::string get_index_parameters(std::size_t rank) {
  std::string list = "quartet_i0";
  for (std::size_t i = 1; i < rank; ++i) list += fmt::format(", quartet_i{}", i);
  return list;
}

std::string get_index_arguments(std::size_t rank) {
  std::string list;
  for (std::size_t i = 0; i < dims::capacity; ++i)
    list += fmt::format("{}{}", i > 0 ? ", " : "", i < rank ? fmt::format("quartet_index(quartet_i{})", i) : "0");
  return list;
}

division_use find_division(const function& callee) {
  const auto divides = [](std::string_view token) { return is_one_of(token, "/ /= sqrt"); };
  token_list tokens = tokenize(callee.body);
  if (std::ranges::any_of(tokenize(callee.helpers), divides)) return division_use::inner;
  if (std::ranges::none_of(tokens, divides)) return division_use::none;
  tokens = expand_macros(tokens).value_or(token_list{"?"});
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view token = tokens[i];
    const bool is_operand = is_identifier(token) || is_number(token) || token == "(";
    const bool is_cast = i > 0 && tokens[i - 1] == ")" && is_operand;
    if (depth > 0 ? divides(token) : is_cast || !(is_operand || is_one_of(token, "* / . ;")))
      return division_use::inner;
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
  }
  return division_use::final;
}

// A plain `return` would convert by C's rules: undefined beyond an integer's range, and to both parts of a vector.
std::string get_result_conversions(const std::string& name, dtype result) {
  std::string out;
  for (const dtype from :
       {dtype::i32, dtype::u32, dtype::i64, dtype::u64, dtype::f32, dtype::f64, dtype::c64, dtype::c128})
    if (!is_complex(from) || is_complex(result))
      append(out, "{}quartet_overload {} {}({} v) {{ return {}; }}\n#endif\n",
             (is_double(from) ? "#ifdef cl_khr_fp64\n" : "#if 1\n"), get_opencl_name(result), name,
             get_opencl_name(from), get_conversion_source("v", from, result));
  return out;
}

// Passes the operand of each `return` through the function `name`. A statement in a macro may end with its line.
std::string wrap_returns(std::string_view body, const std::string& name) {
  std::string result;
  const char* copied = body.data();
  const auto insert = [&](const char* position, const std::string& inserted) {
    result.append(copied, position).append(inserted);
    copied = position;
  };
  bool is_in_directive = false;
  std::optional<bool> return_is_in_directive;
  for (const std::string_view token : tokenize(body)) {
    if (return_is_in_directive == is_in_directive && (token == ";" || (token == "\n" && is_in_directive))) {
      insert(token.data(), "))");
      return_is_in_directive.reset();
    }
    if (token == "#" || token == "\n") is_in_directive = token == "#";
    if (token != "return") continue;
    insert(token.data() + token.size(), ' ' + name + "((");
    return_is_in_directive = is_in_directive;
  }
  insert(body.data() + body.size(), "");
  return result;
}

}  // namespace

function_ptr function::finish(function draft) {
  std::string identity = get_opencl_name(draft.result);
  for (const std::string& parameter : draft.parameters) identity += ',' + parameter;
  draft.division = find_division(draft);
  draft.id = compute_digest(identity + '\0' + draft.helpers + '\0' + draft.body);
  return std::make_shared<const function>(std::move(draft));
}

function_ptr make_formula(dtype result, std::string_view parameters, std::string_view body) {
  const operation scope("formula");
  function draft;
  draft.result = result;
  draft.parameters = parse_parameter_names(parameters);
  const std::string_view helpers = body.substr(0, find_helpers_end(body)), rest = body.substr(helpers.size());
  const auto tokens = tokenize(rest);
  const bool statements = std::ranges::find(tokens, "return") != tokens.end();
  // The line marks make the compiler count lines and columns in the user's text.
  if (!helpers.empty()) draft.helpers = fmt::format("\n#line 1 \"formula\"\n{}", helpers);
  draft.body = fmt::format("{}\n#line {} \"formula\"\n{}\n;", statements ? "" : "return",
                           1 + std::ranges::count(helpers, '\n'), rest);
  draft.offsets = analyse_offsets(draft.helpers, draft.body, draft.parameters);
  draft.description = "the formula (" + std::string(parameters) + ") \"" + std::string(body) + '"';
  return function::finish(std::move(draft));
}

void check_arity(const function_ptr& callee, std::size_t arguments) {
  if (!callee) fail("the formula was moved from");
  if (callee->get_arity() != arguments)
    fail("{} has {} parameters, but gets {} arguments", callee->description, callee->get_arity(), arguments);
}

void convert_arguments(const function_ptr& callee, std::vector<node_ptr>& arguments) {
  check_arity(callee, arguments.size());
  dtype precision = get_real_type(callee->result);
  for (const node_ptr& argument : arguments)
    if (get_node(argument).kind != node_kind::scalar && is_double(argument->type)) precision = dtype::f64;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    dtype type = arguments[i]->type;
    if (arguments[i]->kind == node_kind::scalar) type = get_scalar_type(type, precision);
    if (i < callee->declared_types.size() && widens(type, callee->declared_types[i])) type = callee->declared_types[i];
    arguments[i] = convert_operand(operation::get_current(), arguments[i], type);
  }
}

std::string write_function_source(const function& callee, const std::string& name,
                                  const std::vector<parameter_type>& types) {
  const parameter_set signed_scalars = analyse_formula(callee, types);
  const bool converts_result = is_integer(callee.result) || is_complex(callee.result);
  std::string out;
  if (converts_result) append(out, "{}", get_result_conversions(name + "_result", callee.result));
  const declared_names helpers = find_declared_names(callee.helpers);
  std::set<std::string_view> macros = find_declared_names(callee.body).macros;
  macros.insert(helpers.macros.begin(), helpers.macros.end());
  const auto rename = [&](std::string_view word, const std::string& definition) {
    macros.insert(word);
    append(out, "#pragma push_macro(\"{0}\")\n#undef {0}\n#define {0}{1}\n", word, definition);
  };
  for (const std::string_view word : macros) append(out, "#pragma push_macro(\"{}\")\n#undef {}\n", word, word);
  for (const std::string_view word : helpers.globals)
    if (!macros.contains(word)) rename(word, fmt::format(" {}_{}", name, word));

  // Plain `inline`, which Boost.Compute writes, gives no definition to call in C.
  rename("inline", "");
  append(out, "{}\n#undef inline\n", callee.helpers);

  std::string declarations;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::string& parameter = callee.parameters[i];
    if (const std::size_t rank = types[i].rank; rank > 0)
      rename(parameter, fmt::format("({}) {}({}, quartet_at({}))", get_index_parameters(rank), types[i].look_up,
                                    parameter, get_index_arguments(rank)));
    const dtype type = i < signed_scalars.size() && signed_scalars[i] ? dtype::i64 : types[i].element_type;
    declarations +=
        fmt::format("{}{} {}", i > 0 ? ", " : "",
                    types[i].declared_type.empty() ? get_opencl_name(type) : types[i].declared_type, parameter);
  }
  const std::string& body = callee.offsets.unrolled_body.empty() ? callee.body : callee.offsets.unrolled_body;
  append(out, "quartet_inline {} {}({}) {{\n{}\n}}\n", get_opencl_name(callee.result), name, declarations,
         (converts_result ? wrap_returns(body, name + "_result") : body));
  for (const std::string_view word : macros) append(out, "#undef {}\n#pragma pop_macro(\"{}\")\n", word, word);
  return out;
}

}  // namespace quartet::detail

#include "runtime/launch/kernel_key.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/container_hash/hash.hpp>

#include "runtime/format.hpp"
#include "runtime/launch/cpu_math.hpp"
#include "runtime/launch/kernel_files.hpp"

namespace quartet::detail {
namespace {

template <class T, std::size_t Capacity>
std::string_view get_bytes(const small_vector<T, Capacity>& list) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T)};
}

std::array<std::string_view, 4> get_lists(const kernel_key& key) {
  return {get_bytes(key.macros), get_bytes(key.parameters), get_bytes(key.parts), get_bytes(key.generator_inputs)};
}

// The kernel's signature, and a struct of its arguments for functions to take. Structures are not members, so that
// their types can be declared later.
std::string write_parameters(const kernel_key& key) {
  std::string types;
  std::vector<std::string> declarations;
  std::string members;
  std::string values;
  for (const kernel_parameter& parameter : key.parameters) {
    std::string name =
        parameter.prefix != nullptr ? fmt::format("{}_{}", parameter.prefix, parameter.name) : parameter.name;
    if (parameter.index >= 0) append(name, "_{}", parameter.index);
    std::string type = parameter.type;
    std::string value = name;
    const bool is_buffer = parameter.kind <= parameter_kind::pointer;
    if (is_buffer) type = fmt::format("global {}{}*", parameter.kind == parameter_kind::input ? "const " : "", type);
    if (parameter.kind == parameter_kind::array) {
      type = name + "_t";
      append(types, "typedef struct {{ {} n[{}]; }} {};\n", parameter.type, parameter.length, type);
    }
    if (parameter.kind == parameter_kind::error_slot) {
      declarations.push_back(fmt::format("{0} {1}_page, int {1}_index", type, name));
      value = fmt::format("{0}_page + {0}_index", name);
    } else {
      declarations.push_back(
          fmt::format("{}{} {}", type, is_buffer && parameter.is_aliased == 0 ? " restrict" : "", name));
    }
    if (parameter.kind == parameter_kind::structure) continue;
    append(members, "{} {}; ", type, name);
    append(values, "{}, ", value);
  }
  return fmt::format("{}#define PARAMETERS {}\n#define GATHER_ARGUMENTS {{{}}}\ntypedef struct {{ {}}} arguments_t;\n",
                     types, fmt::join(declarations, ", "), values, members);
}

// OpenCL 1.2 drivers differ in how they take headers, so the host resolves `#include`, each file at its first mention.
// A file with `$` is a template: it is included once for each generated part, whose name replaces the `$`, or
// with the prefix that follows the directive.
class include_resolver {
 public:
  include_resolver(const kernel_key& key, generator_context& context) : key_(key), context_(context) {}

  void add_file(std::string_view path, const std::string& prefix) {
    std::string text(get_kernel_file(path));
    const bool is_template = text.find('$') != std::string::npos;
    if (!included_.emplace(path, is_template ? prefix : "").second) return;
    for (std::size_t i = text.find('$'); i != std::string::npos; i = text.find('$', i)) {
      const bool is_macro = std::isupper(text[i + 1], std::locale::classic());
      text.replace(i, 1, (is_macro ? get_macro_prefix(prefix) : prefix) + '_');
    }
    add_text(path, text, prefix);
  }

  std::string code;
  std::string generated_code;  ///< the parts alone

 private:
  void add_part(const std::string& name) {
    if (!included_.emplace(name, name).second) return;
    if (name == "parameters") return add_text(name, write_parameters(key_), name);
    for (const generated_part& part : key_.parts) {
      if (part.name != name) continue;
      context_.name = part.name;
      const std::string text = part.generate(context_, key_.generator_inputs.data() + part.input_offset);
      generated_code += text;
      add_text(name, text, name);
    }
  }

  void add_text(std::string_view path, const std::string& text, const std::string& prefix) {
    constexpr std::string_view directive = "#include ";
    std::vector<std::string> lines;
    boost::split(lines, text, [](char c) { return c == '\n'; });
    append(code, "#line 1 \"{}\"\n", path);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::string& line = lines[i];
      if (!line.starts_with(directive)) {
        code += line + '\n';
        continue;
      }
      const std::size_t end = line.find_last_of("\">");
      const std::string name = line.substr(directive.size() + 1, end - directive.size() - 1);
      line[end] == '>' ? add_part(name) : add_file(name, end + 1 < line.size() ? line.substr(end + 2) : prefix);
      append(code, "#line {} \"{}\"\n", i + 2, path);
    }
  }

  const kernel_key& key_;
  generator_context& context_;
  std::set<std::pair<std::string, std::string>> included_;
};

}  // namespace

bool operator==(const kernel_key& a, const kernel_key& b) {
  return a.file == b.file && a.name == b.name && a.needs_exact_division == b.needs_exact_division &&
         get_lists(a) == get_lists(b);
}

std::size_t hash_value(const kernel_key& key) {
  std::size_t hash = boost::hash_value(static_cast<const void*>(key.name));
  for (const std::string_view bytes : get_lists(key)) boost::hash_combine(hash, std::hash<std::string_view>()(bytes));
  return hash;
}

program_source write_source(const kernel_key& key, const std::vector<function_ptr>& functions) {
  generator_context context{nullptr, functions};
  include_resolver resolver(key, context);
  for (const auto& [name, text, value] : key.macros)
    append(resolver.code, "#define {} {}\n", name, text != nullptr ? text : fmt::to_string(value));
  resolver.add_file(key.file, "");
  return {fmt::format("#line 1 \"preamble.cl\"\n{}{}{}\n{}", get_kernel_file("common/preamble.cl"),
                      write_cpu_math(context.user_code + resolver.generated_code), context.user_code, resolver.code),
          context.description};
}

std::string get_macro_prefix(std::string_view prefix) {
  return boost::to_upper_copy(std::string(prefix), std::locale::classic());
}

std::string write_lookup_function(std::string_view name, const dims& values) {
  std::string choices;
  for (std::size_t i = 0; i < values.size(); ++i) append(choices, "index == {} ? {} : ", i, values[i]);
  return fmt::format("INLINE uint {}(int index) {{ return {}0; }}\n", name, choices);
}

}  // namespace quartet::detail

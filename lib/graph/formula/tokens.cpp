#include "graph/formula/tokens.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace quartet::detail {

namespace {

constexpr std::size_t max_expanded_tokens = 1'000'000;
constexpr int max_expansion_depth = 256;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return c == '_' || is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::size_t get_token_length(std::string_view source) {
  std::size_t length = 1;
  const auto extend_while = [&](const auto& continues) {
    while (length < source.size() && continues(source[length - 1], source[length])) ++length;
    return length;
  };
  if (is_number(source))
    return extend_while([](char last, char next) {
      const bool is_exponent_sign = (next == '+' || next == '-') && is_one_of({&last, 1}, "e E p P");
      return is_word(next) || next == '.' || is_exponent_sign;
    });
  if (is_word(source[0])) return extend_while([](char, char next) { return is_word(next); });
  if (source[0] == '"' || source[0] == '\'') {
    while (length < source.size() && source[length] != source[0] && source[length] != '\n')
      length += source[length] == '\\' ? 2 : 1;
    return length < source.size() && source[length] == '\n' ? length : length + 1;
  }
  for (const std::size_t size : {3, 2})
    if (is_one_of(source.substr(0, size), "<<= >>= ... << >> <= >= == != && || ++ -- += -= *= /= %= &= |= ^= -> ##"))
      return size;
  return 1;
}

class macro_expander {
 public:
  using token_span = std::span<const std::string_view>;

  std::optional<token_list> run(token_span tokens) {
    token_list result;
    while (!tokens.empty()) {
      const auto directive = std::ranges::find(tokens, "#");
      expand({tokens.begin(), directive}, result, 0);
      const auto line_end = std::find(directive, tokens.end(), "\n");
      read_directive({directive, line_end});
      tokens = {line_end, tokens.end()};
    }
    return token_count_ <= max_expanded_tokens ? std::optional(result) : std::nullopt;
  }

 private:
  struct macro {
    std::optional<token_list> parameters;
    token_span body;
    bool is_expanding = false;
  };

  void read_directive(token_span line) {
    if (line.size() < 3) return;
    if (line[1] == "undef") macros_.erase(line[2]);
    if (line[1] != "define") return;
    macro& defined = macros_[line[2]] = {{}, line.subspan(3)};
    // Only a parenthesis directly after the name opens a parameter list.
    if (line.size() == 3 || line[3] != "(" || line[3].data() != line[2].data() + line[2].size()) return;
    defined.parameters.emplace();
    for (const token_span name : read_arguments(defined.body))
      if (!name.empty()) defined.parameters->push_back(name[0] == "..." ? "__VA_ARGS__" : name[0]);
  }

  // Consumes a parenthesised list.
  static std::vector<token_span> read_arguments(token_span& tokens) {
    std::vector<token_span> arguments;
    std::size_t first = 1;
    int depth = 0;
    for (std::size_t i = 0; i < tokens.size() && (i == 0 || depth > 0); ++i) {
      depth += static_cast<int>(tokens[i] == "(") - static_cast<int>(tokens[i] == ")");
      if (depth > 1 || (depth == 1 && tokens[i] != ",")) continue;
      arguments.push_back(tokens.subspan(first, i - first));
      first = i + 1;
    }
    tokens = tokens.subspan(first);
    return arguments;
  }

  token_list substitute(const macro& called, const std::vector<token_span>& arguments, int depth) {
    token_list body;
    const token_list& names = *called.parameters;
    for (const std::string_view token : called.body) {
      const auto index = static_cast<std::size_t>(std::ranges::find(names, token) - names.begin());
      if (index == names.size())
        body.push_back(token);
      else if (index < arguments.size())
        expand({arguments[index].begin(), arguments[token == "__VA_ARGS__" ? arguments.size() - 1 : index].end()}, body,
               depth + 1);
    }
    return body;
  }

  void expand(token_span tokens, token_list& result, int depth) {
    if (depth > max_expansion_depth) token_count_ = max_expanded_tokens + 1;
    while (!tokens.empty() && ++token_count_ <= max_expanded_tokens) {
      const std::string_view token = tokens.front();
      tokens = tokens.subspan(1);
      const auto found = macros_.find(token);
      const bool is_called = !tokens.empty() && tokens.front() == "(";
      if (found == macros_.end() || found->second.is_expanding || (found->second.parameters && !is_called)) {
        if (token != "\n") result.push_back(token);
        continue;
      }
      macro& called = found->second;
      const token_list body = called.parameters ? substitute(called, read_arguments(tokens), depth)
                                                : token_list(called.body.begin(), called.body.end());
      called.is_expanding = true;
      expand(body, result, depth + 1);
      called.is_expanding = false;
    }
  }

  std::map<std::string_view, macro> macros_;
  std::size_t token_count_ = 0;
};

}  // namespace

bool is_number(std::string_view token) {
  return !token.empty() && (is_digit(token[0]) || (token.size() > 1 && token[0] == '.' && is_digit(token[1])));
}

bool is_identifier(std::string_view token) { return !token.empty() && is_word(token[0]) && !is_digit(token[0]); }

bool is_one_of(std::string_view token, std::string_view list) {
  while (!list.empty()) {
    const std::size_t length = std::min(list.find(' '), list.size());
    if (list.substr(0, length) == token) return true;
    list.remove_prefix(std::min(length + 1, list.size()));
  }
  return false;
}

token_list tokenize(std::string_view source) {
  token_list tokens;
  while (!source.empty()) {
    std::size_t length = 1;
    if (source.starts_with("//")) {
      length = source.find('\n');
    } else if (source.starts_with("/*")) {
      length = std::min(source.find("*/", 2), source.size()) + 2;
    } else if (source.starts_with("\\\n") || source.starts_with("\\\r\n")) {
      length = source.find('\n') + 1;
    } else if (std::string_view(" \t\r").find(source[0]) == std::string_view::npos) {
      length = get_token_length(source);
      tokens.push_back(source.substr(0, length));
    }
    source.remove_prefix(std::min(length, source.size()));
  }
  return tokens;
}

std::optional<token_list> expand_macros(const token_list& tokens) { return macro_expander().run(tokens); }

}  // namespace quartet::detail

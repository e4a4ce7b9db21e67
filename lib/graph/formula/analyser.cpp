#include "graph/formula/analyser.hpp"

#include <map>
#include <utility>

#include "graph/formula/tokens.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

namespace {

using enum value_class;

// Above clang's own limit on nested brackets, for each of which the parser recurses twice.
constexpr int max_recursion_depth = 600;

constexpr std::string_view qualifiers =
    "const volatile restrict static extern inline private global local constant __private __global __local __constant";

// From the loosest binding to the tightest.
constexpr std::array binary_operators{"||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"};

formula_type classify_number(std::string_view token) {
  const std::size_t first_other = std::min(token.find_first_not_of("0."), token.size());
  if (token.find_first_not_of("fFuUlL", first_other) == std::string_view::npos) return {zero};
  const bool is_hexadecimal = token.starts_with("0x") || token.starts_with("0X");
  if (token.find_first_of(is_hexadecimal ? ".pP" : ".eE") != std::string_view::npos) return {other};
  return {token.find_first_of("uU") != std::string_view::npos ? unsigned_integer : nonnegative};
}

class formula_parser {
 public:
  formula_parser(token_list tokens, type_checker& checker) : tokens_(std::move(tokens)), checker_(checker) {}

  void declare_parameter(std::string_view name, const parameter_type& parameter, std::size_t index) {
    formula_type type{classify(parameter.element_type), parameter.is_pointer ? 1 : 0};
    if (parameter.is_scalar && type.is(unsigned_integer) && index < parameter_set().size())
      type.unsigned_scalars.set(index);
    scopes_.front()[name] = {type, false, parameter.rank > 0 ? &parameter : nullptr};
  }

  void parse() {
    while (!peek().empty()) parse_statement();
  }

 private:
  struct symbol {
    formula_type type;  ///< of a function, that of its result
    bool is_type_name = false;
    const parameter_type* indexed = nullptr;
  };

  class recursion_guard {
   public:
    explicit recursion_guard(formula_parser& parser) : depth_(parser.depth_) {
      if (++depth_ > max_recursion_depth) parser.checker_.reject("the nesting is too deep");
    }
    ~recursion_guard() { --depth_; }
    recursion_guard(const recursion_guard&) = delete;
    recursion_guard& operator=(const recursion_guard&) = delete;

   private:
    int& depth_;
  };

  std::string_view peek(std::size_t ahead = 0) const {
    return position_ + ahead < tokens_.size() ? tokens_[position_ + ahead] : "";
  }
  std::string_view take() { return position_ < tokens_.size() ? tokens_[position_++] : ""; }
  bool accept(std::string_view token) { return peek() == token && !take().empty(); }

  const symbol* find_symbol(std::string_view name) const {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope)
      if (const auto found = scope->find(name); found != scope->end()) return &found->second;
    return nullptr;
  }

  std::optional<formula_type> find_type(std::string_view name) const {
    if (const symbol* known = find_symbol(name)) return known->is_type_name ? std::optional(known->type) : std::nullopt;
    const auto kind = checker_.classify_type_name(name);
    return kind ? std::optional(formula_type{*kind}) : std::nullopt;
  }

  bool starts_type(std::string_view token) const {
    return find_type(token) || is_one_of(token, qualifiers) || is_one_of(token, "typedef struct union enum");
  }

  void parse_block(std::string_view close) {
    while (!peek().empty() && !accept(close)) parse_statement();
  }

  // Consumes at least one token.
  void parse_statement() {
    const recursion_guard guard(*this);
    const std::size_t start = position_;
    if (is_one_of(peek(), "{ for")) {
      scopes_.emplace_back();
      if (take() == "for" && accept("(")) {
        parse_block(")");
        parse_statement();
      } else {
        parse_block("}");
      }
      scopes_.pop_back();
    } else if (accept("return")) {
      // Only the formula's own result is converted from real to complex.
      const formula_type result = parse_expression();
      checker_.check_assignment(helper_result_.value_or(formula_type{result.is(splat) ? complex : other}), result);
    } else if (is_one_of(peek(), "if while switch") && peek(1) == "(") {
      position_ += 2;
      parse_list(")");
    } else if (starts_type(peek())) {
      parse_declaration();
    } else if (!is_one_of(peek(), "else do case")) {
      parse_expression();
    }
    if (position_ == start) take();
  }

  formula_type parse_type() {
    std::optional<formula_type> result;
    while (starts_type(peek()) || peek() == "*") {
      const std::string_view token = take();
      if (is_one_of(token, "struct union enum")) {
        if (is_identifier(peek())) take();
        scopes_.emplace_back();
        if (accept("{")) parse_block("}");
        members_.merge(scopes_.back());
        scopes_.pop_back();
        result.emplace();
      } else if (token == "*" && result) {
        ++result->indirection_count;
      } else if (!result) {
        result = find_type(token);
      }
    }
    return result.value_or(formula_type{});
  }

  void parse_declaration() {
    const bool is_typedef = peek() == "typedef";
    formula_type type = parse_type();
    while (is_identifier(peek())) {
      const std::string_view name = take();
      for (; accept("["); ++type.indirection_count) parse_list("]");
      scopes_.back()[name] = {type, is_typedef};
      if (accept("(")) return parse_helper(type);
      if (accept("=")) parse_initializer(type);
      if (!accept(",")) return;
      for (type.indirection_count = 0; accept("*");) ++type.indirection_count;
    }
  }

  void parse_helper(const formula_type& result) {
    const auto outer_result = std::exchange(helper_result_, result);
    scopes_.emplace_back();
    parse_block(")");
    if (accept("{")) parse_block("}");
    scopes_.pop_back();
    helper_result_ = outer_result;
  }

  void parse_initializer(const formula_type& type) {
    accept("{") ? void(parse_list("}")) : checker_.check_assignment(type, parse_assignment());
  }

  // After the opening bracket.
  std::vector<formula_type> parse_list(std::string_view close) {
    std::vector<formula_type> items;
    while (!peek().empty() && !accept(close)) {
      const std::size_t start = position_;
      const formula_type item = parse_assignment();
      position_ == start ? void(take()) : items.push_back(item);
    }
    return items;
  }

  formula_type parse_expression() {
    formula_type result = parse_assignment();
    while (accept(",")) result = parse_assignment();
    return result;
  }

  formula_type parse_assignment() {
    const recursion_guard guard(*this);
    const formula_type left = parse_binary(0);
    if (accept("?")) {
      const formula_type if_true = parse_expression();
      accept(":");
      return checker_.apply_conditional(left, if_true, parse_assignment());
    }
    if (!is_one_of(peek(), "= += -= *= /= %= &= |= ^= <<= >>=")) return left;
    const std::string_view op = take();
    const formula_type right = parse_assignment();
    op == "=" ? checker_.check_assignment(left, right)
              : void(checker_.apply_binary(op.substr(0, op.size() - 1), left, right));
    return left;
  }

  formula_type parse_binary(std::size_t min_precedence) {
    formula_type left = parse_unary();
    for (;;) {
      const auto* level =
          std::ranges::find_if(binary_operators, [&](const char* ops) { return is_one_of(peek(), ops); });
      const auto precedence = static_cast<std::size_t>(level - binary_operators.begin());
      if (level == binary_operators.end() || precedence < min_precedence) return left;
      const std::string_view op = take();
      left = checker_.apply_binary(op, left, parse_binary(precedence + 1));
    }
  }

  formula_type parse_unary() {
    const recursion_guard guard(*this);
    if (is_one_of(peek(), "+ - ! ~ * & ++ --")) {
      const std::string_view op = take();
      return checker_.apply_unary(op, parse_unary());
    }
    if (peek() != "(" || !starts_type(peek(1))) return parse_postfix(parse_primary());
    take();
    const formula_type type = parse_type();
    parse_list(")");
    if (!type.is(complex)) return parse_unary(), type;
    // A vector literal has a list where a cast has one operand.
    const std::vector<formula_type> parts = accept("(") ? parse_list(")") : std::vector{parse_unary()};
    if (parts.size() != 1 || parts[0].kind > splat) return parse_postfix(type);
    return parse_postfix({parts[0].is(zero) ? zero : splat});
  }

  formula_type parse_primary() {
    if (is_number(peek())) return classify_number(take());
    if (is_one_of(peek(), "( {")) {
      const std::vector<formula_type> items = parse_list(take() == "(" ? ")" : "}");
      return items.empty() ? formula_type{} : items.back();
    }
    if (!is_identifier(peek())) return {};
    const std::string_view name = take();
    if (name == "sizeof") return parse_unary(), formula_type{unsigned_integer};
    const symbol* found = find_symbol(name);
    const symbol known = found != nullptr ? *found : symbol{};
    const bool is_call = accept("(");
    const std::vector<formula_type> arguments = is_call ? parse_list(")") : std::vector<formula_type>();
    if (known.indexed != nullptr && arguments.size() != known.indexed->rank)
      checker_.reject(fmt::format("the parameter {} takes {} {}, one for each axis, but is given {}", name,
                                  known.indexed->rank, known.indexed->index_name,
                                  is_call ? fmt::format("{}", arguments.size()) : "none"));
    return is_call && found == nullptr ? checker_.apply_builtin(name, arguments) : known.type;
  }

  formula_type get_member(const formula_type& object, std::string_view name) const {
    if (object.kind < splat) return members_.contains(name) ? members_.at(name).type : formula_type{};
    if (is_one_of(name, "xy s01")) return {*checker_.classify_type_name("float2")};
    const bool is_half = is_one_of(name, "lo hi even odd");
    if (is_half && object.kind == vector) return {*checker_.classify_type_name("float2")};
    return {is_half || name.size() == (name[0] == 's' || name[0] == 'S' ? 2U : 1U) ? other : vector};
  }

  formula_type parse_postfix(formula_type operand) {
    for (;;) {
      if (accept("[")) {
        parse_list("]");
        operand = operand.indirection_count > 0 ? checker_.apply_unary("*", operand) : formula_type{};
      } else if (is_one_of(peek(), ". ->") && is_identifier(peek(1))) {
        take();
        operand = get_member(operand, take());
      } else if (is_one_of(peek(), "++ --")) {
        operand = checker_.apply_unary(take(), operand);
      } else {
        return operand;
      }
    }
  }

  token_list tokens_;
  type_checker& checker_;
  std::size_t position_ = 0;
  int depth_ = 0;
  std::vector<std::map<std::string_view, symbol>> scopes_{1};
  std::map<std::string_view, symbol> members_;
  std::optional<formula_type> helper_result_;
};

}  // namespace

parameter_set analyse_formula(const function& callee, const std::vector<parameter_type>& types) {
  const bool has_complex =
      is_complex(callee.result) || std::ranges::any_of(types, is_complex, &parameter_type::element_type);
  type_checker checker(callee.description, has_complex);
  const std::string source = callee.helpers + "\n{\n" + callee.body + "\n}";
  std::optional<token_list> tokens = expand_macros(tokenize(source));
  if (!tokens) checker.reject("the macros expand to over a million tokens");
  // A hash relies on unsigned arithmetic.
  const bool uses_bits = std::ranges::any_of(*tokens, [](auto token) { return is_one_of(token, ">> >>= ^ ^="); });

  formula_parser parser(std::move(*tokens), checker);
  for (std::size_t i = 0; i < types.size(); ++i) parser.declare_parameter(callee.parameters[i], types[i], i);
  parser.parse();
  return uses_bits ? parameter_set() : checker.get_signed_scalars();
}

}  // namespace quartet::detail

#include "graph/formula/offsets.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "graph/formula/tokens.hpp"

namespace quartet::detail {
namespace {

// Beyond this many calls, unrolled loops take too long to compile.
constexpr std::int64_t max_unrolled_call_count = 256;
constexpr int max_statement_depth = 200;

offset_range make_range(std::initializer_list<std::int64_t> values) {
  const offset_range range{std::min(values), std::max(values)};
  return range.is_known() ? range : offset_range();
}

offset_range apply_to_ranges(std::string_view op, offset_range a, offset_range b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (op == "+") return make_range({a.low + b.low, a.high + b.high});
  if (op == "-") return make_range({a.low - b.high, a.high - b.low});
  if (op == "*") return make_range({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  if (b.low != b.high || b.low <= 0) return {};
  if (op == "/") return {a.low / b.low, a.high / b.low};
  return {a.low < 0 ? 1 - b.low : 0, a.high > 0 ? b.low - 1 : 0};
}

class offset_finder {
 public:
  offset_finder(token_list tokens, const std::vector<std::string>& parameters)
      : tokens_(std::move(tokens)), parameters_(parameters), closers_(tokens_.size(), tokens_.size()) {
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      if (is_one_of(tokens_[i], "( [ {")) open.push_back(i);
      if (!is_one_of(tokens_[i], ") ] }") || open.empty()) continue;
      closers_[open.back()] = i;
      open.pop_back();
    }
  }

  void run() {
    result.is_complete = result.is_constant = result.is_total = true;
    std::vector<std::size_t> block_ends{tokens_.size()};
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      std::erase_if(variables_, [&](const variable& each) { return each.end <= i; });
      while (block_ends.back() <= i) block_ends.pop_back();
      if (get(i) == "{") block_ends.push_back(closers_[i]);
      if (is_one_of(get(i), "while do goto [ %")) result.is_total = false;
      if (get(i) == "goto") result.is_complete = false;
      if (get(i) == "for") read_loop(i);
      // A constant, as in `const int r = 2;`.
      if (get(i) == "int" && is_one_of(get(i - 1), "const ; { }") && get(i + 2) == "=")
        read_constant(i + 1, block_ends.back());
      if (const auto found = std::ranges::find(parameters_, get(i)); found != parameters_.end() && get(i + 1) == "(")
        read_call(found - parameters_.begin(), i + 1);
    }
  }

  offset_analysis result;
  std::set<const char*> unrolled_loops;

 private:
  struct variable {
    std::string_view name;
    offset_range range;
    std::size_t end;
    std::int64_t trip_count = 1;
    const char* loop = nullptr;
  };

  std::string_view get(std::size_t i) const { return i < tokens_.size() ? tokens_[i] : ";"; }

  // The first of these marks from `i` on, outside brackets.
  std::size_t find_mark(std::size_t i, std::string_view marks) const {
    while (i < tokens_.size() && !is_one_of(get(i), marks)) i = is_one_of(get(i), "( [ {") ? closers_[i] + 1 : i + 1;
    return std::min(i, tokens_.size());
  }

  std::size_t find_statement_end(std::size_t i, int depth) {
    if (depth > max_statement_depth || is_one_of(get(i), "do case default")) result.is_complete = false;
    if (!result.is_complete || i >= tokens_.size()) return tokens_.size();
    if (get(i) == "{") return closers_[i] + 1;
    if (!is_one_of(get(i), "for if while switch") || get(i + 1) != "(") return find_mark(i, ";") + 1;
    const std::size_t end = find_statement_end(closers_[i + 1] + 1, depth + 1);
    return get(i) == "if" && get(end) == "else" ? find_statement_end(end + 1, depth + 1) : end;
  }

  // Whether the name is assigned, declared again or has its address taken.
  bool may_change(std::string_view name, std::size_t first, std::size_t end) const {
    for (std::size_t i = first; i < std::min(end, tokens_.size()); ++i) {
      if (tokens_[i] != name) continue;
      std::size_t before = i - 1, after = i + 1;
      if (is_identifier(get(before)) && get(before) != "return") return true;
      for (; get(before) == "(" && get(after) == ")"; --before) ++after;
      if (is_one_of(get(before), "++ -- & .") || is_one_of(get(after), "++ -- = += -= *= /= %= &= |= ^= <<= >>="))
        return true;
    }
    return false;
  }

  offset_range read_factor(std::size_t& i, int depth) const {
    const std::string_view token = get(i++);
    if (depth > max_statement_depth) return {};
    if (is_one_of(token, "+ -")) return apply_to_ranges(token, {0, 0}, read_factor(i, depth + 1));
    if (token == "(") {
      const std::size_t end = closers_[i - 1];
      return evaluate_range(std::exchange(i, end + 1), end, depth + 1);
    }
    std::int32_t value = 0;
    const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), value);
    const bool is_decimal = token.size() == 1 || token[0] != '0';
    if (error == std::errc() && end == token.data() + token.size() && is_decimal) return {value, value};
    const auto found = std::ranges::find(variables_, token, &variable::name);
    return found != variables_.end() ? found->range : offset_range();
  }

  offset_range evaluate_range(std::size_t i, std::size_t end, int depth = 0) const {
    offset_range sum{0, 0};
    for (std::string_view sign = "+"; is_one_of(sign, "+ -") && sum.is_known(); sign = get(i++)) {
      offset_range term = read_factor(i, depth);
      while (i < end && is_one_of(get(i), "* / %")) {
        const std::string_view op = get(i++);
        term = apply_to_ranges(op, term, read_factor(i, depth));
      }
      sum = apply_to_ranges(sign, sum, term);
      if (i == end) return sum;
    }
    return {};
  }

  void read_constant(std::size_t name, std::size_t block_end) {
    const std::size_t end = find_mark(name, ", ;");
    if (const offset_range range = evaluate_range(name + 2, end);
        range.is_known() && !may_change(get(name), end, block_end))
      variables_.push_back({get(name), range, block_end});
  }

  // The step of `++i`, `i--`, `i += 2` and the like, or 0.
  std::int64_t read_step(std::string_view name, std::size_t i, std::size_t end) const {
    const std::string_view op = get(i) == name ? get(i + 1) : get(i + 1) == name ? get(i) : ";";
    const std::int64_t sign = op[0] == '-' ? -1 : 1;
    if (end == i + 2 && is_one_of(op, "++ --")) return sign;
    const offset_range step = get(i) == name && is_one_of(op, "+= -=") ? evaluate_range(i + 2, end) : offset_range();
    return step.low == step.high ? sign * step.low : 0;
  }

  // `for (int i = first; i < limit; ++i)`, with any comparison and a constant step.
  void read_loop(std::size_t i) {
    const bool was_total = std::exchange(result.is_total, false);
    if (get(i + 1) != "(" || !is_one_of(get(i + 2), "int long") || get(i + 4) != "=") return;
    const std::string_view name = get(i + 3);
    const std::size_t condition = find_mark(i + 2, ";") + 1, increment = find_mark(condition, ";") + 1;
    const std::string_view comparison = get(condition + 1);
    const offset_range first = evaluate_range(i + 5, condition - 1),
                       limit = evaluate_range(condition + 2, increment - 1);
    const std::int64_t step = read_step(name, increment, closers_[i + 1]);
    const std::size_t end = find_statement_end(i, 0);
    if (get(condition) != name || !first.is_known() || !limit.is_known() || step == 0 ||
        !is_one_of(comparison, step > 0 ? "< <=" : "> >=") || may_change(name, closers_[i + 1], end))
      return;
    const std::int64_t gap = comparison.size() == 1 ? 1 : 0;
    const offset_range range = step > 0 ? offset_range{first.low, std::max(limit.high - gap, first.low)}
                                        : offset_range{std::min(limit.low + gap, first.high), first.high};
    variables_.push_back({name, range, end, (range.high - range.low) / std::abs(step) + 1, get(i).data()});
    result.is_total = was_total;
  }

  void read_call(std::size_t parameter, std::size_t open) {
    offset_analysis::call& call = result.calls.emplace_back(offset_analysis::call{parameter, {}});
    for (std::size_t i = open; i < closers_[open];) {
      const std::size_t end = find_mark(i + 1, ", )");
      call.offsets.push_back(evaluate_range(std::exchange(i, end) + 1, end));
    }
    std::int64_t count = 1;
    for (const variable& each : variables_) {
      count = std::min(count * each.trip_count, max_unrolled_call_count + 1);
      if (each.loop != nullptr) unrolled_loops.insert(each.loop);
    }
    result.call_count += count;
  }

  token_list tokens_;
  const std::vector<std::string>& parameters_;
  std::vector<std::size_t> closers_;  ///< for each opening bracket
  std::vector<variable> variables_;   ///< in scope
};

}  // namespace

offset_analysis analyse_offsets(const std::string& helpers, const std::string& body,
                                const std::vector<std::string>& parameters) {
  const std::string source = helpers + "\n{\n" + body + "\n}";
  const token_list written = tokenize(source);
  bool has_pragma = false;
  for (std::size_t i = 0; i < written.size(); ++i) {
    has_pragma |= is_one_of(written[i], "pragma _Pragma");
    // `expand_macros` keeps every branch, and pastes no tokens.
    if (written[i] == "##" || (i > 0 && written[i - 1] == "#" && is_one_of(written[i], "if ifdef ifndef include")))
      return {};
  }
  std::optional<token_list> tokens = expand_macros(written);
  if (!tokens) return {};
  offset_finder finder(std::move(*tokens), parameters);
  finder.run();
  offset_analysis result = std::move(finder.result);
  if (!result.is_complete) return {};
  result.is_constant = result.call_count <= max_unrolled_call_count && (!has_pragma || finder.unrolled_loops.empty());
  if (!result.is_constant) return result;
  std::string unrolled = body;
  const char* const body_start = source.data() + helpers.size() + 3;
  for (auto loop = finder.unrolled_loops.rbegin(); loop != finder.unrolled_loops.rend(); ++loop)
    if (*loop >= body_start)
      unrolled.insert(*loop - body_start, "_Pragma(\"unroll\") ");
    else
      result.is_constant = false;
  result.unrolled_body = std::move(unrolled);
  return result;
}

}  // namespace quartet::detail

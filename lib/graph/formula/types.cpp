#include "graph/formula/types.hpp"

#include <algorithm>

#include "graph/formula/tokens.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

namespace {

using enum value_class;

constexpr const char* real_as_complex =
    "a real value would go to both parts of a complex one; for the real part alone, write (float2)(r, 0)";

bool is_integral(value_class kind) { return kind >= zero && kind <= unsigned_integer; }

}  // namespace

value_class classify(dtype type) {
  if (!is_integer(type)) return is_complex(type) ? complex : other;
  if (type == dtype::boolean) return mask;
  return !is_unsigned(type) ? signed_integer : get_size(type) < 4 ? nonnegative : unsigned_integer;
}

void type_checker::reject(std::string_view reason) const { fail<build_error>("in {}, {}", description_, reason); }

std::optional<value_class> type_checker::classify_type_name(std::string_view name) const {
  if (is_one_of(name, "float2 double2")) return has_complex_ ? complex : vector;
  if (is_one_of(name, "char short int long signed ptrdiff_t")) return signed_integer;
  if (is_one_of(name, "uint ulong unsigned size_t")) return unsigned_integer;
  if (is_one_of(name, "bool uchar ushort")) return nonnegative;
  if (is_one_of(name, "float double half void")) return other;
  const std::size_t digits = std::min(name.find_first_of("12348"), name.size());
  const bool is_vector = is_one_of(name.substr(digits), "2 3 4 8 16") &&
                         is_one_of(name.substr(0, digits), "char uchar short ushort int uint long ulong float double");
  return is_vector ? std::optional(vector) : std::nullopt;
}

formula_type type_checker::apply_unary(std::string_view op, formula_type operand) {
  if (op == "*" || op == "&") return {operand.kind, std::max(operand.indirection_count + (op == "&" ? 1 : -1), 0)};
  if (operand.is(complex) && is_one_of(op, "++ --")) reject(real_as_complex);
  if (operand.is(complex) && op == "!") reject("! would test each part of a complex value; write all(z == 0)");
  if (operand.is(mask) && op == "~") reject("~ would flip every bit of a mask; write !m");
  if (op == "!" && operand.kind < splat) return {mask};
  return op == "-" && is_integral(operand.kind) && operand.kind != zero ? apply_binary("-", {nonnegative}, operand)
                                                                        : operand;
}

formula_type type_checker::apply_complex(std::string_view op, const formula_type& a, const formula_type& b) const {
  const bool has_real = a.is_nonzero_real() || b.is_nonzero_real();
  if (op == "*" && a.is(complex) && b.is(complex))
    reject(
        "* would multiply two complex values part by part; write (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * "
        "b.x), or multiply the arrays");
  if (op == "/" && b.is(complex) && !a.is(vector))
    reject(
        "/ would divide by a complex value part by part; write (float2)(dot(a, b), a.y * b.x - a.x * b.y) / dot(b, "
        "b), or divide the arrays");
  if (has_real && is_one_of(op, "+ - == !=")) reject(real_as_complex);
  if (is_one_of(op, "< <= > >= && ||"))
    reject(fmt::format("{} would test each part of a complex value; write z.x, z.y or length(z)", op));
  return {is_one_of(op, "== !=") ? equality : complex};
}

formula_type type_checker::apply_binary(std::string_view op, const formula_type& a, const formula_type& b) {
  if (a.indirection_count + b.indirection_count > 0) {
    const bool is_pointer = is_one_of(op, "+ -") && (a.indirection_count == 0 || b.indirection_count == 0);
    return !is_pointer ? formula_type{signed_integer} : a.indirection_count > 0 ? a : b;
  }
  if (a.is(complex) || b.is(complex)) return apply_complex(op, a, b);
  if (a.kind >= splat || b.kind >= splat) return {std::max(a.kind, b.kind)};

  formula_type result{is_integral(a.kind) && is_integral(b.kind) ? std::max({a.kind, b.kind, nonnegative}) : other};
  if (is_one_of(op, "& | ^"))
    return a.is(mask) && b.is(mask) ? a : formula_type{result.is(mask) ? nonnegative : result.kind};
  const auto is_unsigned_itself = [](const formula_type& type) {
    return type.is(unsigned_integer) && type.unsigned_scalars.none();
  };
  if (result.kind != other && !is_unsigned_itself(a) && !is_unsigned_itself(b) && !is_one_of(op, "<< >> && ||")) {
    result.unsigned_scalars = a.unsigned_scalars | b.unsigned_scalars;
    if (op == "-" || a.is(signed_integer) || b.is(signed_integer)) {
      signed_scalars_ |= result.unsigned_scalars;
      result = {signed_integer};
    }
  }
  if (is_one_of(op, "== != < <= > >= && ||")) return {mask};
  return result.is(mask) ? formula_type{nonnegative} : result;
}

formula_type type_checker::apply_conditional(const formula_type& condition, const formula_type& a,
                                             const formula_type& b) const {
  if (condition.is(equality))
    reject("?: would select each part of a complex value by itself; write all(a == b) or any(a != b)");
  check_assignment(a, b);
  check_assignment(b, a);
  if (a.kind < splat && b.kind < splat && (a.is(other) || b.is(other))) return {other};
  return a.kind > b.kind ? a : b;
}

formula_type type_checker::apply_builtin(std::string_view name, std::span<const formula_type> arguments) {
  for (const std::string_view prefix : {"convert_", "as_"})
    if (name.starts_with(prefix)) {
      const std::string_view type = name.substr(prefix.size());
      return {classify_type_name(type.substr(0, type.find('_'))).value_or(other)};
    }
  if (name == "vload2") return {*classify_type_name("float2")};
  if (is_one_of(name, "length distance dot fast_length fast_distance any all vstore2 printf")) return {other};
  if (is_one_of(name, "fma mad") && arguments.size() == 3)
    return apply_binary("+", apply_binary("*", arguments[0], arguments[1]), arguments[2]);

  value_class widest = other;
  for (const formula_type& argument : arguments)
    if (argument.indirection_count == 0) widest = std::max(widest, argument.kind);
  if (widest != complex)
    return {widest >= splat || (widest == signed_integer && is_one_of(name, "min max clamp")) ? widest : other};
  if (is_one_of(name, "isnan isinf isfinite isnormal signbit")) return {vector};
  if (is_one_of(name, "normalize fast_normalize select mix shuffle shuffle2 rint round floor ceil trunc"))
    return {complex};
  reject(
      fmt::format("{} would apply to each part of a complex value; write it with z.x and z.y, use length(z) for the "
                  "magnitude, or call quartet's exp, log or sqrt on the array",
                  name));
}

void type_checker::check_assignment(const formula_type& target, const formula_type& source) const {
  if (target.is(complex) && source.indirection_count == 0 && source.is_nonzero_real()) reject(real_as_complex);
}

}  // namespace quartet::detail

#include "reduce/accumulator.hpp"

#include <cstring>

#include "codegen/expression_source.hpp"
#include "runtime/errors.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

bool is_extreme(reduce_kind kind) { return kind == reduce_kind::minimum || kind == reduce_kind::maximum; }
bool is_additive(reduce_kind kind) { return kind == reduce_kind::sum || kind == reduce_kind::mean; }

struct member_header {
  std::int16_t function_index, constant_count, root, first_field;
  std::uint8_t kind;
  dtype total, input;
  bool is_indexed, is_counted, skips_nan, is_compensated;
  std::uint8_t alignment_rank;  ///< orders the members for either size of index
};

struct set_header {
  const char* input_type;
  const char* result_type;
  std::int16_t narrow_index_padding;  ///< of a tuple
  std::uint8_t wide_index_padding;
  bool is_plain, is_keyed, is_ordered, is_compensated, has_struct_result;
};

using member_list = small_vector<member_header, 2>;
using constant_list = small_vector<scalar, 2>;

// A reducer has no operands to carry a lambda's constants, so they are compiled in, bit for bit.
std::string write_custom_combine(generator_context& context, const std::string& prefix, const member_header& member,
                                 std::span<const scalar> constants) {
  const std::string name = "quartet_combine_" + prefix;
  std::vector<parameter_type> types(2, {member.total});
  std::string call = name + "(a, b";
  for (const scalar& constant : constants) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, constant.bytes.data(), sizeof bits);
    types.push_back({constant.type});
    append(call, ", as_{}({}{})", get_opencl_name(constant.type), bits, is_double(constant.type) ? "ul" : "u");
  }
  add_user_function(context, *context.functions[member.function_index], name, types);
  return call + ')';
}

std::string write_member(generator_context& context, const std::string& prefix, const set_header& set,
                         const member_header& member, std::span<const scalar> constants) {
  const std::string macro = get_macro_prefix(prefix);
  std::string source =
      fmt::format("#define {0}_total_t {2}\n#define {1}_SKIP_NAN {3:d}\n#define {1}_COMPENSATED {4:d}\n", prefix, macro,
                  get_opencl_name(member.total), member.skips_nan, member.is_compensated);
  for (int i = 0; i < 4; ++i)
    append(source, "#define {}_FIELD_{} {}\n", macro, i,
           set.has_struct_result ? fmt::format(".f{}", member.first_field + i) : "");
  const auto kind = static_cast<reduce_kind>(member.kind);
  if (kind == reduce_kind::variance)
    return source + fmt::format(R"(#define {0}_pivot_t {2}
#define {1}_PIVOT_BYTES {3}
#define {1}_IS_INTEGER {4:d}
#include "reduce/moments.cl" {0}
)",
                                prefix, macro, get_opencl_name(member.input), get_size(member.input),
                                is_integer(member.input));

  return source + fmt::format(R"(#define {1}_TOTAL_BYTES {2}
#define {1}_COMBINE(a, b) {3}
#define {1}_IS_MAXIMUM {4:d}
#define {1}_INDEXED {5:d}
#define {1}_COUNTED {6:d}
#define {1}_KEYED {7:d}
#define {1}_ORDERED {8:d}
#define {1}_IS_IN_TUPLE {11:d}
#define {1}_IDENTITY {9}_identity_{10}
#include "reduce/accumulator.cl" {0}
)",
                              prefix, macro, get_size(member.total),
                              kind == reduce_kind::custom
                                  ? write_custom_combine(context, prefix, member, constants)
                                  : fmt::format("{}_{}(a, b)", get_operator_name(kind), get_opencl_name(member.total)),
                              kind == reduce_kind::maximum, member.is_indexed, member.is_counted, set.is_keyed,
                              set.is_ordered, context.name, member.first_field, !set.is_plain);
}

std::string write_accumulator(generator_context& context, const set_header& set, const member_list& members,
                              const constant_list& constants, const type_list& declared_fields) {
  const std::string name = context.name;
  std::string source =
      fmt::format("typedef {} {}_result_t;\n",
                  set.result_type != nullptr ? set.result_type : write_fields_type(declared_fields), name);
  std::multimap<int, std::string, std::greater<>> uses;
  for (const scalar* next = constants.data(); const member_header& member : members) {
    const std::string prefix = set.is_plain ? name : fmt::format("{}{}", name, uses.size());
    if (!set.is_plain) append(source, "typedef {}_result_t {}_result_t;\n", name, prefix);
    source += write_member(context, prefix, set, member, {next, static_cast<std::size_t>(member.constant_count)});
    next += member.constant_count;
    uses.emplace(member.alignment_rank, fmt::format(" USE({}, {}, {}, a, b)", prefix, get_macro_prefix(prefix),
                                                    member.root < 0 ? "" : fmt::format(".f{}", member.root)));
  }
  if (!set.is_plain) {
    if (set.input_type != nullptr) append(source, "#define {}_input_t {}\n", name, set.input_type);
    append(source, "#define {}_PADDING (HAS_WIDE_INDEX ? {} : {})\n", get_macro_prefix(name), set.wide_index_padding,
           set.narrow_index_padding);
    append(source, "#define {0}_ORDERED {1:d}\n#define {0}_COMPENSATED {2:d}\n#define {0}_EACH_MEMBER(USE, a, b)",
           get_macro_prefix(name), set.is_ordered, set.is_compensated);
    for (const auto& use : uses) source += use.second;
    source += "\n#include \"reduce/tuple.cl\"\n";
  }
  return source + "#include \"reduce/combine.cl\"";
}

struct struct_layout {
  std::int64_t bytes = 0;
  std::int64_t alignment = 1;
};

// Of `$t` in accumulator.cl or moments.cl, as a member of a tuple.
struct_layout get_member_layout(const accumulation& member, std::int64_t term_count, bool has_wide_index) {
  const std::int64_t total_bytes = get_size(promote(member.get_total_type(term_count)));
  if (!member.is_tagged()) return {total_bytes, total_bytes};
  const bool has_pivot = member.op.kind == reduce_kind::variance;
  const std::int64_t alignment =
      std::max<std::int64_t>({total_bytes, has_wide_index ? 8 : 4, has_pivot ? get_size(member.input_type) : 0});
  const std::int64_t pair_bytes = 2 * std::max<std::int64_t>(get_size(member.input_type), has_wide_index ? 8 : 4);
  return {has_pivot ? 2 * total_bytes + pair_bytes : 2 * alignment, alignment};
}

// Without padding. The members are ordered so that all of that is at the end.
struct_layout get_tuple_layout(const accumulator_set& accumulators, std::int64_t term_count, bool has_wide_index) {
  struct_layout tuple;
  for (const accumulation& member : accumulators.members) {
    const auto [bytes, alignment] = get_member_layout(member, term_count, has_wide_index);
    tuple = {tuple.bytes + bytes, std::max(tuple.alignment, alignment)};
  }
  return tuple;
}

}  // namespace

const char* get_operator_name(reduce_kind kind) {
  return std::array{"add", "multiply", "add", "", "minimum", "maximum"}.at(static_cast<std::size_t>(kind));
}

scalar get_identity(const accumulation& accumulator, dtype total) {
  const reduce_kind kind = accumulator.op.kind;
  if (accumulator.op.identity) return *accumulator.op.identity;
  if (!is_extreme(kind)) return make_scalar(total, kind == reduce_kind::product ? 1 : 0);
  if (accumulator.is_tagged() && !is_integer(total))
    return make_scalar(total, std::numeric_limits<double>::quiet_NaN());
  return kind == reduce_kind::minimum ? get_highest(total) : get_lowest(total);
}

bool accumulation::is_tagged() const {
  if (op.kind == reduce_kind::custom) return !op.identity;
  return indexed || op.kind == reduce_kind::variance ||
         (skip_nan && (op.kind == reduce_kind::mean || (is_extreme(op.kind) && !op.identity)));
}

bool accumulation::is_floating_sum() const {
  return op.kind == reduce_kind::variance || (is_additive(op.kind) && !is_integer(input_type));
}

dtype accumulation::get_total_type(std::int64_t term_count) const {
  if (op.kind == reduce_kind::variance) return op.type;
  if (!is_integer(input_type) || (!is_additive(op.kind) && op.kind != reduce_kind::product)) return input_type;
  // 64-bit additions take a GPU twice as long, and small integers need every cycle.
  const std::int64_t bytes = get_size(input_type);
  if (is_additive(op.kind) && bytes <= 2 && term_count <= std::int64_t{1} << (31 - 8 * bytes)) return dtype::i32;
  return op.kind == reduce_kind::mean ? dtype::i64 : op.type;
}

type_list accumulation::get_field_types(std::int64_t term_count) const {
  const dtype total = get_total_type(term_count);
  if (op.kind == reduce_kind::variance) return {total, dtype::i64, total, input_type};
  return is_tagged() ? type_list{total, dtype::i64} : type_list{total};
}

bool accumulator_set::is_plain() const {
  return members.size() == 1 && members[0].root < 0 && members[0].op.kind != reduce_kind::variance;
}

bool accumulator_set::is_indexed() const { return std::ranges::any_of(members, &member::indexed); }

type_list accumulator_set::get_field_types(std::int64_t term_count) const {
  type_list types;
  for (const member& each : members) std::ranges::copy(each.get_field_types(term_count), std::back_inserter(types));
  // Mesa miscompiles a byte beside a wider member.
  if (types.size() > 1 || !is_plain()) std::ranges::transform(types, types.begin(), promote);
  return types;
}

std::int64_t accumulator_set::get_accumulator_bytes(std::int64_t term_count, bool has_wide_index) const {
  if (is_plain() && !members[0].is_tagged()) return get_size(members[0].get_total_type(term_count));
  const auto [bytes, alignment] = get_tuple_layout(*this, term_count, has_wide_index);
  return round_up(bytes, alignment);
}

std::int64_t accumulator_set::get_max_keyed_terms() const {
  const std::int64_t bytes = get_size(members[0].input_type);
  return is_plain() && members[0].indexed && bytes <= 2 ? std::int64_t{1} << (32 - 8 * bytes) : 0;
}

std::pair<node_ptr, accumulation> prepare_accumulation(const node_ptr& input, const reduce_op& op, bool skip_nan,
                                                       bool indexed) {
  if (op.kind == reduce_kind::custom) {
    check_arity(op.combine, 2);
    if (!op.combine->captures.empty()) fail("a reducer cannot capture a vector");
  }
  // Integers widen inside the reduction. The mean of 64-bit ones could overflow there.
  const dtype type = get_node(input).type;
  bool widens_later = is_integer(type) && op.kind != reduce_kind::custom && op.type == get_sum_type(type);
  if (op.kind == reduce_kind::mean) widens_later = is_integer(type) && get_size(type) <= 4;
  if (op.kind == reduce_kind::variance) widens_later = is_integer(type) && get_size(type) >= 4;
  node_ptr converted = widens_later ? input : make_cast_node(input, op.type);
  const bool skips = skip_nan && !is_integer(type) && !is_integer(op.type);
  return {converted, {op, converted->type, skips, indexed}};
}

dims get_position_strides(const dims& shape, const dims& axes, const accumulator_set& accumulators) {
  dims positions = dims::filled(shape.size(), 0);
  const dims strides = get_row_major_strides(select_entries(shape, axes));
  for (std::size_t i = 0; accumulators.is_indexed() && i < axes.size(); ++i) positions[axes[i]] = strides[i];
  return positions;
}

void add_accumulator(kernel_launch& kernel, const char* prefix, const accumulator_set& accumulators,
                     const accumulator_options& options) {
  const type_list fields = accumulators.get_field_types(options.term_count);
  const auto get_padding = [&](bool has_wide_index) {
    const auto [bytes, alignment] = get_tuple_layout(accumulators, options.term_count, has_wide_index);
    return static_cast<std::uint8_t>(round_up(bytes, alignment) - bytes);
  };
  set_header set{.input_type = options.input_type,
                 .result_type = options.result_type,
                 .narrow_index_padding = get_padding(false),
                 .wide_index_padding = get_padding(true),
                 .is_plain = accumulators.is_plain(),
                 .is_keyed = options.is_keyed,
                 .is_ordered = options.is_ordered,
                 .is_compensated = false,
                 .has_struct_result = options.has_struct_result || fields.size() > 1};
  member_list members;
  constant_list constants;
  for (const accumulator_set::member& member : accumulators.members) {
    const dtype total = member.get_total_type(options.term_count);
    member_header& header = members.emplace_back(member_header{
        .function_index = 0,
        .constant_count = 0,
        .root = member.root,
        .first_field = member.first_field,
        .kind = static_cast<std::uint8_t>(member.op.kind),
        .total = total,
        .input = member.op.kind == reduce_kind::variance ? member.input_type : total,
        .is_indexed = member.indexed,
        .is_counted = member.is_tagged() && !member.indexed,
        .skips_nan = member.skip_nan,
        .is_compensated = options.is_compensated && member.is_floating_sum(),
        .alignment_rank = static_cast<std::uint8_t>(get_member_layout(member, options.term_count, false).alignment +
                                                    get_member_layout(member, options.term_count, true).alignment)});
    set.is_compensated |= header.is_compensated;
    if (const function_ptr& combine = member.op.combine) {
      header.function_index = static_cast<std::int16_t>(kernel.add_function(combine, combine->id));
      header.constant_count = static_cast<std::int16_t>(combine->constants.size());
      constants.insert(constants.end(), combine->constants.begin(), combine->constants.end());
    }
    kernel.add_scalar({prefix, "identity", static_cast<std::size_t>(member.first_field)}, get_identity(member, total));
  }
  kernel.generate<write_accumulator>(prefix, set, members, constants,
                                     options.result_type != nullptr ? type_list{} : fields);
}

}  // namespace quartet::detail

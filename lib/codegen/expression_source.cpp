#include "codegen/expression_source.hpp"

#include "codegen/run_source.hpp"
#include "codegen/table.hpp"
#include "graph/formula/function.hpp"
#include "runtime/format.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

// Instruction i's value is `vi`, its fetched lanes `fi` and its loop's counter `li`. Axis k's coordinate is `ck`.
class expression_writer {
 public:
  expression_writer(generator_context& context, const expression_header& header, const instruction_list& instructions)
      : context_(context), header_(header), instructions_(instructions), runs_(header.vector_axis) {}

  std::string write(const reference_list& references) {
    for (const std::int32_t* next = references.data(); id_ < instructions_.size(); ++id_) {
      references_ = {next, static_cast<std::size_t>(instructions_[id_].reference_count)};
      next += references_.size();
      passes_.push_back(find_last_pass(instructions_[id_]));
      const std::size_t start = values_.size();
      write_instruction(instructions_[id_]);
      runs_.add(instructions_[id_], references_, std::string_view(values_).substr(start));
    }
    const bool reads_results = std::ranges::count(instructions_, node_kind::result, &instruction::kind) > 0;
    return fmt::format(
        R"(#include "common/expression.cl"
typedef {type} {prefix}_value_t;
#define {macro}_AXIS {axis}
#define {macro}_WIDTH {width}
#define {macro}_IS_PEELED {is_peeled}
#define {macro}_EACH_FETCHED(USE){fetched_list}
typedef struct {{ {fetched_members}char unused; }} {prefix}_fetched_t;
INLINE void {prefix}_fetch_first(const arguments_t* arguments, const index_t* at, {prefix}_fetched_t* raw) {{
{coordinates}{first_fetches}}}
INLINE void {prefix}_fetch(const arguments_t* arguments, const index_t* at, {prefix}_fetched_t* raw) {{
{coordinates}{fetches}}}
INLINE index_t {prefix}_get_peeled_offset(const arguments_t* arguments, const index_t* at) {{
{coordinates}  return {peeled_offset};
}}
INLINE {prefix}_value_t {prefix}_compute(const arguments_t* arguments, const index_t* at, int lane,
                                         const {prefix}_fetched_t* raw, bool is_fetched{result}) {{
{lane_coordinates}{values}  return v{root};
}}
{runs}{include})",
        fmt::arg("type", value_type_), fmt::arg("prefix", context_.name),
        fmt::arg("macro", get_macro_prefix(context_.name)), fmt::arg("axis", header_.vector_axis),
        fmt::arg("width", header_.vector_width), fmt::arg("is_peeled", header_.is_peeled),
        fmt::arg("fetched_list", fetched_list_), fmt::arg("fetched_members", fetched_members_),
        fmt::arg("coordinates", write_coordinates("")), fmt::arg("first_fetches", first_fetches_),
        fmt::arg("fetches", fetches_), fmt::arg("peeled_offset", peeled_offset_),
        fmt::arg("result", reads_results ? fmt::format(", {}_result_t result", context_.name) : ""),
        fmt::arg("lane_coordinates", write_coordinates(" + lane")), fmt::arg("values", values_),
        fmt::arg("runs", reads_results ? "" : runs_.write(context_.name, write_coordinates(" + lane"))),
        fmt::arg("root", id_ - 1), fmt::arg("include", reads_results ? "" : "#include \"common/load.cl\""));
  }

 private:
  std::string write_coordinates(const char* lane) const {
    std::string out;
    for (std::int32_t axis = 0; axis < header_.rank; ++axis)
      append(out, "  const index_t c{0} = at[{0}]{1};\n", axis, axis == header_.vector_axis ? lane : "");
    return out;
  }

  std::string get_argument(const char* member) const {
    return fmt::format("arguments->{}_{}_{}", context_.name, member, id_);
  }
  std::string get_index(std::int32_t position) const {
    return fmt::format("arguments->{}_indices.n[{}]", context_.name, position);
  }
  const instruction& get_input(std::size_t i) const { return instructions_[references_[i]]; }

  std::string write_call(std::string_view name) const {
    std::vector<std::string> arguments;
    for (const std::int32_t input : references_)
      arguments.push_back(fmt::format("{}v{}", instructions_[input].kind == node_kind::table ? "&" : "", input));
    return fmt::format("{}({})", name, fmt::join(arguments, ", "));
  }

  std::int32_t find_last_pass(const instruction& next) const {
    if (next.kind == node_kind::result) return next.first_index;
    if (next.kind == node_kind::array || next.kind == node_kind::iota) return -1;
    std::int32_t pass = -1;
    for (const std::int32_t input : references_) pass = std::max(pass, passes_[input]);
    return pass;
  }

  // A function may loop or report an error, so it is not called on a result that the kernel has yet to compute.
  std::string guard(const std::string& call, const char* type) const {
    if (passes_.back() < 0) return call;
    return fmt::format("{}_HAS_PASS(result, {}) ? {} : ({})0", get_macro_prefix(context_.name), passes_.back(), call,
                       type);
  }

  void write_instruction(const instruction& next) {
    const char* type = get_opencl_name(next.type);
    value_type_ = type;
    const auto define = [&](const std::string& value) { append(values_, "  const {} v{} = {};\n", type, id_, value); };

    switch (next.kind) {
      // A mask's bytes may have been written through their `uint8_t` form.
      case node_kind::array:
        return define(fmt::format("({}){}", write_load(next), next.type == dtype::boolean ? " != 0" : ""));
      case node_kind::iota:
        return define(get_conversion_source('(' + write_offset(next) + ')',
                                            next.type == dtype::i64 ? dtype::i32 : dtype::i64, next.type));
      case node_kind::scalar: return define(get_argument("scalar"));
      case node_kind::table: return write_table(next);
      case node_kind::pointer: return append(values_, "  global void* const v{} = {};\n", id_, get_argument("pointer"));
      case node_kind::result:
        return define(fmt::format("{}_FIELD(result, f{})", get_macro_prefix(context_.name), next.variant));
      case node_kind::cast:
        return define(get_conversion_source(fmt::format("v{}", references_[0]), get_input(0).type, next.type));
      // Of three inputs, the first is `where`'s condition.
      case node_kind::op:
        return define(write_call(
            fmt::format("{}_{}", next.name, get_opencl_name(get_input(references_.size() == 3 ? 1 : 0).type))));
      case node_kind::builtin: return define(write_call(next.name));
      case node_kind::call: return define(guard(write_call(write_function(*context_.functions[next.variant])), type));
      case node_kind::check:
        return define(guard(
            fmt::format("check_value({}, v{}, v{})", get_argument("error"), references_[0], references_[1]), type));
      case node_kind::sum:
        if (next.opens_loop)
          return append(values_, "  BEGIN_{0}_SUM({1}, v{2}, l{2}, {3})\n", next.variant >= 0 ? "UNROLLED" : "ROLLED",
                        type, id_, next.variant >= 0 ? fmt::to_string(next.variant) : get_index(next.first_index));
        append(values_, "  END_{}_SUM({}, v{}, v{})\n",
               next.variant == instruction::compensated ? "COMPENSATED" : "PLAIN", type, references_[0],
               references_[1]);
        return define(fmt::format("v{}", references_[0]));
      case node_kind::gather: return define(fmt::format("v{}", references_[0]));
      case node_kind::bundle: return write_struct();
    }
  }

  void write_struct() {
    type_list members;
    append(values_, "  {}_value_t v{};\n", context_.name, id_);
    for (const std::int32_t input : references_) {
      append(values_, "  v{}.f{} = v{};\n", id_, members.size(), input);
      members.push_back(instructions_[input].type);
    }
    value_type_ = write_struct_type(members);
  }

  std::string write_stride(std::int32_t position) const {
    return position == instruction::unit_stride ? "1" : get_index(position);
  }

  std::string write_coordinate(std::int32_t coordinate) const {
    if (coordinate >= 0) return fmt::format("c{}", coordinate);
    return fmt::format("{}{}", instructions_[~coordinate].opens_loop ? "l" : "(index_t)v", ~coordinate);
  }

  std::string write_offset(const instruction& operand) {
    std::string offset = get_index(operand.first_index);
    for (std::size_t i = 0; i < references_.size(); i += 2) {
      const std::int32_t coordinate = references_[i];
      append(offset, " + {} * {}", write_coordinate(coordinate), write_stride(references_[i + 1]));
      if (coordinate == header_.vector_axis) lane_stride_ = write_stride(references_[i + 1]);
      if (coordinate >= 0 && std::cmp_equal(id_, header_.peeled_instruction)) peeled_offset_ = offset;
    }
    return offset;
  }

  std::string write_load(const instruction& operand) {
    const std::string offset = write_offset(operand);
    std::string element = fmt::format("{}[{}]", get_argument("array"), offset);
    if (operand.mode == fetch_mode::none) return element;

    const char* form = std::array{"", "EACH", "ALIGNED", "PACKED", "SHIFTED"}[static_cast<std::size_t>(operand.mode)];
    const char* type = get_opencl_name(operand.type);
    append(fetched_list_, " USE({}, f{}, {})", type, id_, form);
    append(fetched_members_, "DECLARE_{}({}, {}, f{}); ", form, type, header_.vector_width, id_);
    append(first_fetches_, "  SET_{}({}, raw->f{}, {});\n", form, type, id_, element);
    append(fetches_, "  FETCH_{}({}, {}, raw->f{}, {}, {}, {});\n", form, type, header_.vector_width, id_,
           get_argument("array"), offset, lane_stride_);
    return fmt::format("is_fetched ? LANE_{}({}, raw->f{}, lane) : {}", form, type, id_, element);
  }

  std::string get_table_name(const instruction& table) const {
    return declare_table(context_, table.type, table.variant, table.name);
  }

  void write_table(const instruction& table) {
    const std::string name = get_table_name(table);
    append(values_, "  const {} v{} = {{{} + {}, {}", name, id_, get_argument("array"), get_index(table.first_index),
           get_argument("error"));
    for (std::int32_t i = 1; i <= 2 * table.variant; ++i) append(values_, ", {}", get_index(table.first_index + i));
    values_ += "};\n";
  }

  // Returns its name.
  std::string write_function(const function& callee) {
    std::vector<parameter_type> types;
    std::string name = fmt::format("quartet_{:x}{:x}", callee.id[0], callee.id[1]);
    for (const std::int32_t input : references_) {
      const instruction& argument = instructions_[input];
      parameter_type& type = types.emplace_back(parameter_type{argument.type, argument.kind == node_kind::scalar});
      if (argument.kind == node_kind::table)
        type = describe_table_parameter(get_table_name(argument), argument.type, argument.variant);
      if (argument.kind == node_kind::pointer) type = {argument.type, false, true, "global void*"};
      append(name, "_{}{}{}{}", static_cast<int>(argument.type), type.is_scalar ? 's' : 'r', type.rank,
             argument.kind == node_kind::table ? argument.name : "");
    }
    add_user_function(context_, callee, name, types);
    return name;
  }

  generator_context& context_;
  const expression_header& header_;
  const instruction_list& instructions_;
  run_writer runs_;
  std::size_t id_ = 0;
  std::vector<std::int32_t> passes_;          ///< for each instruction, the last pass whose result it needs, or -1
  std::span<const std::int32_t> references_;  ///< of the instruction `id_`
  std::string value_type_, fetched_list_, fetched_members_, fetches_, first_fetches_, values_, lane_stride_;
  std::string peeled_offset_ = "0";
};

}  // namespace

std::string write_expression(generator_context& context, const expression_header& header,
                             const instruction_list& instructions, const reference_list& references) {
  return expression_writer(context, header, instructions).write(references);
}

void add_user_function(generator_context& context, const function& callee, const std::string& name,
                       const std::vector<parameter_type>& types) {
  if (!context.user_names.insert(name).second) return;
  context.user_code += write_function_source(callee, name, types);
  context.description += (context.description.empty() ? "" : " or ") + callee.description;
}

std::string write_fields_type(const type_list& fields) {
  return fields.size() > 1 ? write_struct_type(fields) : get_opencl_name(fields[0]);
}

type_list get_member_types(const node& bundle) {
  type_list types;
  for (const node_ptr& root : bundle.inputs) types.push_back(root->type);
  return types;
}

std::int64_t get_member_offset(const type_list& members, std::size_t index) {
  std::int64_t end = 0;
  for (std::size_t i = 0; i < index; ++i) end = round_up(end, get_size(members[i])) + get_size(members[i]);
  return index < members.size() ? round_up(end, get_size(members[index])) : end;
}

std::int64_t get_struct_bytes(const type_list& members) {
  return std::max<std::int64_t>(ceil_pow2(get_member_offset(members, members.size())), 4);
}

// The padding is explicit, since Mesa leaves it out of a struct's size.
std::string write_struct_type(const type_list& members) {
  std::string declarations;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::int64_t next = i + 1 < members.size() ? get_member_offset(members, i + 1) : get_struct_bytes(members);
    append(declarations, "{} f{}; ", get_opencl_name(members[i]), i);
    for (std::int64_t byte = get_member_offset(members, i) + get_size(members[i]); byte < next; ++byte)
      append(declarations, "char padding{}; ", byte);
  }
  return "struct { " + declarations + '}';
}

}  // namespace quartet::detail

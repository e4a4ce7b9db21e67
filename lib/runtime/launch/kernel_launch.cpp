#include "runtime/launch/kernel_launch.hpp"

#include "runtime/format.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {
namespace {

std::string write_include(generator_context& /*context*/, const char* file) {
  return fmt::format("#include \"{}\"", file);
}

std::string describe_truncated_loop(std::uint32_t /*code*/, std::int64_t /*value*/) {
  return "a work-item needs over 65,535 loop iterations, which llvmpipe cannot run; use a smaller window, a shorter "
         "lazy_sum or loop, or another device";
}

}  // namespace

void kernel_launch::define_type(const char* macro, dtype type) {
  require_type(type);
  define_text(macro, get_opencl_name(type));
}

void kernel_launch::include(const char* name, const char* file) { generate<write_include>(name, file); }

std::int32_t kernel_launch::add_function(const function_ptr& callee, const digest& id) {
  encode(id);
  functions_.push_back(callee);
  return static_cast<std::int32_t>(functions_.size() - 1);
}

void kernel_launch::add_parameter(parameter_id name, parameter_kind kind, const char* type, argument passed,
                                  std::size_t length) {
  key_.parameters.push_back({name.prefix, name.name, type, name.index, static_cast<std::int16_t>(length), kind,
                             kind == parameter_kind::pointer});
  arguments_.push_back(std::move(passed));
}

void kernel_launch::add_buffer(parameter_id name, parameter_kind kind, const tensor& array) {
  const byte_range bytes = get_byte_range(array);
  require_index(count_indices(array));
  require_type(array.type);
  add_parameter(name, kind, kind == parameter_kind::pointer ? "char" : get_opencl_name(array.type),
                {array.data, bytes});

  for (std::size_t i = 0; i + 1 < arguments_.size(); ++i) {
    const bool is_written = kind == parameter_kind::output || key_.parameters[i].kind == parameter_kind::output;
    if (is_written && arguments_[i].data == array.data && arguments_[i].bytes.intersects(bytes))
      key_.parameters[i].is_aliased = key_.parameters.back().is_aliased = 1;
  }
}

std::int64_t count_indices(const tensor& array) {
  return std::max(get_byte_range(array).end / get_size(array.type), count_distinct(array.shape, array.strides));
}

kernel_launch::argument kernel_launch::store_values(std::span<const std::byte> bytes, bool holds_indices) {
  const std::int64_t begin = std::ssize(values_);
  values_.insert(values_.end(), bytes.data(), bytes.data() + bytes.size());
  return {nullptr, {begin, std::ssize(values_)}, nullptr, holds_indices};
}

void kernel_launch::add_error_slot(parameter_id name, error_slot_ptr slot) {
  add_parameter(name, parameter_kind::error_slot, "global quartet_error*", {.slot = std::move(slot)});
}

void kernel_launch::add_scalar(parameter_id name, const scalar& value) {
  require_type(value.type);
  add_parameter(name, parameter_kind::scalar, get_opencl_name(value.type),
                store_values(std::span(value.bytes).first(get_size(value.type)), false));
}

void kernel_launch::add_scalar_array(parameter_id name, dtype type, std::span<const std::byte> values) {
  add_parameter(name, parameter_kind::array, get_opencl_name(type), store_values(values, false),
                values.size() / get_size(type));
}

void kernel_launch::add_index(parameter_id name, std::int64_t value) {
  add_parameter(name, parameter_kind::index, "index_t", store_values(std::as_bytes(std::span(&value, 1)), true));
}

void kernel_launch::add_index_array(parameter_id name, std::span<const std::int64_t> values) {
  add_parameter(name, parameter_kind::array, "index_t", store_values(std::as_bytes(values), true), values.size());
}

void kernel_launch::add_index_struct(parameter_id name, const char* type, std::span<const std::int64_t> members) {
  add_parameter(name, parameter_kind::structure, type, store_values(std::as_bytes(members), true));
}

void kernel_launch::add_divisor(parameter_id name, std::int64_t value) {
  add_index_struct(name, "divisor_t", make_divisor(value));
}

void kernel_launch::add_struct(parameter_id name, const char* type, std::span<const std::byte> bytes) {
  add_parameter(name, parameter_kind::structure, type, store_values(bytes, false));
}

void kernel_launch::set_grid(std::int64_t group_count, std::int64_t group_size) {
  group_count_ = group_count;
  group_size_ = group_size;
  require_index(group_count * group_size);
  define("GROUP_SIZE", group_size);
  define("HAS_WIDE_INDEX", has_wide_index_);
  define("HAS_VECTOR_LOADS", device_.tuned.load_vectors);
  groups_per_launch_ = group_count;
  const double max_work = 1e3 * device_.tuned.limit_launch_work * static_cast<double>(device_.limits.compute_units);
  // With fewer groups, a launch would take as long.
  if (max_work > 0 && work_ > max_work)
    groups_per_launch_ =
        std::max(std::llround(static_cast<double>(group_count) * max_work / work_), 4LL * device_.limits.compute_units);
  if (groups_per_launch_ < group_count) define("HAS_GROUP_OFFSET", 1);
  if (!device_.limits.truncates_loops) return;
  define("CHECKS_LOOPS", 1);
  add_error_slot("loop_error", make_error_slot(describe_truncated_loop, -1, true));
  add_scalar("four", scalar(4));
}

// Granlund and Montgomery's method. 64-bit indices use only the first member.
std::array<std::int64_t, 3> make_divisor(std::int64_t n) {
  n = std::max<std::int64_t>(n, 1);
  if (n > std::numeric_limits<std::int32_t>::max()) return {n, 0, 0};
  const std::int64_t power = ceil_pow2(n);
  return {n, ((power - n) << 32) / n + 1, get_log2(power)};
}

}  // namespace quartet::detail

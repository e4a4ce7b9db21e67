// A kernel launch as a plain value. One list of parameters yields the kernel's signature, its arguments and its key.
#pragma once

#include <cstring>
#include <span>

#include "runtime/digest.hpp"
#include "runtime/launch/kernel_key.hpp"
#include "runtime/memory/error_log.hpp"
#include "runtime/shapes.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

struct parameter_id {
  parameter_id(const char* plain_name) : name(plain_name) {}
  parameter_id(const char* instance, const char* member, std::size_t number = no_index)
      : prefix(instance), name(member), index(static_cast<std::int16_t>(number)) {}

  static constexpr std::size_t no_index = -1;
  const char* prefix = nullptr;
  const char* name;
  std::int16_t index = -1;
};

class kernel_launch {
 public:
  /// What is passed for the parameter at the same position.
  struct argument {
    std::shared_ptr<storage> data{};
    byte_range bytes{};  ///< in `data`, or else in `get_values`
    error_slot_ptr slot{};
    bool holds_indices = false;
  };

  /// `file` is a path in kernels_cl, and `name` a kernel in it.
  kernel_launch(const device_info& device, const char* file, const char* name) : device_(device) {
    key_.file = file;
    key_.name = name;
  }

  void define(const char* macro, std::int64_t value) { key_.macros.push_back({macro, nullptr, value}); }
  void define_text(const char* macro, const char* text) { key_.macros.push_back({macro, text, 0}); }
  void define_type(const char* macro, dtype type);

  /// Adds the part `<name>`, whose source is `Generate(context, inputs...)`. The inputs go into the key, so each is
  /// plain bytes or a `small_vector` of such values.
  template <auto Generate, class... Inputs>
  void generate(const char* name, const Inputs&... inputs) {
    const auto decode_and_generate = [](generator_context& context, [[maybe_unused]] const std::byte* next) {
      std::tuple<Inputs...> decoded;
      std::apply([&](Inputs&... each) { (decode(next, each), ...); }, decoded);
      return std::apply([&](const Inputs&... each) { return Generate(context, each...); }, decoded);
    };
    key_.parts.push_back({name, +decode_and_generate, key_.generator_inputs.size()});
    (encode(inputs), ...);
  }
  /// Adds the part `<name>` as one of the files that can serve as it.
  void include(const char* name, const char* file);
  /// Returns the function's index in `generator_context::functions`.
  std::int32_t add_function(const function_ptr& callee, const digest& id);

  void add_input(parameter_id name, const tensor& array) { add_buffer(name, parameter_kind::input, array); }
  void add_output(parameter_id name, const tensor& array) { add_buffer(name, parameter_kind::output, array); }
  /// Untyped memory, which the users' code may cast and write.
  void add_pointer(parameter_id name, const tensor& array) { add_buffer(name, parameter_kind::pointer, array); }
  void add_error_slot(parameter_id name, error_slot_ptr slot);
  void add_scalar(parameter_id name, const scalar& value);
  /// An array is a struct whose only member is `n`.
  void add_scalar_array(parameter_id name, dtype type, std::span<const std::byte> values);
  /// An `index_t`, an array of them, and a struct of them that a kernel file declares.
  void add_index(parameter_id name, std::int64_t value);
  void add_index_array(parameter_id name, std::span<const std::int64_t> values);
  void add_index_struct(parameter_id name, const char* type, std::span<const std::int64_t> members);
  /// A `divisor_t`, for dividing by `value` with a multiplication.
  void add_divisor(parameter_id name, std::int64_t value);
  /// Any other type that a kernel file declares.
  void add_struct(parameter_id name, const char* type, std::span<const std::byte> bytes);

  /// `index_t` has 64 bits only if a buffer, or a count given here, needs that.
  void require_index(std::int64_t count) { has_wide_index_ |= count > device_.tuned.limit_narrow_index; }
  void require_type(dtype type) { needs_double_ |= is_double(type); }
  /// `float` division and square roots may then have OpenCL's usual error. Otherwise they are correctly rounded, where
  /// the device offers that.
  void allow_approximate_division() { key_.needs_exact_division = false; }

  /// Counts operations, roughly. A device with a watchdog gets many of them in several launches.
  void add_work(double operation_count) { work_ += operation_count; }

  /// The last step, since it defines the macros of kernel.cl.
  void set_grid(std::int64_t group_count, std::int64_t group_size);

  const device_info& get_device() const { return device_; }
  const kernel_key& get_key() const { return key_; }
  const std::vector<function_ptr>& get_functions() const { return functions_; }
  const small_vector<argument, 12>& get_arguments() const { return arguments_; }
  /// Indices have 64 bits here, whatever `has_wide_index` says.
  std::span<const std::byte> get_values(const argument& passed) const {
    return {values_.data() + passed.bytes.begin, values_.data() + passed.bytes.end};
  }
  bool has_wide_index() const { return has_wide_index_; }
  bool needs_double() const { return needs_double_; }
  std::int64_t get_group_count() const { return group_count_; }
  std::int64_t get_groups_per_launch() const { return groups_per_launch_; }
  std::int64_t get_group_size() const { return group_size_; }

 private:
  template <class T>
  void encode(const T* values, std::size_t count) {
    static_assert(std::has_unique_object_representations_v<T>, "padding would make equal keys differ");
    const auto* bytes = reinterpret_cast<const std::byte*>(values);
    key_.generator_inputs.insert(key_.generator_inputs.end(), bytes, bytes + count * sizeof(T));
  }
  template <class T>
  void encode(const T& value) {
    encode(&value, 1);
  }
  template <class T, std::size_t Capacity>
  void encode(const small_vector<T, Capacity>& list) {
    encode(list.size());
    encode(list.data(), list.size());
  }

  template <class T>
  static void decode(const std::byte*& next, T& value) {
    std::memcpy(static_cast<void*>(&value), std::exchange(next, next + sizeof value), sizeof value);
  }
  template <class T, std::size_t Capacity>
  static void decode(const std::byte*& next, small_vector<T, Capacity>& list) {
    std::size_t size = 0;
    decode(next, size);
    list.resize(size);
    for (T& value : list) decode(next, value);
  }

  void add_parameter(parameter_id name, parameter_kind kind, const char* type, argument passed, std::size_t length = 0);
  void add_buffer(parameter_id name, parameter_kind kind, const tensor& array);
  argument store_values(std::span<const std::byte> bytes, bool holds_indices);

  const device_info& device_;
  kernel_key key_;
  std::vector<function_ptr> functions_;
  small_vector<argument, 12> arguments_;
  small_vector<std::byte, 512> values_;
  std::int64_t group_count_ = 0;
  std::int64_t groups_per_launch_ = 0;
  std::int64_t group_size_ = 1;
  double work_ = 0;
  bool has_wide_index_ = false;
  bool needs_double_ = false;
};

/// How many values an index needs to have, to address the array and to count its elements without broadcasts.
std::int64_t count_indices(const tensor& array);

/// The members of a `divisor_t`.
std::array<std::int64_t, 3> make_divisor(std::int64_t n);

}  // namespace quartet::detail

// What the descriptors of all operations have in common, and the one function that runs them.
#pragma once

#include "graph/access.hpp"
#include "graph/node.hpp"
#include "runtime/launch/operation_plan.hpp"

namespace quartet::detail {

struct operation_input {
  node_ptr values;
  access_pattern access;
  std::optional<dims> broadcast_shape{};  ///< if the operation broadcasts the values
};

/// What the scheduler needs to know of a descriptor beyond its inputs and outputs.
struct descriptor_summary {
  template <class... Value>
  void add_settings(const Value&... values) {
    (settings.push_back(static_cast<std::int64_t>(values)), ...);
  }

  /// Each reference that it holds. An array with one that is not listed here is taken to be the caller's.
  small_vector<const node_ptr*, 4> nodes;
  small_vector<const tensor*, 4> arrays;
  small_vector<std::int64_t, 16> settings;  ///< whatever else decides with what it can be fused
  bool has_function = false;                ///< of the user's, outside its expressions
};

/// A call whose arguments are valid, as a plain value. Each operation's descriptor derives from this.
struct operation_descriptor {
  explicit operation_descriptor(runtime_ptr context) : owner(std::move(context)) {}

  /// Throws if `values` belong to another context, or an operand of theirs was overwritten.
  operation_input& add_input(const node_ptr& values, const access_pattern& access = {});

  runtime_ptr owner;
  small_vector<operation_input, 1> inputs;
  small_vector<tensor, 2> outputs;  ///< the arrays that the caller can see. New ones have no buffers yet
};

/// The arrays behind a descriptor's inputs.
struct operand_list {
  explicit operand_list(const operation_descriptor& descriptor);

  small_vector<const tensor*, 8> read;
  small_vector<const tensor*, 1> captured;  ///< those of them that a closure may also write
};

/// An operation of any kind that `fuse` has not yet enqueued.
struct deferred_operation {
  /// `device` is null for the context's own, or else belongs to the descriptor.
  template <std::derived_from<operation_descriptor> Descriptor>
  deferred_operation(const char* operation_name, const Descriptor& source,
                     void (*plan)(operation_plan&, const Descriptor&), const device_info* device = nullptr)
      : name(operation_name),
        type(&typeid(Descriptor)),
        descriptor(std::make_shared<Descriptor>(source)),
        make_plan([plan, own = get_if<Descriptor>()](operation_plan& commands) { plan(commands, *own); }),
        own_device(device),
        operands(*descriptor) {
    for (const operation_input& input : descriptor->inputs) summary.nodes.push_back(&input.values);
    for (const tensor& output : descriptor->outputs) summary.arrays.push_back(&output);
    get_if<Descriptor>()->summarize(summary);
  }

  template <class Descriptor>
  const Descriptor* get_if() const {
    return *type == typeid(Descriptor) ? static_cast<const Descriptor*>(descriptor.get()) : nullptr;
  }

  const char* name;
  const std::type_info* type;
  std::shared_ptr<const operation_descriptor> descriptor;
  planner make_plan;
  const device_info* own_device;
  operand_list operands;
  descriptor_summary summary;
};

/// Enqueues the operation, or inside `fuse` defers it. Either way, the values that it overwrites end at once.
void run_operation(const operation_descriptor& descriptor, const planner& make_plan, const device_info* device,
                   const std::function<deferred_operation(const char* name)>& defer);

template <std::derived_from<operation_descriptor> Descriptor>
void run_operation(const Descriptor& descriptor, void (*make_plan)(operation_plan&, const Descriptor&),
                   const device_info* device = nullptr) {
  const auto defer = [&](const char* name) { return deferred_operation(name, descriptor, make_plan, device); };
  run_operation(
      descriptor, [&](operation_plan& plan) { make_plan(plan, descriptor); }, device, std::cref(defer));
}

/// Plans and enqueues the operation, and records from what its outputs are computed.
void enqueue_operation(const operation_descriptor& descriptor, const operand_list& operands, const planner& make_plan,
                       const device_info* device);

}  // namespace quartet::detail

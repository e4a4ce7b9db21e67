#include "graph/dependences.hpp"

#include <unordered_map>

#include "graph/formula/function.hpp"
#include "runtime/memory/region.hpp"
#include "runtime/memory/storage.hpp"

namespace quartet::detail {
namespace {

class structure_encoder {
 public:
  void add_operation(const deferred_operation& operation, output_set referenced) {
    add(operation.type, operation.name, referenced.to_ulong(), operation.summary.settings.size());
    for (const std::int64_t setting : operation.summary.settings) add(setting);
    for (const operation_input& input : operation.descriptor->inputs) add_expression(input.values);
    for (const tensor& output : operation.descriptor->outputs) add_array(output);
  }

  std::string bytes;

 private:
  template <class... Value>
  void add(const Value&... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);  // NOLINT(bugprone-sizeof-expression)
  }

  void add_dims(const dims& values) {
    add(static_cast<std::uint8_t>(values.size()));
    bytes.append(reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(dims::value_type));
  }

  void add_array(const tensor& array) {
    const auto [number, first_offset] =
        storages_.try_emplace(array.data.get(), storages_.size(), array.offset * get_size(array.type)).first->second;
    add(number, array.offset * get_size(array.type) - first_offset, static_cast<std::uint8_t>(array.offset % 16),
        array.type);
    add_dims(array.shape);
    add_dims(array.strides);
  }

  void add_expression(const node_ptr& root) {
    for (small_vector<const node_ptr*, 16> stack{&root}; !stack.empty();) {
      const node_ptr& next = *stack.back();
      stack.pop_back();
      // A leaf, or a node with one owner, is simply written out wherever it is reached.
      const bool may_repeat = next.use_count() > 1 && !next->inputs.empty() && &next != &root;
      if (may_repeat && is_repeated(*next)) continue;
      add(next->kind, next->type, next->name, static_cast<std::uint16_t>(next->inputs.size()));
      if (next->reads_memory()) add_array(next->array);
      if (next->kind == node_kind::iota || next->kind == node_kind::sum) add_dims(next->shape);
      if (next->callee) add(next->callee->id);
      for (const node_ptr& input : next->inputs) stack.push_back(&input);
      ++node_count_;
    }
  }

  bool is_repeated(const node& source) {
    const auto [entry, is_new] = positions_.try_emplace(&source, node_count_);
    if (!is_new) add(std::uint8_t{255}, entry->second);
    return !is_new;
  }

  std::unordered_map<const storage*, std::pair<std::size_t, std::int64_t>> storages_;
  std::unordered_map<const node*, std::size_t> positions_;
  std::size_t node_count_ = 0;
};

bool replaces(const tensor& later, const tensor& earlier) {
  return (is_same_mapping(later, earlier) && later.shape == earlier.shape) ||
         (later.data == earlier.data && region(later).run_bytes == later.data->bytes);
}

template <class Arrays>
bool touches(const Arrays& arrays, const tensor& other) {
  return std::ranges::any_of(arrays, [&](const tensor* array) { return share_bytes(*array, other); });
}

using array_list = small_vector<const tensor*, 2>;

array_list list_writes(const deferred_operation& operation) {
  array_list writes(operation.operands.captured.begin(), operation.operands.captured.end());
  for (const tensor& output : operation.descriptor->outputs) writes.push_back(&output);
  return writes;
}

}  // namespace

bool share_bytes(const tensor& a, const tensor& b) {
  // An array without elements still carries its error.
  return a.data == b.data && (a.data->bytes == 0 || intersect(region(a), region(b)));
}

// Counts the references that would end if the graph did. Nodes are counted before storages, so another thread that
// holds either is never missed.
std::vector<output_set> find_referenced_outputs(std::span<const deferred_operation> operations) {
  std::unordered_map<const void*, long> counts;
  small_vector<const node_ptr*, 32> stack;
  for (const deferred_operation& operation : operations) {
    for (const tensor* array : operation.summary.arrays) ++counts[array->data.get()];
    stack.insert(stack.end(), operation.summary.nodes.begin(), operation.summary.nodes.end());
  }
  while (!stack.empty()) {
    const node_ptr& next = *stack.back();
    stack.pop_back();
    if (next.use_count() > 1 && ++counts[next.get()] != next.use_count()) continue;
    if (const auto entry = counts.find(next->array.data.get()); entry != counts.end()) ++entry->second;
    for (const node_ptr& input : next->inputs) stack.push_back(&input);
  }

  std::vector<output_set> referenced;
  for (const deferred_operation& operation : operations) {
    output_set& outputs = referenced.emplace_back();
    for (std::size_t i = 0; const tensor& output : operation.descriptor->outputs)
      outputs[i++] = output.data.use_count() > counts[output.data.get()] || output.data->is_exposed;
  }
  return referenced;
}

std::string encode_structure(std::span<const deferred_operation> operations, std::span<const output_set> referenced) {
  structure_encoder encoder;
  encoder.bytes.reserve(512 * operations.size());
  for (std::size_t i = 0; i < operations.size(); ++i) encoder.add_operation(operations[i], referenced[i]);
  return std::move(encoder.bytes);
}

std::vector<operation_dependences> find_dependences(std::span<const deferred_operation> operations,
                                                    std::span<const output_set> referenced) {
  std::vector<operation_dependences> result(operations.size());
  for (std::size_t i = operations.size(); i-- > 0;) {
    operation_dependences& own = result[i];
    const auto& outputs = operations[i].descriptor->outputs;
    own.visible = referenced[i];
    own.readers.resize(outputs.size());
    for (std::size_t k = 0; k < outputs.size(); ++k)
      for (std::size_t j = i + 1; j < operations.size(); ++j) {
        own.readers[k][j] = result[j].is_needed && touches(operations[j].operands.read, outputs[k]);
        if (own.readers[k][j]) result[j].sources.set(i);
        if (!result[j].is_needed || std::ranges::none_of(operations[j].descriptor->outputs, [&](const tensor& later) {
              return replaces(later, outputs[k]);
            }))
          continue;
        own.visible.reset(k);
        break;
      }
    own.is_needed = own.visible.any() || !operations[i].operands.captured.empty() ||
                    std::ranges::any_of(own.readers, [](const operation_set& readers) { return readers.any(); });

    const array_list own_writes = list_writes(operations[i]);
    for (std::size_t j = i + 1; own.is_needed && j < operations.size(); ++j) {
      const auto is_read_later = [&](const tensor* array) { return touches(operations[j].operands.read, *array); };
      const auto is_used_earlier = [&](const tensor* array) {
        return touches(operations[i].operands.read, *array) || touches(own_writes, *array);
      };
      result[j].predecessors[i] =
          result[j].is_needed && (std::ranges::any_of(own_writes, is_read_later) ||
                                  std::ranges::any_of(list_writes(operations[j]), is_used_earlier));
    }
  }
  return result;
}

}  // namespace quartet::detail

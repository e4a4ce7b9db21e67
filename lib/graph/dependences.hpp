// Which deferred operations depend on which, and which results the caller can still see. Pure.
#pragma once

#include <bitset>
#include <span>

#include "graph/operation.hpp"

namespace quartet::detail {

/// A graph of this many operations is flushed. A longer one would leave the device idle while it is recorded.
inline constexpr std::size_t max_graph_size = 64;

using operation_set = std::bitset<max_graph_size>;

/// One bit for each of an operation's outputs.
using output_set = std::bitset<8>;

/// For each operation, the outputs whose storage has a reference from outside the graph, or is known to the client.
std::vector<output_set> find_referenced_outputs(std::span<const deferred_operation> operations);

/// All that a schedule depends on, as bytes. Arrays are numbered, and offsets are relative, so the iterations of a loop
/// have one key.
std::string encode_structure(std::span<const deferred_operation> operations, std::span<const output_set> referenced);

struct operation_dependences {
  operation_set predecessors;              ///< the earlier operations that must run before this one
  operation_set sources;                   ///< those of them whose results it reads
  small_vector<operation_set, 2> readers;  ///< of each output
  output_set visible;                      ///< the outputs that the caller can read afterwards
  bool is_needed = false;                  ///< something visible depends on it
};

/// An operation that is not needed is left out of every set.
std::vector<operation_dependences> find_dependences(std::span<const deferred_operation> operations,
                                                    std::span<const output_set> referenced);

/// Whether the views have a byte in common.
bool share_bytes(const tensor& a, const tensor& b);

}  // namespace quartet::detail

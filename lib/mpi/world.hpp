// What the collective operations share.
#pragma once

#include <quartet/mpi.hpp>

#include "graph/deferred_graph.hpp"
#include "host/slab.hpp"
#include "mpi/communicator.hpp"

namespace quartet::detail {

/// An array as the ranks hold it.
struct split_array {
  std::unique_lock<std::recursive_mutex> call_lock;
  std::unique_ptr<flushed_scope> flushed{};
  node_ptr own{};
  std::vector<item_range> slabs{};  ///< one for each rank
  item_range own_range{};

  std::int64_t count_items() const { return slabs.back().end(); }
};

/// Throws on every rank unless all pass the same description.
void check_same_call(const mpi::world& ranks, const std::string& call);

/// Throws on every rank unless all have made the same call: `arguments` describes it, besides the input.
split_array agree(const mpi::world& ranks, const slab_input& input, const std::string& arguments);

/// MPI counts in an int, so bytes travel in messages of at most 1 GiB.
void for_each_message(std::vector<std::byte>& bytes, const std::function<void(void*, int)>& send);

}  // namespace quartet::detail

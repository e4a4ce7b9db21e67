#include "mpi/world.hpp"

#include "graph/node.hpp"
#include "runtime/device/devices.hpp"
#include "runtime/errors.hpp"
#include "runtime/shapes.hpp"
#include "runtime/types.hpp"

namespace quartet {

namespace {

context choose_context(detail::communicator& ranks, std::string_view platform) {
  const auto lock = ranks.lock_for_call();
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(ranks.get(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int node_rank = 0;
  MPI_Comm_rank(node, &node_rank);
  MPI_Comm_free(&node);
  std::optional<context> chosen;
  ranks.run_together([&] {
    const detail::operation scope("mpi::world");
    const auto best = platform.empty() ? detail::find_default_device() : detail::parse_device(platform);
    const auto similar = detail::list_similar_devices(best);
    chosen.emplace(similar[node_rank % similar.size()]);
  });
  return *chosen;
}

}  // namespace

mpi::world::world(MPI_Comm communicator, std::string_view platform)
    : communicator_(std::make_shared<detail::communicator>(communicator)),
      context_(choose_context(*communicator_, platform)) {}

mpi::world::world(MPI_Comm communicator, const quartet::context& own)
    : communicator_(std::make_shared<detail::communicator>(communicator)), context_(own) {}

MPI_Comm mpi::world::communicator() const { return communicator_->get(); }
int mpi::world::rank() const { return communicator_->get_rank(); }
int mpi::world::size() const { return communicator_->get_size(); }

mpi::slab mpi::world::share(std::int64_t items) const {
  const detail::operation scope("share");
  detail::check_shape({items});
  const std::int64_t extra = items % size();
  return {items / size() * rank() + std::min<std::int64_t>(rank(), extra), items / size() + (rank() < extra ? 1 : 0)};
}

void mpi::world::together(const std::function<void()>& local) const { communicator_->run_together(local); }

void detail::check_same_call(const mpi::world& ranks, const std::string& call) {
  const std::string first = ranks.untyped().broadcast_text(call, 0);
  ranks.together([&] {
    if (call != first) fail("the ranks disagree: this one calls {}, and rank 0 calls {}", call, first);
  });
}

detail::split_array detail::agree(const mpi::world& ranks, const slab_input& input, const std::string& arguments) {
  split_array whole{ranks.untyped().lock_for_call()};
  ranks.together([&] {
    whole.own = input();
    check_cuttable(get_node(whole.own).shape, 0);
    whole.flushed = std::make_unique<flushed_scope>(*whole.own->owner);
  });
  check_same_call(ranks, format_text("{} on {} items of shape {}, {}", operation::get_current(), whole.own->type,
                                     remove_entry(whole.own->shape, 0), arguments));

  std::vector<std::int64_t> counts(ranks.size());
  const std::int64_t count = whole.own->shape[0];
  MPI_Allgather(&count, 1, MPI_INT64_T, counts.data(), 1, MPI_INT64_T, ranks.communicator());
  for (const std::int64_t each : counts) whole.slabs.push_back({whole.slabs.empty() ? 0 : whole.count_items(), each});
  whole.own_range = whole.slabs[ranks.rank()];
  return whole;
}

void detail::for_each_message(std::vector<std::byte>& bytes, const std::function<void(void*, int)>& send) {
  constexpr std::size_t max_message_bytes = 1 << 30;
  for (std::size_t done = 0; done < bytes.size(); done += max_message_bytes)
    send(bytes.data() + done, static_cast<int>(std::min(max_message_bytes, bytes.size() - done)));
}

}  // namespace quartet

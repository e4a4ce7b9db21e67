// Operations whose result is split like their input: filters, with their halo exchange, and batched FFTs.
#include "graph/node.hpp"
#include "map/enqueue.hpp"
#include "mpi/world.hpp"
#include "runtime/errors.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/shapes.hpp"
#include "runtime/types.hpp"

namespace quartet::detail {

namespace {

// A slab thinner than the halo sends to ranks beyond its neighbours, and one with no items needs none.
class halo_exchange {
 public:
  halo_exchange(const mpi::world& ranks, const split_array& whole, std::int64_t halo)
      : ranks_(ranks), whole_(whole), halo_(halo) {}

  void prepare() {
    slab_ = materialize(whole_.own);
    const std::int64_t item_bytes = count_elements(remove_entry(slab_.shape, 0)) * get_size(slab_.type);
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      if (rank == ranks_.rank()) continue;
      const item_range& other = whole_.slabs[rank];
      if (const item_range out = whole_.own_range.intersect(get_needed_range(other)); out.count > 0) {
        sent_.push_back({rank, out, std::vector<std::byte>(out.count * item_bytes)});
        download(slice_items(slab_, whole_.own_range.first, out), sent_.back().bytes.data());
      }
      if (const item_range in = other.intersect(get_needed_range(whole_.own_range)); in.count > 0)
        received_.push_back({rank, in, std::vector<std::byte>(in.count * item_bytes)});
    }
  }

  void exchange() {
    std::vector<MPI_Request> requests;
    for (message& in : received_)
      for_each_message(in.bytes, [&](void* data, int size) {
        MPI_Irecv(data, size, MPI_BYTE, in.rank, 0, ranks_.communicator(), &requests.emplace_back());
      });
    for (message& out : sent_)
      for_each_message(out.bytes, [&](void* data, int size) {
        MPI_Isend(data, size, MPI_BYTE, out.rank, 0, ranks_.communicator(), &requests.emplace_back());
      });
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }

  // A thick slab is filtered where it lies, and its ends are replaced, which saves copying it between its halos. The
  // ends come first, since the function may write to the slab.
  tensor apply(const chunk_callback& user_function) const {
    chunk_function function("mpi::filter", user_function, halo_, whole_.flushed->was_fusing());
    if (std::ranges::any_of(whole_.slabs, [&](const item_range& slab) { return get_needed_range(slab).count > 1; }))
      function.skip_single_item_checks();
    const item_range& own_range = whole_.own_range;
    if (!received_.empty() && own_range.count / 8 < halo_) return compute_results(function, own_range);
    std::vector<std::pair<item_range, tensor>> ends;
    for (const item_range& end : {item_range{own_range.first, halo_}, item_range{own_range.end() - halo_, halo_}})
      if (!received_.empty() && get_needed_range(end).intersect(own_range).count < get_needed_range(end).count)
        ends.emplace_back(end, evaluate(make_array_node(compute_results(function, end))));
    tensor result = materialize(function.apply(slab_, own_range.first, own_range));
    if (!ends.empty() && !is_unshared(result)) result = evaluate(make_array_node(result));
    for (const auto& [end, values] : ends) assign(slice_items(result, own_range.first, end), make_array_node(values));
    return result;
  }

 private:
  struct message {
    int rank;
    item_range items;
    std::vector<std::byte> bytes;
  };

  item_range get_needed_range(const item_range& own) const { return own.add_halo(halo_, whole_.count_items()); }

  tensor compute_results(chunk_function& function, const item_range& own) const {
    const item_range held = get_needed_range(own);
    dims shape = slab_.shape;
    shape[0] = held.count;
    const tensor strip = allocate(get_owner(slab_), slab_.type, shape);
    const auto fill = [&](const tensor& from, const item_range& has) {
      const item_range common = has.intersect(held);
      assign(slice_items(strip, held.first, common), make_array_node(slice_items(from, has.first, common)));
    };
    fill(slab_, whole_.own_range);
    for (const message& in : received_) {
      shape[0] = in.items.count;
      if (in.items.intersect(held).count > 0)
        fill(upload(get_owner(slab_), slab_.type, {in.bytes.data()}, shape), in.items);
    }
    return materialize(function.apply(strip, held.first, own));
  }

  const mpi::world& ranks_;
  const split_array& whole_;
  std::int64_t halo_;
  tensor slab_;
  std::vector<message> sent_, received_;
};

}  // namespace

tensor split_apply(const mpi::world& ranks, const slab_input& input, std::int64_t halo,
                   const chunk_callback& function) {
  // The function's own calls must bear their own names.
  std::optional<operation> scope(std::in_place, "mpi::filter");
  const split_array whole = agree(ranks, input, format_text("halo {}", halo));
  check_cuttable(whole.own->shape, halo);
  halo_exchange halos(ranks, whole, halo);
  ranks.together([&] { halos.prepare(); });
  halos.exchange();
  scope.reset();

  tensor result;
  ranks.together([&] {
    result = halos.apply(function);
    throw_deferred_error(result);
  });
  scope.emplace("mpi::filter");
  check_same_call(
      ranks, format_text("a function that gives {} items of shape {}", result.type, remove_entry(result.shape, 0)));
  return result;
}

tensor split_fourier(const char* name, const mpi::world& ranks, fft_kind kind, const slab_input& input,
                     std::int64_t length, const fft_options& options) {
  const operation scope(name);
  const split_array whole = agree(
      ranks, input, format_text("axes {}, norm {}, length {}", options.axes, static_cast<int>(options.norm), length));
  if (reduces_first_axis(whole.own->shape, options.axes.empty() ? dims{-1} : options.axes))
    fail("the first axis is split among the ranks, so it cannot be transformed");
  tensor result;
  ranks.together([&] {
    result = fourier(kind, whole.own, length, options);
    throw_deferred_error(result);
  });
  return result;
}

}  // namespace quartet::detail

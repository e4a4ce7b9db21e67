// Reductions across ranks. Every rank combines all the partial results, in the order of the ranks.
#include <iomanip>

#include "graph/formula/function.hpp"
#include "map/enqueue.hpp"
#include "mpi/world.hpp"
#include "reduce/validate.hpp"
#include "runtime/errors.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

namespace {

using tensors = std::vector<tensor>;

// Calls `combine` with each rank's partial results. An empty slab has none, unless all are empty: then the operation
// itself says what becomes of nothing. A rank without items learns the results' shapes from a stand-in.
void combine_across_ranks(const mpi::world& ranks, const split_array& whole,
                          const std::function<tensors(const node_ptr&)>& partials,
                          const std::function<void(const tensors&, const item_range&)>& combine) {
  tensors own;
  std::vector<std::byte> own_bytes;
  std::vector<std::byte> received_bytes;
  ranks.together([&] {
    dims one_item = whole.own->shape;
    one_item[0] = 1;
    const bool stands_in = whole.own_range.count == 0 && whole.count_items() > 0;
    own = partials(stands_in ? make_array_node(full(whole.own->owner, one_item, make_scalar(whole.own->type, 0)))
                             : whole.own);
    for (const tensor& partial : own) {
      const std::size_t first = own_bytes.size();
      own_bytes.resize(first + count_elements(partial.shape) * get_size(partial.type));
      download(partial, own_bytes.data() + first);
    }
    received_bytes.resize(own_bytes.size());
  });

  // A rank that fails still takes part in the broadcasts.
  std::exception_ptr failure;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (whole.slabs[rank].count == 0 && (whole.count_items() > 0 || rank > 0)) continue;
    std::vector<std::byte>& bytes = rank == ranks.rank() ? own_bytes : received_bytes;
    for_each_message(bytes, [&](void* data, int size) { MPI_Bcast(data, size, MPI_BYTE, rank, ranks.communicator()); });
    try {
      tensors received;
      const std::byte* next = bytes.data();
      for (const tensor& like : own) {
        received.push_back(upload(whole.own->owner, like.type, {next}, like.shape));
        next += count_elements(like.shape) * get_size(like.type);
      }
      combine(received, whole.slabs[rank]);
    } catch (...) {
      failure = std::current_exception();
    }
  }
  ranks.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

// The sum and, where NaN is skipped, how many values it holds.
tensors compute_partial_mean(const char* name, const node_ptr& values, const reduce_op& summation,
                             const reduce_options& options) {
  const tensor total = reduce(name, values, summation, options);
  const node_ptr counted = make_operator_node("equal", dtype::boolean, {values, values});
  if (options.skip_nan) return {total, reduce(name, counted, {reduce_kind::sum, dtype::i64}, options)};
  const dims axes =
      options.axes.empty() ? list_axes(values->shape.size()) : normalize_axes(options.axes, values->shape);
  return {total, full(values->owner, {}, scalar(count_elements(select_entries(values->shape, axes))))};
}

std::string describe_reduction(const reduce_op& reduction, const reduce_options& options) {
  std::string out;
  append(out, "axes {}, keep_dims {}, skip_nan {}, giving {} in {}", options.axes, options.keep_dims, options.skip_nan,
         reduction.type, get_working_type(reduction.type, options.out.get_type()));
  if (options.ddof != 0) append(out, ", ddof {}", options.ddof);
  if (reduction.identity) append(out, ", identity {}", *reduction.identity);
  if (!reduction.combine) return out;
  append(out, ", by {}", reduction.combine->description);
  for (const scalar& constant : reduction.combine->constants) append(out, ", constant {}", constant);
  return out;
}

}  // namespace

tensor split_reduce(const char* name, const mpi::world& ranks, const slab_input& input, const reduce_op& op,
                    const reduce_options& options) {
  const operation scope(name);
  const split_array whole = agree(ranks, input, describe_reduction(op, options));
  check_no_ddof(options);
  tensor result;
  if (!reduces_first_axis(whole.own->shape, options.axes)) {
    ranks.together([&] {
      result = reduce(name, whole.own, op, options);
      throw_deferred_error(result);
    });
    return result;
  }

  const bool mean = op.kind == reduce_kind::mean;
  const reduce_options partly{options.axes, options.keep_dims, options.skip_nan};
  const dtype input_type = whole.own->type;
  const reduce_op working = choose_working_reduction(op, input_type, value_bounds::from_type(input_type), options.out);
  // As on one device, only integers of up to 32 bits are summed as integers.
  const bool is_exact = is_integer(input_type) && get_size(input_type) <= 4;
  const reduce_op partial =
      mean ? reduce_op{reduce_kind::sum, is_exact ? get_sum_type(input_type) : working.type} : working;
  running_reduction total(partial, options.skip_nan);
  running_reduction count({reduce_kind::sum, dtype::i64}, false);
  combine_across_ranks(
      ranks, whole,
      [&](const node_ptr& values) {
        return mean ? compute_partial_mean(name, values, partial, partly)
                    : tensors{reduce(name, values, partial, partly)};
      },
      [&](const tensors& partials, const item_range&) {
        total.add(partials[0]);
        if (mean) count.add(partials[1]);
      });
  ranks.together([&] {
    result = total.get_values();
    if (mean)
      result = evaluate(apply_divide(working.type, make_array_node(result), make_array_node(count.get_values())));
    throw_deferred_error(result);
    result = deliver(result, op.type, options.out);
  });
  return result;
}

indexed_tensors split_arg_reduce(const char* name, const mpi::world& ranks, const slab_input& input, reduce_kind which,
                                 const arg_options& options) {
  const operation scope(name);
  const split_array whole =
      agree(ranks, input,
            fmt::format("axis {}, keep_dims {}, skip_nan {}", options.axis ? fmt::to_string(*options.axis) : "none",
                        options.keep_dims, options.skip_nan));
  if (!reduces_first_axis(whole.own->shape, options)) {
    indexed_tensors result;
    ranks.together([&] {
      result = arg_reduce(name, whole.own, which, options);
      throw_deferred_error(result.values);
    });
    return result;
  }

  running_reduction best({which, whole.own->type}, options.skip_nan);
  combine_across_ranks(
      ranks, whole,
      [&](const node_ptr& values) {
        const indexed_tensors found = arg_reduce(name, values, which, options);
        return tensors{found.values, found.indices};
      },
      [&](const tensors& found, const item_range& slab) {
        best.add({found[0], found[1]}, get_first_index(whole.own->shape, slab.first, options));
      });
  return best.get_indexed();
}

}  // namespace quartet::detail

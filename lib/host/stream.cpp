// The streams' arguments, and what each does with a chunk's results.
#include "graph/destination.hpp"
#include "host/pipeline.hpp"
#include "map/enqueue.hpp"
#include "reduce/validate.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

namespace {

void check_source(const stream_source& source, const stream_options& options) {
  check_cuttable(source.shape, options.halo);
  if (std::cmp_not_equal(source.count, count_elements(source.shape)))
    fail("the shape {} holds {} elements, but the input has {}", source.shape, count_elements(source.shape),
         source.count);
}

// A reduction's results stay on the device. They are taken to have as many elements as the input.
void reduce_stream(const char* name, const stream_source& source, const stream_options& options,
                   const std::function<void(const node_ptr&, const item_range&)>& add) {
  {
    const operation scope(name);
    check_source(source, options);
  }
  const std::int64_t out_bytes = get_item_bytes(source) / get_size(source.type) * get_size(source.result_type);
  pipeline(name, source, options, nullptr, out_bytes).run([&](const node_ptr& values, const item_range& own) {
    add(values, own);
    return std::nullopt;
  });
}

}  // namespace

void stream(const stream_source& source, dtype type, void* results, std::size_t count, const stream_options& options) {
  std::int64_t item_count = 0;
  {
    const operation scope("stream");
    check_source(source, options);
    const std::int64_t items = source.shape[0];
    if (items == 0 && count == 0) return;
    if (items == 0 || count % items != 0) fail("the output's {} elements don't divide among {} items", count, items);
    item_count = static_cast<std::int64_t>(count) / items;
  }
  pipeline("stream", source, options, static_cast<std::byte*>(results), item_count * get_size(type))
      .run([&](const node_ptr& values, const item_range&) {
        if (const dims item = remove_entry(values->shape, 0); count_elements(item) != item_count)
          fail("the function gives items of shape {}, so the output needs {} elements, not {}", item,
               count_elements(item) * source.shape[0], count);
        return materialize(convert_for_output(values, type));
      });
}

tensor stream_sum(const stream_source& source, const reduce_options& reduction, const stream_options& options) {
  const char* name = "stream_sum";
  {
    const operation scope(name);
    check_no_ddof(reduction);
  }
  const dtype type = get_sum_type(source.result_type);
  const reduce_op op = choose_working_reduction({reduce_kind::sum, type}, source.result_type, {}, reduction.out);
  running_reduction total(op, reduction.skip_nan);
  reduce_stream(name, source, options, [&](const node_ptr& values, const item_range&) {
    if (!reduces_first_axis(values->shape, reduction.axes))
      fail("the axes {} lack the first; use stream with a function that sums", reduction.axes);
    const tensor partial = reduce(name, values, op, {reduction.axes, reduction.keep_dims, reduction.skip_nan});
    check_output(source.owner, op.type, partial.shape, reduction.out);
    total.add(partial);
  });
  const operation scope(name);
  return deliver(total.get_values(), type, reduction.out);
}

indexed_tensors stream_arg_reduce(const char* name, const stream_source& source, reduce_kind which,
                                  const arg_options& search, const stream_options& options) {
  running_reduction best({which, source.result_type}, search.skip_nan);
  reduce_stream(name, source, options, [&](const node_ptr& values, const item_range& own) {
    if (is_complex(values->type)) fail("{} values have no order", values->type);
    if (!reduces_first_axis(values->shape, search))
      fail("the axis {} is not the first; use stream with a function that searches", *search.axis);
    best.add(arg_reduce(name, values, which, search), get_first_index(values->shape, own.first, search));
  });
  return best.get_indexed();
}

}  // namespace quartet::detail

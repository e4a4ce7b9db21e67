#include "host/copy.hpp"

#include "graph/access_scope.hpp"
#include "graph/deferred_graph.hpp"
#include "graph/destination.hpp"
#include "runtime/memory/transfer_order.hpp"
#include "runtime/runtime.hpp"

namespace quartet::detail {
namespace {

using enum transfer_direction;

tensor allocate_for(first_use use, const runtime_ptr& owner, dtype type, const dims& shape) {
  tensor result = declare_array(owner, type, shape);
  if (deferred_graph* graph = deferred_graph::find_current(*owner)) graph->count_allocation(result.data->bytes);
  result.data->get_buffer(use);
  return result;
}

// The host follows its own memory, and the device transposes, which it does many times faster.
dims choose_axis_order(const tensor& layout) {
  const dims axes = list_axes(layout.shape.size());
  const bool is_small = count_elements(layout.shape) * get_size(layout.type) <= max_small_copy_bytes;
  return is_small || is_row_major(layout) ? axes : sort_outermost_first(axes, layout.strides);
}

void write_from_host(const tensor& array, const void* first, const tensor& layout) {
  if (count_elements(array.shape) == 0) return;
  const dims order = choose_axis_order(layout);
  write_elements(transpose(array, order), [&](const tensor& dense) {
    const buffer_copy copy(dense, {first, transpose(layout, order)}, to_device);
    copy.run(list_transfer_dependencies(*dense.data, to_device));
  });
}

void read_to_host(const tensor& array, const host_elements& host) {
  const access_scope access(*get_owner(array));
  const tensor layout = validate_host_layout(array, host, to_host);
  access.check_host_read(array);
  const byte_range span = get_byte_range(array);
  const bool is_small =
      array.data->is_host_readable &&
      std::max(span.end - span.begin, count_elements(array.shape) * get_size(array.type)) <= max_small_copy_bytes;
  const dims order = choose_axis_order(layout);
  const tensor source = is_small ? array : prepare_read(transpose(array, order));
  flush_for_access(source, false);
  get_buffer(source);
  const event_list dependencies = list_transfer_dependencies(*source.data, to_host);
  if (source.data->has_transfers) wait_for_events(dependencies);  // one that fails records that
  throw_deferred_error(source);
  if (count_elements(array.shape) == 0) return;
  const strided_memory memory(host.first, transpose(layout, order));
  if (is_small) return read_small_view(source, memory, dependencies);
  buffer_copy(source, memory, to_host).run(dependencies);
}

}  // namespace

tensor validate_host_layout(const tensor& array, const host_elements& host, transfer_direction direction) {
  const dims& shape = array.shape;
  if (host.count && std::cmp_not_equal(*host.count, count_elements(shape)))
    fail("the shape {} holds {} elements, but the range has {}", shape, count_elements(shape), *host.count);
  if (host.first == nullptr && count_elements(shape) > 0) fail("the pointer is null");
  if (host.strides.empty()) return {nullptr, array.type, shape, get_row_major_strides(shape)};
  if (host.strides.size() != shape.size()) fail("the strides {} don't fit the shape {}", host.strides, shape);
  tensor layout{nullptr, array.type, shape, host.strides};
  get_byte_range(layout);
  if (direction == to_host) check_writable(layout);
  return layout;
}

tensor prepare_read(const tensor& array) {
  return is_row_major(array) && array.data->is_host_readable ? array : evaluate(make_array_node(array));
}

void write_elements(const tensor& target, const std::function<void(const tensor&)>& write) {
  const bool is_direct = is_row_major(target) && target.data->is_host_writable;
  const tensor dense =
      is_direct ? target : allocate_for(first_use::transfer, target.data->owner, target.type, target.shape);
  discard_contents(dense);
  write(dense);
  if (!is_direct) assign(target, make_array_node(dense));
}

tensor allocate(const runtime_ptr& owner, dtype type, const dims& shape) {
  const operation scope("empty");
  return allocate_for(first_use::kernel, owner, type, shape);
}

tensor upload(const runtime_ptr& owner, dtype type, const host_elements& host, const dims& shape) {
  const operation scope("upload");
  check_shape(shape);
  const tensor layout = validate_host_layout({nullptr, type, shape}, host, to_device);
  tensor result = allocate_for(first_use::transfer, owner, type, shape);
  write_from_host(result, host.first, layout);
  return result;
}

void copy_from_host(const tensor& array, const host_elements& host) {
  const operation scope("copy_from");
  const access_scope access(*get_owner(array));
  const tensor layout = validate_host_layout(array, host, to_device);
  check_writable(array);
  flush_for_access(array, true);
  write_from_host(array, host.first, layout);
  access.record_write(array);
}

void copy_to_host(const tensor& array, const host_elements& host) {
  const operation scope("copy_to");
  read_to_host(array, host);
}

void download(const tensor& array, void* values) {
  const operation scope("to_vector");
  read_to_host(array, {values});
}

void download_item(const tensor& array, void* value) {
  const operation scope("item");
  get_owner(array);
  if (count_elements(array.shape) != 1) fail("the array's shape is {}, which is not one element", array.shape);
  download(array, value);
}

}  // namespace quartet::detail

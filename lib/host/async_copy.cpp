// Copies that return at once.
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/compute/user_event.hpp>

#include "graph/access_scope.hpp"
#include "graph/deferred_graph.hpp"
#include "graph/destination.hpp"
#include "host/copy.hpp"
#include "host/transfers.hpp"
#include "runtime/device/process.hpp"
#include "runtime/memory/transfer_order.hpp"

namespace quartet::detail {

struct transfer_state {
  explicit transfer_state(const runtime_ptr& owner) : errors(declare_array(owner, dtype::u8, {})) {}
  transfer_state(const transfer_state&) = delete;
  transfer_state& operator=(const transfer_state&) = delete;

  ~transfer_state() {
    if (done.get() != nullptr && !is_forked_child()) clWaitForEvents(1, &done.get());
  }

  tensor errors;  ///< has no buffer, and inherits the array's errors from before any later write
  tensor array;   ///< keeps its buffer out of the pool
  boost::compute::event done;
};

namespace {

using enum transfer_direction;

// Each waits for one transfer's dependencies, and then stages it.
constexpr std::int64_t transfer_thread_count = 8;

boost::asio::thread_pool& get_transfer_threads(runtime& owner) {
  const std::scoped_lock lock(owner.mutex);
  if (!owner.transfer_threads) owner.transfer_threads = make_thread_pool(transfer_thread_count);
  return *static_cast<boost::asio::thread_pool*>(owner.transfer_threads.get());
}

void wait_for_last_write(storage& data) {
  std::unique_lock lock(data.mutex);
  const boost::compute::event last_write = data.last_write;
  lock.unlock();
  wait_for_events({last_write});
}

// The task must not own the context, whose destructor joins its thread. `state` lives until the event completes.
boost::compute::event post_copy(const transfer_state& state, const buffer_copy& copy, event_list dependencies) {
  auto done = with_opencl([&] { return boost::compute::user_event(copy.owner.context); }, "making an event");
  auto task = [&state, copy, done, dependencies = std::move(dependencies), name = operation::get_current()] {
    try {
      const operation scope(name);
      copy.run(dependencies);
      if (copy.direction == to_device) wait_for_last_write(copy.data);
    } catch (...) {
      const error_slot_ptr slot = make_failed_slot(std::current_exception());
      copy.owner.errors.record({}, state.errors, {slot}, {});
      if (copy.direction == to_device) copy.owner.errors.record({}, state.array, {slot}, {});
    }
    clSetUserEventStatus(done.get(), CL_COMPLETE);
  };
  boost::asio::post(get_transfer_threads(copy.owner), std::move(task));
  return done;
}

// Without `may_use_thread`, the context's queue is about to wait for the copy, and the host would wait for a thread.
void start_transfer(transfer_state& state, const tensor& dense, const strided_memory& memory,
                    transfer_direction direction, bool may_use_thread) {
  state.array = dense;
  const buffer_copy copy(dense, memory, direction);
  const event_list dependencies = list_transfer_dependencies(*dense.data, direction);
  state.done = may_use_thread && !dense.data->is_exposed && copy.is_pageable() ? post_copy(state, copy, dependencies)
                                                                               : copy.enqueue(dependencies);
  record_transfer(*dense.data, state.done, direction, dependencies);
}

}  // namespace

transfer_ptr start_copy_from_host(const tensor& array, const host_elements& host) {
  const operation scope("copy_from_async");
  const access_scope access(*get_owner(array));
  const strided_memory memory(host.first, validate_host_layout(array, host, to_device));
  check_writable(array);
  flush_for_access(array, true);
  auto state = std::make_shared<transfer_state>(get_owner(array));
  if (count_elements(array.shape) > 0)
    write_elements(array, [&](const tensor& dense) {
      start_transfer(*state, dense, memory, to_device, dense.data == array.data);
    });
  access.record_write(array);
  if (state->array.data != array.data) state->done = get_ready_event(array);
  return state;
}

transfer_ptr start_copy_to_host(const tensor& array, const host_elements& host) {
  const operation scope("copy_to_async");
  runtime& owner = *get_owner(array);
  const access_scope access(owner);
  const strided_memory memory(host.first, validate_host_layout(array, host, to_host));
  access.check_host_read(array);
  const tensor source = prepare_read(array);
  flush_for_access(source, false);
  auto state = std::make_shared<transfer_state>(get_owner(array));
  owner.errors.record(std::array{&source}, state->errors, {}, {});
  if (count_elements(array.shape) > 0)
    start_transfer(*state, source, memory, to_host, true);
  else
    state->done = get_ready_event(source);
  return state;
}

void wait_for_transfer(transfer_state& state) {
  const operation scope("wait");
  wait_for_events({state.done});
  state.array = {};
  throw_deferred_error(state.errors);
}

bool is_transfer_ready(const transfer_state& state) {
  const operation scope("is_ready");
  return is_complete(state.done);
}

const boost::compute::event& get_transfer_event(const transfer_state& state) { return state.done; }

}  // namespace quartet::detail

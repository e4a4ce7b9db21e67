#include "runtime/memory/error_log.hpp"

#include "runtime/memory/storage.hpp"
#include "runtime/runtime.hpp"

namespace quartet::detail {
namespace {

// `quartet_error` in preamble.cl.
struct slot_contents {
  std::uint32_t code;
  std::uint32_t padding;
  std::int64_t value;
};
using page_contents = std::array<slot_contents, 256>;

// A call waits at this length, as it does when it is that many commands ahead of the device.
constexpr std::size_t max_entry_count = 4096;

deferred_error_ptr find_error(device_error_slot& slot, const slot_contents& contents) {
  if (contents.code == 0 || slot.error) return slot.error;
  const std::string message = fmt::format("{}: {}", slot.operation_name, slot.describe(contents.code, contents.value));
  const std::exception_ptr exception = slot.is_device_error ? std::make_exception_ptr(device_error(message))
                                                            : std::make_exception_ptr(range_error(message));
  return slot.error = std::make_shared<deferred_error>(deferred_error{exception});
}

[[noreturn]] void throw_deferred(deferred_error& error) {
  error.is_thrown = true;
  std::rethrow_exception(error.exception);
}

}  // namespace

struct storage_errors {
  error_map map;
  bool is_reported_by_finish;
  std::int64_t pending_write_count = 0;
  std::uint64_t entry_end = 0;  ///< after the number of its last write

  bool may_have_error() const { return pending_write_count > 0 || map.has_errors(); }
};

error_slot_ptr make_error_slot(error_describer describe, std::int32_t origin, bool is_device_error) {
  return std::make_shared<device_error_slot>(
      device_error_slot{std::move(describe), is_device_error, origin, operation::get_current()});
}

error_slot_ptr make_failed_slot(std::exception_ptr exception) {
  auto slot = std::make_shared<device_error_slot>();
  slot->error = std::make_shared<deferred_error>(deferred_error{std::move(exception), true});
  return slot;
}

// Slots are used once each, so that one fill clears a page for many launches.
void error_log::bind_slot(device_error_slot& slot) {
  std::unique_lock lock(mutex_);
  if (!page_ || used_slot_count_ == std::tuple_size_v<page_contents>) {
    lock.unlock();
    auto page = std::make_shared<pool_lease>(owner_.memory, sizeof(page_contents));
    owner_.queue.submit("clear error slots", [&](boost::compute::command_queue& queue) {
      const cl_uint zero = 0;
      return queue.enqueue_fill_buffer(page->get_buffer(), &zero, sizeof zero, 0, sizeof(page_contents));
    });
    lock.lock();
    page_ = std::move(page);
    used_slot_count_ = 0;
  }
  slot.page = page_;
  slot.index = used_slot_count_++;
}

void error_log::record(std::span<const tensor* const> inputs, const tensor& output, std::vector<error_slot_ptr> slots,
                       const boost::compute::event& done) {
  std::unique_lock lock(mutex_);
  small_vector<access, 1> suspect_inputs;
  for (const tensor* input : inputs)
    if (const auto& errors = input->data->errors; errors && errors->may_have_error())
      suspect_inputs.emplace_back(errors, region(*input));

  storage& data = *output.data;
  if (suspect_inputs.empty() && slots.empty() && !(data.errors && data.errors->may_have_error())) return;
  if (!data.errors)
    data.errors = std::make_shared<storage_errors>(storage_errors{error_map(data.bytes), data.is_exposed});
  ++data.errors->pending_write_count;
  const boost::compute::event slots_written = slots.empty() ? boost::compute::event() : done;
  entries_.push_back({std::move(suspect_inputs), {data.errors, region(output)}, std::move(slots), slots_written});
  data.errors->entry_end = replayed_count_ + entries_.size();
  if (entries_.size() < max_entry_count) return;
  lock.unlock();
  replay();
}

void error_log::replay(std::uint64_t end) {
  std::unique_lock lock(mutex_);
  end = std::clamp<std::uint64_t>(end, replayed_count_, replayed_count_ + entries_.size());
  event_list writes;
  std::map<std::shared_ptr<pool_lease>, page_contents> pages;
  for (std::size_t i = 0; i < end - replayed_count_; ++i) {
    writes.push_back(entries_[i].done);
    for (const error_slot_ptr& slot : entries_[i].slots)
      if (slot->page) pages.try_emplace(slot->page);
  }
  lock.unlock();

  profiled_queue& reader =
      pages.empty() ? owner_.queue
                    : owner_.transfer_queues.choose_blocking_queue(transfer_direction::to_host, std::move(writes));
  for (auto& page : pages)
    reader.submit("read error slots", [&](boost::compute::command_queue& queue) {
      return queue.enqueue_read_buffer(page.first->get_buffer(), 0, sizeof page.second, page.second.data());
    });

  // Another thread may have replayed some of the entries meanwhile.
  for (lock.lock(); replayed_count_ < end; ++replayed_count_, entries_.pop_front()) {
    deferred_error_ptr error;
    for (const auto& [errors, bytes] : entries_.front().inputs)
      if (!error) error = errors->map.find(bytes);
    for (const error_slot_ptr& slot : entries_.front().slots)
      if (!error) error = slot->page ? find_error(*slot, pages.at(slot->page)[slot->index]) : slot->error;

    const auto& [errors, bytes] = entries_.front().output;
    errors->map.write(bytes, error);
    --errors->pending_write_count;
    if (errors->is_reported_by_finish) add_unreported(error);
  }
}

bool error_log::may_have_error(const tensor& array) {
  const std::scoped_lock lock(mutex_);
  return array.data->errors && array.data->errors->may_have_error();
}

void error_log::throw_error(const tensor& array) {
  if (!may_have_error(array)) return;
  std::unique_lock lock(mutex_);
  const std::uint64_t end = array.data->errors->entry_end;
  lock.unlock();
  replay(end);
  lock.lock();
  if (const deferred_error_ptr error = array.data->errors->map.find(region(array))) throw_deferred(*error);
}

void error_log::add_unreported(const deferred_error_ptr& error) {
  if (!error || (!unreported_.empty() && unreported_.back() == error)) return;
  if (unreported_.size() == max_entry_count) std::erase_if(unreported_, std::mem_fn(&deferred_error::is_thrown));
  if (unreported_.size() < max_entry_count) unreported_.push_back(error);
}

void error_log::report_errors_of(storage& data) {
  const std::scoped_lock lock(mutex_);
  if (!data.errors || std::exchange(data.errors->is_reported_by_finish, true)) return;
  for (const auto& [offset, error] : data.errors->map.get_errors()) add_unreported(error);
}

void error_log::throw_unreported() {
  replay();
  const std::scoped_lock lock(mutex_);
  for (const deferred_error_ptr& error : std::exchange(unreported_, {}))
    if (!error->is_thrown) throw_deferred(*error);
}

}  // namespace quartet::detail

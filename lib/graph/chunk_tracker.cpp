#include "graph/chunk_tracker.hpp"

#include <unordered_map>

#include "graph/node.hpp"
#include "runtime/errors.hpp"
#include "runtime/memory/storage.hpp"

namespace quartet::detail {

namespace {

constexpr const char* misaligned_view = "uses a view that reverses, steps through or splits the chunked axis";

constexpr const char* short_slice = "slices the chunked axis by an index that the chunk is too short for";

bool is_dense(const tensor& array) {
  const byte_range bytes = get_byte_range(array);
  return bytes.end - bytes.begin == count_elements(array.shape) * get_size(array.type);
}

bool contains(const byte_range& outer, const byte_range& inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

// Segments keep items apart if each item starts at a segment, and has as many segments as any other.
bool separates_items(const node_ptr& offsets, const chunk_dependence& values) {
  const std::int64_t segment_count = offsets->shape[0] - 1;
  if (segment_count == 0 || segment_count % values.item_count != 0) return false;
  std::vector<std::int64_t> starts(values.item_count + 1);
  download(slice(evaluate(make_cast_node(offsets, dtype::i64)), 0, {}, {}, segment_count / values.item_count),
           starts.data());
  return std::ranges::all_of(
      starts, [&, item = std::int64_t{0}](std::int64_t start) mutable { return start == values.group_size * item++; });
}

// Indices are computed from iotas alone. That of the item axis must be the whole of one of the result's axes.
optional_dependence gather_dependence(optional_dependence input, const node& gather) {
  if (!input || input->axis_from_end == 0) return input;
  const dims& shape = gather.inputs[0]->shape;
  const node& index = *gather.inputs[gather.inputs.size() - input->axis_from_end];
  const std::optional<std::size_t> axis = find_indexed_axis(index);
  if (!axis || index.shape[*axis] != shape[input->get_axis(shape)] || index.array.short_slice_stride != 0)
    return chunk_dependence::from_violation(
        "pads or rolls the chunked axis, or changes it in a view of computed indices");
  input->axis_from_end = index.shape.size() - *axis;
  return input;
}

}  // namespace

void chunk_tracker::begin_chunk(const tensor& chunk) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(records_, [](const auto& entry) { return entry.second.data.expired(); });
  for (auto& [data, record] : records_) record.is_stale = true;
  chunk_ = chunk.data.get();
  item_count_ = chunk.shape[0];
  deferred_radius_ = 0;
  records_[chunk_] = {chunk.data, {chunk.strides[0] * get_size(chunk.type), item_count_}, get_byte_range(chunk)};
}

// A write to some items only is at the whole array's ends, so it invalidates as many items at the chunk's nearer end.
void chunk_tracker::add_edge(chunk_dependence& dependence, std::int64_t position) const {
  if (position <= 0 || position >= item_count_) return;
  if (2 * position <= item_count_)
    dependence.low = std::min(dependence.low, -position);
  else
    dependence.high = std::max(dependence.high, item_count_ - position);
}

std::int64_t chunk_tracker::get_deferred_radius(const buffer_record& record) const {
  chunk_dependence edges;
  if (record.is_read_by_item && !record.is_stale)
    for (const auto& [position, step] : record.write_count_steps) add_edge(edges, position);
  return std::max(-edges.low, edges.high);
}

// The same slice of the whole array may select other items, or none.
bool chunk_tracker::is_short_slice(const buffer_record& record, const tensor& view) const {
  // After a violation, the record no longer tells which axis is chunked.
  return !record.is_stale && view.short_slice_stride > 0 && (item_count_ == 1 || !allows_positional_writes_) &&
         (record.dependence.violation != nullptr ||
          view.short_slice_stride * get_size(view.type) == record.layout.item_bytes);
}

optional_dependence chunk_tracker::find_dependence(const tensor& array) const {
  const auto found = records_.find(array.data.get());
  if (found == records_.end()) return std::nullopt;
  const buffer_record& record = found->second;
  if (is_short_slice(record, array)) return chunk_dependence::from_violation(short_slice);
  if (count_elements(array.shape) == 0) return std::nullopt;
  if (!record.written.intersects(get_byte_range(array))) return std::nullopt;
  if (record.is_stale)
    return chunk_dependence::from_violation("reads an array that was computed from an earlier chunk");
  if (record.dependence.violation != nullptr) return record.dependence;

  optional_dependence result = record.layout.locate(array, item_count_ == 1);
  if (!result) return chunk_dependence::from_violation(misaligned_view);
  chunk_dependence offsets = record.dependence;
  if (result->axis_from_end != 0)
    for (const auto& [position, step] : record.write_count_steps) add_edge(offsets, position);
  else if (array.data->bytes >= record.layout.item_bytes * item_count_)
    record.is_read_by_item = true;
  result->low += offsets.low;
  result->high += offsets.high;
  return result;
}

optional_dependence chunk_tracker::find_dependence(const node_ptr& root) const {
  std::unordered_map<const node*, optional_dependence> known;
  for (const node_ptr* entry : sort_topologically(root)) {
    const node& source = **entry;
    optional_dependence result = source.reads_memory() ? find_dependence(source.array) : std::nullopt;
    if (result && result->axis_from_end != 0 && source.kind != node_kind::array)
      result = chunk_dependence::from_violation("passes the chunk as a whole table");
    if (source.kind == node_kind::gather) {
      known[&source] = gather_dependence(known[source.inputs[0].get()], source);
      continue;
    }
    for (const node_ptr& input : source.inputs) {
      const optional_dependence& operand = known[input.get()];
      result = source.kind == node_kind::sum
                   ? apply_access(operand, input->shape,
                                  make_global_access({source.axis}, source.shape.size() < input->shape.size()))
                   : combine_dependences(result, broadcast_dependence(operand, input->shape, source.shape));
    }
    known[&source] = result;
  }
  return known[root.get()];
}

optional_dependence chunk_tracker::find_dependence(const node_ptr& input, const access_pattern& pattern) {
  const std::scoped_lock lock(mutex_);
  optional_dependence values = find_dependence(input);
  if (!values || values->axis_from_end == 0) return values;
  const std::size_t axis = values->get_axis(input->shape);
  const axis_access& access = pattern[axis];
  if (access.kind == axis_access::category::radius && access.has_boundary && values->item_count != item_count_)
    return chunk_dependence::from_violation("applies a boundary to a slice of the chunked axis");
  if (access.kind != axis_access::category::segments || input->shape[axis] != values->group_size * values->item_count ||
      !separates_items(access.offsets->shared_from_this(), *values))
    return apply_access(values, input->shape, pattern);
  values->group_size = (access.offsets->shape[0] - 1) / values->item_count;
  return values;
}

// The first write to a buffer shows only part of its layout. A wrong guess at the rest gives an error, later.
item_layout chunk_tracker::infer_layout(const tensor& target, const chunk_dependence& values) const {
  const std::int64_t storage_bytes = target.data->bytes;
  const std::int64_t element_bytes = get_size(target.type);
  const byte_range bytes = get_byte_range(target);
  if (values.axis_from_end == 0) {
    // One item, which may be the first of a loop over all.
    if (bytes == byte_range{0, storage_bytes}) return {};
    const bool has_unit_axis = !target.shape.empty() && target.shape[0] == 1 && target.strides[0] > 0;
    for (const std::int64_t item_bytes :
         {has_unit_axis ? target.strides[0] * element_bytes : 0, storage_bytes / item_count_}) {
      const optional_dependence positions = item_layout{item_bytes}.locate(target, false);
      if (item_bytes > 0 && positions && positions->axis_from_end == 0 && positions->low >= values.low &&
          positions->low <= values.high)
        return {item_bytes};
    }
    return {};
  }

  const std::size_t axis = values.get_axis(target.shape);
  item_layout layout{std::max<std::int64_t>(target.strides[axis], 1) * values.group_size * element_bytes};
  std::int64_t period_bytes =
      target.shape[axis] > values.group_size * values.item_count ? layout.item_bytes * values.item_count : 0;
  for (std::size_t other = 0; other < target.shape.size(); ++other) {
    const std::int64_t stride = std::abs(target.strides[other]) * element_bytes;
    if (other != axis && target.shape[other] > 1 && stride >= layout.item_bytes)
      period_bytes = period_bytes == 0 ? stride : std::min(period_bytes, stride);
  }
  layout.period = period_bytes / layout.item_bytes;
  // As in a stack of chunks.
  const bool repeats = storage_bytes % (layout.item_bytes * item_count_) == 0 &&
                       bytes.begin / layout.item_bytes % item_count_ + values.item_count <= item_count_;
  if (period_bytes == 0 && repeats) layout.period = item_count_;
  return layout;
}

void chunk_tracker::record_partial_write(buffer_record& record, const chunk_dependence& positions) const {
  if (allows_positional_writes_ || record.layout.item_bytes == 0 || positions.item_count >= item_count_) return;
  for (const auto& [position, step] :
       {std::pair(positions.low, 1), std::pair(positions.low + positions.item_count, -1)}) {
    if (positions.axis_from_end != 0)
      add_edge(record.dependence, position);
    else if ((record.write_count_steps[position] += step) == 0)
      record.write_count_steps.erase(position);
  }
}

bool chunk_tracker::replaces_contents(const buffer_record& record, const tensor& target,
                                      const optional_dependence& values) {
  // A scratch array that is written again holds nothing stale that the function will read.
  if (record.is_stale && values) return true;
  const byte_range bytes = get_byte_range(target);
  // The second write to the first item of a loop must count like that to any other.
  const bool is_one_of_several =
      !record.is_stale && !record.write_count_steps.empty() && bytes.end - bytes.begin <= record.layout.item_bytes;
  return is_dense(target) && contains(bytes, record.written) && !is_one_of_several;
}

void chunk_tracker::record_write(const tensor& target, const optional_dependence& values) {
  const std::scoped_lock lock(mutex_);
  const byte_range bytes = get_byte_range(target);
  auto found = records_.find(target.data.get());
  const bool is_short = found != records_.end() && !allows_positional_writes_ && is_short_slice(found->second, target);
  if (is_short || (values && values->violation == short_slice)) {
    records_[target.data.get()] = {
        target.data, {}, {0, target.data->bytes}, chunk_dependence::from_violation(short_slice)};
    return;
  }
  if (count_elements(target.shape) == 0) return;
  if (found != records_.end() && replaces_contents(found->second, target, values)) {
    deferred_radius_ += get_deferred_radius(found->second);
    records_.erase(found);
    found = records_.end();
  }
  const bool is_new = found == records_.end();
  if (is_new && !values) return;
  buffer_record& record =
      is_new ? records_[target.data.get()] = {target.data, infer_layout(target, *values), bytes} : found->second;
  if (values) record.written = {std::min(record.written.begin, bytes.begin), std::max(record.written.end, bytes.end)};
  if (record.is_stale || record.dependence.violation != nullptr) return;

  const optional_dependence positions = record.layout.locate(target, item_count_ == 1);
  if (values && values->violation != nullptr) {
    record.dependence = *values;
  } else if (!positions) {
    record.dependence = chunk_dependence::from_violation(misaligned_view);
  } else if (values && !values->has_same_positions(*positions)) {
    record.dependence = chunk_dependence::from_violation("writes the elements of one item to the positions of others");
  } else {
    if (values) {
      const chunk_dependence offsets{.low = values->low - positions->low, .high = values->high - positions->low};
      record.dependence = is_new ? offsets : *combine_dependences(record.dependence, offsets);
    }
    record_partial_write(record, *positions);
  }
}

void chunk_tracker::check_host_read(const tensor& array) {
  const std::scoped_lock lock(mutex_);
  // The chunk may be the user's own array, which other threads are free to read.
  if (array.data.get() == chunk_ && std::this_thread::get_id() != thread_) return;
  if (find_dependence(array))
    fail(
        "the array depends on one chunk of a larger array, so the function must not read it on the host; keep it on "
        "the device, or use stream_sum, stream_argmin or stream_argmax");
}

void chunk_tracker::check_result(const node_ptr& result, std::int64_t halo) {
  const std::scoped_lock lock(mutex_);
  const optional_dependence found = find_dependence(result);
  if (!found) return;
  if (found->violation != nullptr)
    fail("the function's result is not the whole array's: {} {}{}",
         found->operation_name == operation::get_current() ? "its expression" : found->operation_name, found->violation,
         item_count_ == 1 ? "; the checks are less strict where the memory holds two items" : "");
  if (!found->has_same_positions({result->shape.size(), 1, item_count_}))
    fail("the function's result is not the whole array's: its axis 0 is not the chunked axis");
  std::int64_t required_halo = std::max(-found->low, found->high) + deferred_radius_;
  for (const auto& [data, record] : records_) required_halo += get_deferred_radius(record);
  if (required_halo > halo)
    fail("halo = {}, but the function's filters and slices need halo >= {} along axis 0", halo, required_halo);
}

}  // namespace quartet::detail

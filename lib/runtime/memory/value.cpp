#include "runtime/memory/value.hpp"

#include "runtime/memory/storage.hpp"

namespace quartet::detail {
namespace {

std::int64_t get_span_modulo(const region& bytes, std::int64_t period) {
  std::int64_t span = bytes.run_bytes;
  for (const region::axis& axis : bytes.axes)
    if (period == 0 || axis.stride % period != 0) span += axis.get_span();
  return span;
}

}  // namespace

array_value::array_value(const tensor& array) : array_(array) {
  const region bytes(array);
  std::int64_t period = bytes.axes.empty() ? 0 : bytes.axes.back().stride;
  if (get_span_modulo(bytes, period) > period) period = 0;
  key_ = {period, ceil_pow2(get_span_modulo(bytes, period)), period > 0 ? bytes.begin % period : bytes.begin};

  value_index& index = array.data->values;
  const std::scoped_lock lock(index.mutex_);
  index.values_.insert(*this);
}

array_value::~array_value() {
  value_index& index = array_.data->values;
  const std::scoped_lock lock(index.mutex_);
  if (is_linked()) index.values_.erase(index.values_.iterator_to(*this));
}

void value_index::overwrite_between(const region& written, const array_value::key& first, std::int64_t end) {
  const auto last = values_.lower_bound({first.period, first.max_span, end});
  for (auto value = values_.lower_bound(first); value != last;) {
    value->is_overwritten_ = intersect(region(value->array_), written);
    value = value->is_overwritten_ ? values_.erase(value) : std::next(value);
  }
}

void value_index::overwrite(const tensor& array) {
  const std::scoped_lock lock(mutex_);
  if (values_.empty()) return;
  const region written(array);
  for (auto group = values_.begin(); group != values_.end();) {
    const std::int64_t period = group->key_.period;
    const std::int64_t max_span = group->key_.max_span;
    const std::int64_t start = period > 0 ? written.begin % period : written.begin;
    const std::int64_t end = start + get_span_modulo(written, period);
    overwrite_between(written, {period, max_span, start - max_span + 1}, end);
    if (period > 0)
      for (const std::int64_t shift : {-period, period})
        overwrite_between(written, {period, max_span, start - max_span + 1 + shift}, end + shift);
    group = values_.lower_bound({period, max_span + 1, 0});
  }
}

}  // namespace quartet::detail

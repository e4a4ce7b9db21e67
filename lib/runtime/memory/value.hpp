// Values in the sense of SSA form: the contents of a view, from one write until the next write that overlaps it.
#pragma once

#include <atomic>
#include <boost/intrusive/set.hpp>
#include <mutex>

#include "runtime/memory/region.hpp"

namespace quartet::detail {

class array_value : public boost::intrusive::set_base_hook<> {
 public:
  /// The current contents of `array`, which must outlive this.
  explicit array_value(const tensor& array);
  ~array_value();
  array_value(const array_value&) = delete;
  array_value& operator=(const array_value&) = delete;

  bool is_overwritten() const { return is_overwritten_; }

 private:
  friend class value_index;

  /// Each byte of the view lies less than `max_span` after `start`, modulo `period` unless that is 0. The period is the
  /// view's largest stride, so that the columns of a matrix are as far apart in the index as its rows.
  struct key {
    std::int64_t period, max_span, start;

    friend auto operator<=>(const key&, const key&) = default;
  };

  struct get_key {
    using type = key;
    const key& operator()(const array_value& value) const { return value.key_; }
  };

  const tensor& array_;
  key key_{};
  std::atomic<bool> is_overwritten_ = false;
};

/// The values of one storage that expressions refer to. A write visits only those near its region.
class value_index {
 public:
  void overwrite(const tensor& array);

 private:
  friend class array_value;

  void overwrite_between(const region& written, const array_value::key& first, std::int64_t end);

  std::mutex mutex_;
  boost::intrusive::multiset<array_value, boost::intrusive::key_of_value<array_value::get_key>> values_;
};

}  // namespace quartet::detail

#pragma once

#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index/sequenced_index.hpp>
#include <boost/multi_index_container.hpp>
#include <memory>
#include <mutex>
#include <vector>

namespace quartet::detail {

/// A thread-safe map that evicts the least recently used entries beyond a total weight. Values are destroyed outside
/// its lock, since a driver may release a program only once another thread's compilation has ended.
template <class Key, class Value>
class lru_cache {
 public:
  explicit lru_cache(std::int64_t capacity) : capacity_(capacity) {}

  std::int64_t get_capacity() const { return capacity_; }

  std::shared_ptr<Value> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.template get<1>().find(key);
    if (found == entries_.template get<1>().end()) return nullptr;
    entries_.relocate(entries_.end(), entries_.template project<0>(found));
    return found->value;
  }

  /// The newest entry stays, whatever its weight.
  void insert(const Key& key, const std::shared_ptr<Value>& value, std::int64_t weight = 1) {
    std::vector<std::shared_ptr<Value>> evicted;
    const std::scoped_lock lock(mutex_);
    if (entries_.push_back({key, value, weight}).second) weight_ += weight;
    for (; weight_ > capacity_ && entries_.size() > 1; entries_.pop_front()) {
      weight_ -= entries_.front().weight;
      evicted.push_back(entries_.front().value);
    }
  }

  void clear() {
    entry_list evicted;
    const std::scoped_lock lock(mutex_);
    entries_.swap(evicted);
    weight_ = 0;
  }

 private:
  struct entry {
    Key key;
    std::shared_ptr<Value> value;
    std::int64_t weight;
  };
  using by_key = boost::multi_index::hashed_unique<boost::multi_index::member<entry, Key, &entry::key>>;
  using entry_list =
      boost::multi_index_container<entry, boost::multi_index::indexed_by<boost::multi_index::sequenced<>, by_key>>;

  std::mutex mutex_;
  entry_list entries_;
  std::int64_t capacity_;
  std::int64_t weight_ = 0;
};

}  // namespace quartet::detail

#pragma once

#include <quartet/detail/config.hpp>

#include <boost/compute/event.hpp>
#include <quartet/detail/copy.hpp>

namespace quartet {

/// A copy in flight, which borrows the host's memory until it is ready. Destroying it, or assigning another to it,
/// waits.
class [[nodiscard]] transfer {
 public:
  /// A placeholder, which is ready.
  transfer() = default;
  explicit transfer(detail::transfer_ptr state) : state_(std::move(state)) {}
  transfer(transfer&&) = default;
  transfer& operator=(transfer&&) = default;

  /// Waits, and throws what reading the array would have thrown when the copy was started.
  void wait() const {
    if (state_) detail::wait_for_transfer(*state_);
  }

  bool is_ready() const { return !state_ || detail::is_transfer_ready(*state_); }

  /// Completes when the copy has. That of a placeholder is null.
  boost::compute::event event() const { return state_ ? detail::get_transfer_event(*state_) : boost::compute::event(); }

 private:
  detail::transfer_ptr state_;
};

}  // namespace quartet

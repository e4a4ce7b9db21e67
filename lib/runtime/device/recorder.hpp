// Collects what one thread does on one context, for `context::profile`.
#pragma once

#include <boost/compute/event.hpp>
#include <quartet/profile.hpp>
#include <string>
#include <utility>
#include <vector>

#include "runtime/errors.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

class recorder {
 public:
  /// `first` is set for a library's work that has no event of its own: then both are markers around it.
  struct pending {
    std::string name;
    int queue;
    boost::compute::event first;
    boost::compute::event last;
  };

  explicit recorder(const runtime& owner) : owner_(&owner), outer_(get_innermost()) { get_innermost() = this; }
  ~recorder() { get_innermost() = outer_; }
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;

  /// Calls `visit` for each of this thread's recorders on `owner`; profiles may nest.
  template <class Visit>
  static void for_each(const runtime& owner, const Visit& visit) {
    for (recorder* active = get_innermost(); active != nullptr; active = active->outer_)
      if (active->owner_ == &owner) visit(*active);
  }

  static bool is_active(const runtime& owner) {
    bool found = false;
    for_each(owner, [&](const recorder&) { found = true; });
    return found;
  }

  static void record_compilation(const runtime& owner, const char* step, std::chrono::steady_clock::time_point start,
                                 bool from_cache) {
    const auto duration = std::chrono::steady_clock::now() - start;
    for_each(owner, [&](recorder& active) {
      active.report.compilations.push_back({make_label(step), duration, from_cache});
    });
  }

  /// Hides what this thread does until the end of the scope.
  class pause {
   public:
    pause() : hidden_(std::exchange(get_innermost(), nullptr)) {}
    ~pause() { get_innermost() = hidden_; }
    pause(const pause&) = delete;
    pause& operator=(const pause&) = delete;

   private:
    recorder* hidden_;
  };

  static std::string make_label(const char* step) { return fmt::format("{}: {}", operation::get_current(), step); }

  profile_report report;
  std::vector<pending> commands;

 private:
  static recorder*& get_innermost() {
    thread_local recorder* active = nullptr;
    return active;
  }

  const runtime* owner_;
  recorder* outer_;
};

}  // namespace quartet::detail

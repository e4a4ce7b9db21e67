#include "runtime/errors.hpp"

#include "runtime/device/process.hpp"

namespace quartet::detail {

namespace {
thread_local const char* running = nullptr;
}  // namespace

operation::operation(const char* name) : outer_name_(running) {
  if (is_forked_child())
    throw device_error(
        fmt::format("{}: this process was forked after its parent used OpenCL, whose drivers don't survive a fork; "
                    "fork before the first context, or call exec",
                    name));
  if (running == nullptr) running = name;
}

operation::operation(const char* name, deferred) : operation(name) { running = name; }

operation::~operation() { running = outer_name_; }

const char* operation::get_current() { return running != nullptr ? running : "quartet"; }

}  // namespace quartet::detail

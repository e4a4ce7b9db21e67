#include "runtime/device/process.hpp"

#include <boost/compute/platform.hpp>

#include "runtime/runtime.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif
#ifdef __GLIBC__
#include <dlfcn.h>
#include <link.h>
#endif

extern "C" QUARTET_API const char quartet_module = 0;

namespace quartet::detail {

namespace {

std::atomic<bool> has_forked = false;

struct runtime_registry {
  std::mutex mutex;
  std::vector<std::weak_ptr<runtime>> runtimes;
};

// Never destroyed, since a static destructor may still create a context.
runtime_registry& get_registry() {
  static auto* const registry = new runtime_registry;
  return *registry;
}

// PoCL compiles on its own threads, with static objects that `exit` destroys before any that is older, such as a static
// context. Only the exiting thread's thread-local objects are destroyed sooner.
struct exit_guard {
  ~exit_guard() {
    if (is_forked_child()) return;
    std::unique_lock lock(get_registry().mutex);
    const auto runtimes = get_registry().runtimes;
    lock.unlock();
    for (const auto& entry : runtimes)
      if (const runtime_ptr owner = entry.lock()) owner->queue.drain();
  }
};

// Whether `dlopen` is loading this copy of quartet, whose symbols are then not in the program's scope.
bool is_in_plugin() {
#ifdef __GLIBC__
  Dl_info symbol{};
  link_map* module = nullptr;
  if (dladdr1(&has_forked, &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) return false;
  return module->l_prev != nullptr && dlsym(dlopen(nullptr, RTLD_LAZY), "quartet_module") == nullptr;
#else
  return false;
#endif
}

// Static initialisation runs on the main thread. A thread-local guard would keep a plugin from being unloaded.
[[maybe_unused]] const bool is_guard_installed = [] {
  if (is_in_plugin()) {
    static const exit_guard guard;
  } else {
    thread_local const exit_guard guard;
  }
  return true;
}();

}  // namespace

void watch_for_fork() {
#ifndef _WIN32
  [[maybe_unused]] static const int status = pthread_atfork(nullptr, nullptr, [] { has_forked = true; });
#endif
}

bool is_forked_child() { return has_forked.load(std::memory_order_relaxed); }

void drain_at_exit(const runtime_ptr& owner) {
  // It has no threads of its own to wait for, and its calls use thread-local objects that are gone by then.
  if (owner->device.platform().name() == "Oclgrind") return;
  runtime_registry& registry = get_registry();
  const std::scoped_lock lock(registry.mutex);
  std::erase_if(registry.runtimes, [](const auto& entry) { return entry.expired(); });
  registry.runtimes.push_back(owner);
}

}  // namespace quartet::detail

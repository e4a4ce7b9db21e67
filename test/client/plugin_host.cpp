// Loads, runs and unloads the plugin that the argument names, twice.
#include <dlfcn.h>

#include <iostream>

namespace {

int report_failure(const char* message) {
  std::cerr << message << '\n';
  return 1;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  for (int round = 0; round < 2; ++round) {
    void* plugin = dlopen(argv[1], RTLD_NOW);
    if (plugin == nullptr) return report_failure(dlerror());
    if (reinterpret_cast<float (*)()>(dlsym(plugin, "run_plugin"))() != 5) return report_failure("wrong result");
    dlclose(plugin);
    if (dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != nullptr) return report_failure("the plugin is still loaded");
  }
  return 0;
}

// A plugin that links quartet, for plugin_host.cpp.
#include <boost/compute/functional/math.hpp>
#include <quartet/quartet.hpp>

namespace q = quartet;

extern "C" __attribute__((visibility("default"))) float run_plugin() {
  const q::context ctx;
  const auto x = q::upload(ctx, std::vector<float>{4, 9});
  const auto roots = q::map(boost::compute::sqrt<float>(), q::pad(x, 1, 1));
  return ctx.fuse([&] { return q::sum(roots); }).item();
}

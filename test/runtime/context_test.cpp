#include <boost/compute/container/vector.hpp>
#include <fstream>
#include <thread>

#include "support.hpp"

#include "runtime/device/devices.hpp"

namespace compute = boost::compute;

TEST_CASE("a device is chosen by part of its platform's name, in any case") {
  const compute::device device = test::context().device();
  std::string chunk = device.platform().name().substr(1, 6);
  std::ranges::transform(chunk, chunk.begin(), [](unsigned char c) { return std::toupper(c); });
  CHECK(q::context{chunk}.device().platform().name() == device.platform().name());
  CHECK(q::context{chunk, 0}.device() == device.platform().devices().front());
  CHECK(q::context{device}.device() == device);

  const test::scoped_variable choice("QUARTET_DEVICE", (chunk + ":0").c_str());
  CHECK(q::context{}.device() == device.platform().devices().front());
}

TEST_CASE("a name or index that matches nothing lists what exists") {
  const compute::device device = test::context().device();
  CHECK_THROWS_MATCHES(q::context{"abacus"}, q::argument_error,
                       test::has_message({"abacus", device.platform().name(), device.name()}));
  CHECK_THROWS_MATCHES(q::context(device.platform().name(), 99), q::argument_error,
                       test::has_message({"no device 99", device.name()}));
  const test::scoped_variable choice("QUARTET_DEVICE", "abacus:0");
  CHECK_THROWS_MATCHES(q::context{}, q::argument_error, test::has_message({"abacus"}));
}

// CTest runs this with no driver in sight.
TEST_CASE("no platform at all is an error that says what to install", "[.no_platform]") {
  CHECK(q::devices().empty());
  CHECK_THROWS_MATCHES(q::context{}, q::device_error, test::has_message({"pocl-opencl-icd"}));
}

TEST_CASE("an adopted queue runs the client's commands and quartet's in order", "[quick]") {
  const compute::device device = test::context().device();
  const compute::context shared(device);
  compute::command_queue queue(shared, device);
  const q::context ctx{queue};
  compute::vector<int> vector(6, shared);
  const auto x = q::view(ctx, vector, {2, 3});
  CHECK(x.buffer() == vector.get_buffer());

  const auto fill_and_double = [&](int value) {
    queue.enqueue_fill_buffer(vector.get_buffer(), &value, sizeof value, 0, 6 * sizeof value);
    x.assign(x * 2);
    int last = 0;
    queue.enqueue_read_buffer(vector.get_buffer(), 5 * sizeof last, sizeof last, &last);
    return last;
  };
  CHECK(fill_and_double(4) == 8);
  CHECK(ctx.profile([&] { CHECK(fill_and_double(5) == 10); }).commands.size() == 1);
}

TEST_CASE("an out-of-order queue is refused") {
  const compute::device device = test::context().device();
  if ((device.get_info<cl_bitfield>(CL_DEVICE_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0) return;
  const compute::command_queue queue(compute::context(device), device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  CHECK_THROWS_MATCHES(q::context{queue}, q::argument_error, test::has_message({"out-of-order"}));
}

TEST_CASE("another queue can wait for an array's event") {
  const auto& ctx = test::context();
  compute::command_queue other(ctx.queue().get_context(), ctx.device());
  const auto x = q::evaluate(q::iota<int>(ctx, 1 << 20) * 2);
  int last = 0;
  other.enqueue_read_buffer(x.buffer(), (x.size() - 1) * sizeof last, sizeof last, &last, x.event());
  CHECK(last == (1 << 21) - 2);
}

TEST_CASE("arrays keep their context alive, and contexts don't mix") {
  const auto x = q::upload(q::context{}, std::vector{1, 2, 3});
  CHECK_THAT(x.slice(0, 1, {}), test::has_values(std::vector{2, 3}));
  CHECK_THROWS_MATCHES(x + q::upload(test::context(), std::vector{1}), q::argument_error,
                       test::has_message({"add", "different contexts"}));
}

TEST_CASE("a profile has each command's four timestamps, and compile time apart") {
  const q::context ctx;
  const auto job = [&] { CHECK(q::sum(q::upload(ctx, std::vector{1, 2, 3})).item() == 6); };
  const auto cold = ctx.profile(job);
  REQUIRE(cold.commands.size() == 3);
  CHECK(cold.commands[1].name == "sum: reduce_rows");
  for (const auto& c : cold.commands)
    CHECK((c.queued > 0 && c.queued <= c.submitted && c.submitted <= c.started && c.started <= c.ended));
  REQUIRE(cold.compilations.size() == 1);
  CHECK(cold.compilations[0].duration.count() > 0);
  CHECK(ctx.profile(job).compilations.empty());

  const test::comma_locale german;
  const test::temporary_directory directory;
  cold.write_trace(directory.path / "trace.json");
  std::ostringstream text;
  text << cold << std::ifstream(directory.path / "trace.json").rdbuf();
  CHECK_THAT(text.str(),
             test::has_message({"upload: write", "traceEvents", R"("name":"item: read")", R"("queued":0.0,)"}));
  CHECK_THROWS_MATCHES(cold.write_trace(directory.path / "missing" / "trace.json"), q::error,
                       test::has_message({"write_trace", "missing"}));
}

TEST_CASE("a new size or constant compiles nothing") {
  const auto& ctx = test::context();
  const auto job = [&](int count, float factor) {
    return q::evaluate(q::iota<float>(ctx, count) * factor).to_vector().back();
  };
  job(4096, 2);
  CHECK(ctx.profile([&] { CHECK(job(9001, 3) == 27000); }).compilations.empty());
}

TEST_CASE("many threads share a context, and a profile records only its own") {
  const auto& ctx = test::context();
  const auto job = [&](int n) { return q::sum(q::upload(ctx, std::vector(1000, n)) * n).item() == 1000L * n * n; };
  job(1);
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    for (int t = 0; t < 6; ++t) {
      threads.emplace_back([&, t] {
        for (int i = 0; i < 40; ++i)
          if (ctx.profile([&] { wrong += job(100 * t + i) ? 0 : 1; }).commands.size() != 3 || !job(i)) ++wrong;
      });
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("tuning values are overridden by name") {
  const test::scoped_variable settings("QUARTET_TUNING", "gpu,rows.depth=2");
  const q::context ctx;
  CHECK(ctx.tuning().at("load.vectors") == 1);
  CHECK(ctx.tuning().at("rows.depth") == 2);
  ctx.tune("rows.depth", 3);
  CHECK(ctx.tuning().at("rows.depth") == 3);
  CHECK_THROWS_MATCHES(ctx.tune("rows.depth", 0), q::argument_error, test::has_message({"rows.depth", "not 0"}));
  CHECK_THROWS_MATCHES(ctx.tune("warp", 32), q::argument_error, test::has_message({"warp", "rows.depth"}));
  const test::scoped_variable bad("QUARTET_TUNING", "rows.depth=deep");
  CHECK_THROWS_MATCHES(q::context{}, q::argument_error, test::has_message({"tuning", "rows.depth=deep"}));
}

TEST_CASE("finish waits for the launches, on the context and on its queue", "[quick]") {
  const auto& ctx = test::context();
  for (const bool uses_queue : {false, true}) {
    const compute::event done = q::sum(q::iota<int>(ctx, 50'000)).event();
    uses_queue ? ctx.queue().finish() : ctx.finish();
    CHECK(done.status() == CL_COMPLETE);
  }
}

TEST_CASE("the best device can build kernels, is discrete, and has its vendor's driver") {
  const std::vector<q::detail::device_traits> ascending{
      {"OpenCL 1.1 Mesa", "Clover", CL_DEVICE_TYPE_GPU, true, false, 900},
      {"OpenCL 3.0 PoCL", "Portable Computing Language", CL_DEVICE_TYPE_CPU, true, true, 800},
      {"OpenCL 3.0 NEO", "Intel(R) OpenCL Graphics", CL_DEVICE_TYPE_GPU, true, true, 700},
      {"OpenCL 3.0", "rusticl", CL_DEVICE_TYPE_GPU, true, false, 600},
      {"OpenCL 2.0", "AMD Accelerated Parallel Processing", CL_DEVICE_TYPE_GPU, true, false, 300},
      {"OpenCL 2.0", "AMD Accelerated Parallel Processing", CL_DEVICE_TYPE_GPU, true, false, 400}};
  for (std::size_t i = 1; i < ascending.size(); ++i) CHECK(rank_device(ascending[i - 1]) < rank_device(ascending[i]));
}

// Makes OpenCL's calls fail in turn. The program's own definitions of them hide the loader's.
#include <dlfcn.h>

#include <atomic>
#include <future>
#include <thread>

#include "support.hpp"

namespace {

// Calls to let through before the failures, how many then fail, and with what.
std::atomic<int> calls_left = -1;
std::atomic<int> failures_left = 0;
cl_int failure_code = CL_SUCCESS;
std::atomic<int> live_buffers = 0;
std::atomic<int> flush_count = 0;

// clFFT overlooks a failed write of its own constants, and its kernel then runs out of bounds.
bool exempts_writes = false;

// Runs once, inside the next build on this thread.
thread_local std::function<void()> on_build;

bool should_fail() { return failures_left > 0 && calls_left-- <= 0 && failures_left-- > 0; }

void enable_failure_injection(int calls, int failures, cl_int code) {
  failure_code = code;
  calls_left = calls;
  failures_left = failures;
}

template <class Result, class... Parameters>
Result forward_call(Result (*)(Parameters...), const char* name, std::type_identity_t<Parameters>... arguments) {
  if (!should_fail()) return reinterpret_cast<Result (*)(Parameters...)>(dlsym(RTLD_NEXT, name))(arguments...);
  if constexpr (std::is_pointer_v<Result>) {
    if (cl_int* status = std::get<sizeof...(Parameters) - 1>(std::tuple(arguments...))) *status = failure_code;
    return nullptr;
  } else {
    return failure_code;
  }
}

#define FORWARD_CALL(name, ...) forward_call(name, #name, __VA_ARGS__)

}  // namespace

extern "C" {

cl_mem clCreateBuffer(cl_context a, cl_mem_flags b, size_t c, void* d, cl_int* e) {
  cl_mem buffer = FORWARD_CALL(clCreateBuffer, a, b, c, d, e);
  if (buffer == nullptr) return nullptr;
  ++live_buffers;
  clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void*) { --live_buffers; }, nullptr);
  return buffer;
}
cl_command_queue clCreateCommandQueue(cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int* d) {
  return FORWARD_CALL(clCreateCommandQueue, a, b, c, d);
}
cl_program clCreateProgramWithSource(cl_context a, cl_uint b, const char** c, const size_t* d, cl_int* e) {
  return FORWARD_CALL(clCreateProgramWithSource, a, b, c, d, e);
}
cl_int clBuildProgram(cl_program a, cl_uint b, const cl_device_id* c, const char* d, void (*e)(cl_program, void*),
                      void* f) {
  if (on_build) std::exchange(on_build, nullptr)();
  return FORWARD_CALL(clBuildProgram, a, b, c, d, e, f);
}
cl_kernel clCreateKernel(cl_program a, const char* b, cl_int* c) { return FORWARD_CALL(clCreateKernel, a, b, c); }
cl_int clEnqueueNDRangeKernel(cl_command_queue a, cl_kernel b, cl_uint c, const size_t* d, const size_t* e,
                              const size_t* f, cl_uint g, const cl_event* h, cl_event* i) {
  return FORWARD_CALL(clEnqueueNDRangeKernel, a, b, c, d, e, f, g, h, i);
}
cl_int clEnqueueReadBuffer(cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void* f, cl_uint g,
                           const cl_event* h, cl_event* i) {
  return FORWARD_CALL(clEnqueueReadBuffer, a, b, c, d, e, f, g, h, i);
}
cl_int clEnqueueWriteBuffer(cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void* f, cl_uint g,
                            const cl_event* h, cl_event* i) {
  const int held = exempts_writes ? failures_left.exchange(0) : 0;
  const cl_int status = FORWARD_CALL(clEnqueueWriteBuffer, a, b, c, d, e, f, g, h, i);
  failures_left += held;
  return status;
}
cl_int clEnqueueFillBuffer(cl_command_queue a, cl_mem b, const void* c, size_t d, size_t e, size_t f, cl_uint g,
                           const cl_event* h, cl_event* i) {
  return FORWARD_CALL(clEnqueueFillBuffer, a, b, c, d, e, f, g, h, i);
}
void* clEnqueueMapBuffer(cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d, size_t e, size_t f, cl_uint g,
                         const cl_event* h, cl_event* i, cl_int* j) {
  return FORWARD_CALL(clEnqueueMapBuffer, a, b, c, d, e, f, g, h, i, j);
}
cl_int clFlush(cl_command_queue a) {
  ++flush_count;
  return reinterpret_cast<decltype(&clFlush)>(dlsym(RTLD_NEXT, "clFlush"))(a);
}
cl_int clEnqueueMarkerWithWaitList(cl_command_queue a, cl_uint b, const cl_event* c, cl_event* d) {
  return FORWARD_CALL(clEnqueueMarkerWithWaitList, a, b, c, d);
}
cl_int clEnqueueBarrierWithWaitList(cl_command_queue a, cl_uint b, const cl_event* c, cl_event* d) {
  return FORWARD_CALL(clEnqueueBarrierWithWaitList, a, b, c, d);
}
}

namespace {

// A driver may free things on a thread of its own.
bool wait_until(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 2000 && !condition(); ++tries) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

using scenario = std::function<float(const q::context&, const q::array<float>&)>;

// The scenario gets (1, 2, 3, 4). It may work round a failure, but then its result must be right.
void fail_each_call(const scenario& run, float expected, bool counts_references = true) {
  const auto attempt = [&](const q::context& ctx) { return run(ctx, q::upload(ctx, std::vector{1.F, 2.F, 3.F, 4.F})); };
  int thrown = 0;
  for (int call = 0, untouched = 0; untouched == 0; ++call) {
    CAPTURE(call);
    const int buffers = live_buffers;
    const boost::compute::context shared(test::context().device());
    {
      const q::context ctx(boost::compute::command_queue(shared, shared.get_device()));
      ctx.tune("stream.threads", 2);
      enable_failure_injection(call, 1, CL_INVALID_OPERATION);
      try {
        const float actual = attempt(ctx);
        CHECK(actual == expected);
      } catch (const q::device_error&) {
        ++thrown;
      }
      untouched = failures_left.exchange(0);
      CHECK(attempt(ctx) == expected);
    }
    CHECK(wait_until([&] { return live_buffers <= buffers; }));
    // In most drivers each queue, program and event holds one.
    if (counts_references) CHECK(wait_until([&] { return shared.get_info<cl_uint>(CL_CONTEXT_REFERENCE_COUNT) == 1; }));
  }
  CHECK(thrown > 3);
}

}  // namespace

TEST_CASE("a failed call in a reduction is an error, leaks nothing, and the next call is right") {
  fail_each_call(
      [](const auto& ctx, const auto& x) {
        return q::segmented_sum(x, q::upload(ctx, std::vector{1, 4})).item();
      },
      9);
}

TEST_CASE("a failed call in a stream of filters is an error, leaks nothing, and the next call is right") {
  fail_each_call(
      [](const auto& ctx, const auto& x) {
        std::vector<float> out(4);
        q::stream(ctx, x.to_vector(), {2, 2}, out,
                  [](const auto& chunk) {
                    return q::maximum_filter(chunk, {1, 3});
                  },
                  {.memory = 130});
        return out[0] + out[2];
      },
      6);
}

TEST_CASE("a failed call in a transform is an error, leaks nothing, and the next call is right") {
  const auto engine = GENERATE(q::fft_engine::on_chip, q::fft_engine::vkfft, q::fft_engine::clfft);
  CAPTURE(engine);
  if (!q::has_engine(engine)) return;
  exempts_writes = engine == q::fft_engine::clfft;
  // The libraries keep programs of their own.
  const auto get_error = [=](const auto&, const auto& x) {
    const std::vector<std::complex<float>> expected{{10, 0}, {-2, 2}, {-2, 0}, {-2, -2}};
    return test::has_values(expected, 1e-6).match(q::fft(x, {.engine = engine})) ? 0.F : 1.F;
  };
  fail_each_call(get_error, 0, engine == q::fft_engine::on_chip);
  exempts_writes = false;
}

TEST_CASE("when memory is short the pool frees what it holds, and tries once more") {
  const q::context ctx;
  for (const int size : {1000, 2000, 3000}) q::empty<int>(ctx, {size});
  const int with_idle = live_buffers;
  enable_failure_injection(0, 1, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  const auto x = q::empty<int>(ctx, {4000});
  CHECK(wait_until([&] { return live_buffers == with_idle - 2; }));
  enable_failure_injection(0, 2, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  CHECK_THROWS_MATCHES(q::empty<int>(ctx, {5000}), q::out_of_memory, test::has_message({"empty", "no memory left"}));
  // Some drivers allocate at first use.
  CHECK(q::sum(q::full(ctx, {10}, 2)).item() == 20);
  const auto ones = q::full(ctx, {10}, 1);
  enable_failure_injection(0, 1, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  CHECK(q::sum(ones).item() == 10);
}

TEST_CASE("release_idle_memory frees what the pool holds") {
  const q::context ctx;
  for (const int size : {1000, 2000, 3000}) q::full(ctx, {size}, 1);
  const int with_idle = live_buffers;
  ctx.release_idle_memory();
  CHECK(wait_until([&] { return live_buffers <= with_idle - 3; }));
}

TEST_CASE("a launch reaches the device without a wait") {
  const auto& ctx = test::context();
  const int before = flush_count;
  q::full(ctx, {10}, 1);
  CHECK(flush_count > before);
}

TEST_CASE("a warm call finishes while another thread compiles", "[threads]") {
  const test::scoped_variable no_cache("QUARTET_CACHE_DIR", "");
  const q::context ctx;
  const auto x = q::full(ctx, {16}, 1.F);
  const q::fft_options options{.engine = q::fft_engine::clfft};
  const auto run_warm = [&] { return q::sum(q::real(q::fft(x, options))).item(); };
  REQUIRE(run_warm() == 16);

  const auto check_during = [&](const std::function<void()>& compile) {
    std::future<float> result;
    std::future_status status = std::future_status::deferred;
    on_build = [&] {
      result = std::async(std::launch::async, run_warm);
      status = result.wait_for(std::chrono::seconds(60));
    };
    compile();
    REQUIRE(status == std::future_status::ready);
    CHECK(result.get() == 16);
  };
  check_during([&] { q::evaluate(q::exp(x)); });
  if (ctx.profile(run_warm).commands[1].name == "fft: clFFT")
    check_during([&] { q::plan_fft<float>(ctx, {3 * 13}, options); });
}

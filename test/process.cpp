// Cases that need a process of their own: exit, fork, and the peak of memory. The argument names one.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <quartet/quartet.hpp>
#include <span>

namespace q = quartet;

namespace {

std::int64_t get_peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

// `run` is told whether to do the large job. The small one compiles the kernels first.
bool grows_by_less_than(std::int64_t mebibytes, const std::function<void(bool)>& run) {
  run(false);
  const std::int64_t before = get_peak_mebibytes();
  run(true);
  std::cout << "the peak grew by " << get_peak_mebibytes() - before << " MiB\n";
  return get_peak_mebibytes() - before < mebibytes;
}

bool exit_while_compiling() {
  static const q::context ctx;
  return q::sum(q::sqrt(q::iota<float>(ctx, 1000))).shape().empty();
}

bool use_after_fork() {
  const q::context ctx;
  const auto x = q::full(ctx, {10}, 1);
  const auto host = q::pinned<int>(ctx, 1);
  if (q::sum(x).item() != 10) return false;
  if (const pid_t child = fork(); child != 0) {
    int status = 1;
    return waitpid(child, &status, 0) == child && status == 0 && q::sum(x).item() == 10;
  }
  alarm(20);
  int error_count = 0;
  for (const auto& call : std::vector<std::function<void()>>{[&] { q::sum(x); }, [&] { x.to_vector(); },
                                                             [&] { ctx.finish(); }, [] { q::context(); }}) {
    try {
      call();
    } catch (const q::device_error&) {
      ++error_count;
    }
  }
  return error_count == 4;
}

bool allocate_growing_arrays() {
  const q::context ctx;
  return grows_by_less_than(4 * 100, [&](bool is_large) {
    for (std::int64_t bytes = 1 << 20; bytes < (is_large ? 100 : 2) << 20; bytes += bytes / 7)
      q::full<char>(ctx, {bytes}, 1);
    ctx.finish();
  });
}

bool queue_faster_than_the_device() {
  const q::context ctx;
  const auto x = q::full(ctx, {200'000}, 1);
  return grows_by_less_than(40, [&](bool is_large) {
    for (int i = 0; i < (is_large ? 100'000 : 1); ++i) x.assign(x + 1);
    ctx.finish();
  });
}

bool fuse_a_million_calls() {
  const q::context ctx;
  auto x = q::full(ctx, {16}, 0);
  const bool is_flat = grows_by_less_than(40, [&](bool is_large) {
    ctx.fuse([&] {
      for (int i = 0; i < (is_large ? 1'000'000 : 128); ++i) x = q::evaluate(x + 1);
    });
  });
  return is_flat && q::max(x).item() == 1'000'128;
}

bool stream_in_place() {
  const q::context ctx;
  std::vector<float> values(64 << 20, 1);
  return grows_by_less_than(100, [&](bool is_large) {
    const std::span used(values.data(), is_large ? values.size() : 4 << 20);
    q::stream(ctx, used, {used.size() / 1024, 1024}, used, [](auto chunk) { return q::minimum_filter(chunk, 3); },
              {.halo = 1, .memory = 32 << 20});
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, bool (*)()> cases{
      {"exit", exit_while_compiling},          {"fork", use_after_fork},
      {"fuse", fuse_a_million_calls},          {"pool", allocate_growing_arrays},
      {"queue", queue_faster_than_the_device}, {"stream", stream_in_place}};
  return argc == 2 && cases.at(argv[1])() ? 0 : 1;
}

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/compute/lambda.hpp>
#include <csignal>
#include <fstream>

#include "runtime/directories.hpp"
#include "runtime/launch/disk_cache.hpp"
#include "support.hpp"

namespace fs = std::filesystem;
using q::detail::disk_cache;

namespace {

std::vector<fs::path> list_files(const fs::path& directory) {
  return {fs::directory_iterator(directory / "kernels"), fs::directory_iterator()};
}

// Starts a process that runs `work` and exits with whether it returned true.
pid_t run_in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work() ? 0 : 1);
  return child;
}

int get_status(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

// A new context has nothing in memory, like a new process.
bool loads_from_disk() {
  const q::context ctx;
  const auto report = ctx.profile([&] { CHECK(q::sum(q::iota<int>(ctx, 5)).item() == 10); });
  REQUIRE(report.compilations.size() == 1);
  return report.compilations[0].from_cache;
}

}  // namespace

TEST_CASE("a second context compiles nothing, unless the file is damaged") {
  const test::temporary_directory directory;
  const test::scoped_variable cache("QUARTET_CACHE_DIR", directory.path.c_str());
  CHECK_FALSE(loads_from_disk());
  CHECK(loads_from_disk());
  const fs::path file = list_files(directory.path).at(0);
  fs::resize_file(file, fs::file_size(file) / 2);
  CHECK_FALSE(loads_from_disk());
  CHECK(loads_from_disk());
}

TEST_CASE("the cache returns only what was stored under that identity") {
  const test::temporary_directory directory;
  const disk_cache cache(directory.path.string());
  cache.store("driver 1", "binary");
  CHECK(cache.load("driver 1") == "binary");
  CHECK_FALSE(cache.load("driver 2"));

  const fs::path file = list_files(directory.path).at(0);
  SECTION("a changed byte") { std::fstream(file).seekp(-1, std::ios::end) << 'Y'; }
  SECTION("an empty file") { fs::resize_file(file, 0); }
  SECTION("a file that others can write") { fs::permissions(file, fs::perms::others_write, fs::perm_options::add); }
  SECTION("a directory that others can write") { fs::permissions(file.parent_path(), fs::perms::all); }
  CHECK_FALSE(cache.load("driver 1"));
}

TEST_CASE("the cache is private and bounded") {
  const test::temporary_directory directory;
  const disk_cache cache(directory.path.string(), 5000);
  for (int i = 0; i < 20; ++i) cache.store(std::to_string(i), std::string(1000, 'x'));
  CHECK(list_files(directory.path).size() == 4);
  CHECK(fs::status(directory.path / "kernels").permissions() == fs::perms::owner_all);
}

TEST_CASE("a cache that cannot be written is a miss") {
  const test::temporary_directory directory;
  std::ofstream(directory.path / "file") << "not a directory";
  const disk_cache cache((directory.path / "file").string());
  cache.store("source", "binary");
  CHECK_FALSE(cache.load("source"));
}

TEST_CASE("a full disk or a killed writer leaves the last whole file") {
  const test::temporary_directory directory;
  const disk_cache cache(directory.path.string());
  cache.store("source", "old");
  const bool killed = GENERATE(false, true);
  const int status = get_status(run_in_child([&] {
    std::signal(SIGXFSZ, killed ? +[](int) { raise(SIGKILL); } : SIG_IGN);
    const rlimit capacity{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &capacity);
    cache.store("source", std::string(100'000, 'x'));
    return true;
  }));
  CHECK((status != 0) == killed);
  CHECK(list_files(directory.path).size() == (killed ? 2 : 1));
  CHECK(cache.load("source") == "old");
}

TEST_CASE("many cold processes share the cache") {
  const test::temporary_directory directory;
  const disk_cache cache((directory.path / "new").string());
  const std::string binary(200'000, 'x');
  const auto store_and_load = [&] {
    bool whole = true;
    for (int round = 0; round < 20; ++round) {
      cache.store("source", binary);
      whole = whole && cache.load("source").value_or(binary) == binary;
    }
    return whole;
  };
  std::vector<pid_t> children(8);
  std::ranges::generate(children, [&] { return run_in_child(store_and_load); });
  for (const pid_t child : children) CHECK(get_status(child) == 0);
  CHECK(cache.load("source") == binary);
  CHECK(list_files(directory.path / "new").size() == 1);
}

TEST_CASE("the cache is in the platform's directory, or off without one") {
  const test::scoped_variable own("QUARTET_CACHE_DIR", nullptr);
  const test::scoped_variable xdg("XDG_CACHE_HOME", nullptr);
  {
    const test::scoped_variable home("HOME", "/home/someone");
    CHECK(q::detail::get_cache_directory().starts_with("/home/someone/"));
  }
  const test::scoped_variable home("HOME", nullptr);
  CHECK(q::detail::get_cache_directory().empty());
}

TEST_CASE("a warm call finds a kernel with the source that it would write", "[quick]") {
  const test::scoped_variable verify("QUARTET_VERIFY_KERNEL_KEYS", "1");
  const q::context ctx;
  // The constants differ, and the functions' digests don't.
  for (const int limit : {2, 3, 2}) {
    const auto x = q::full(ctx, {limit, 5}, 1);
    using boost::compute::lambda::_1, boost::compute::lambda::_2;
    CHECK(q::reduce(x, q::reducer(min(_1 + _2, limit), 0)).item() == limit);
    CHECK(q::sum(q::stencil(x, 3, q::formula<int>("u", "u(0, 1) + u(-1, 0)"))).item() == 10 * limit);
  }
}

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cstdlib>

#include "support.hpp"

// With QUARTET_TEST_FUSED, every test runs inside `fuse`. Those fail that assert when an error is thrown, or which
// kernels run.
int main(int argc, char** argv) {
  std::function<int()> run = [&] { return Catch::Session().run(argc, argv); };
  if (std::getenv("QUARTET_TEST_FUSED") != nullptr)
    for (const q::context& ctx : {test::context(), test::context(test::path::cpu), test::context(test::path::gpu),
                                  test::context(test::path::small)})
      run = [=] { return ctx.fuse(run); };
  return run();
}

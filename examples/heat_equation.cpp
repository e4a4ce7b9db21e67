// Steps the heat equation inside a client's own queue and buffers.
#include <boost/compute/command_queue.hpp>
#include <boost/compute/container/vector.hpp>
#include <cmath>
#include <iostream>
#include <quartet/quartet.hpp>

namespace compute = boost::compute;
namespace q = quartet;

int main() {
  constexpr int n = 32;
  const compute::device device = q::context().device();
  const compute::context shared(device);
  compute::command_queue queue(shared, device);
  std::vector<float> start(n * n * n);
  start[(n / 2 * n + n / 2) * n + n / 2] = 1;
  const compute::vector<float> front(start.begin(), start.end(), queue);

  const q::context ctx(queue);
  const auto u = q::view(ctx, front, {n, n, n});
  const q::formula<float> heat("u, rate", R"(
    const float around = u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1);
    return u(0, 0, 0) + rate * (around - 6 * u(0, 0, 0));)");
  q::stencil(std::tuple{u, 0.1}, {3, 3, 3}, heat, {.out = u, .steps = 100});

  // The default boundary reflects, so no heat is lost.
  const float total = q::sum(u).item();
  std::cout << "heat " << total << ", peak " << q::max(u).item() << '\n';
  return std::abs(total - 1) < 1e-4 ? 0 : 1;
}

// Filters a volume that is split among MPI ranks, and finds its least value. Start it with mpirun.
#include <iostream>
#include <quartet/mpi.hpp>
#include <quartet/quartet.hpp>

namespace q = quartet;

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const q::mpi::world ranks;
  const auto [first, count] = ranks.share(100);
  const auto position = q::iota<float>(ranks.context(), count * 64 * 64) + first * 64 * 64;
  const auto slab = q::evaluate(q::abs(position - 300'000)).reshape({count, 64, 64});

  const auto dilated = q::mpi::filter(ranks, slab, 2, [](const auto& chunk) { return q::maximum_filter(chunk, 5); });
  const auto index = q::mpi::argmin(ranks, dilated).indices.item();

  if (ranks.rank() == 0) std::cout << "least at " << index << '\n';
  MPI_Finalize();
  return index == 300'000 ? 0 : 1;
}

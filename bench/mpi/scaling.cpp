// Weak scaling: each rank holds 256^3 values of one volume, and all take its 5^3 minimum. Start it with mpirun.
#include <iostream>
#include <quartet/mpi.hpp>

#include "workloads/data.hpp"

int main(int argc, char** argv) {
  namespace q = quartet;
  constexpr bench::i64 side = 256;
  MPI_Init(&argc, &argv);
  const q::mpi::world ranks;
  const auto slab = bench::make_noise<float>(ranks.context(), {side, side, side}, ranks.rank());
  std::vector<double> times(21);
  for (double& time : times) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    q::mpi::filter(ranks, slab, 2, [](const auto& token) { return q::minimum_filter(token, 5); });
    ranks.context().finish();
    MPI_Barrier(MPI_COMM_WORLD);
    time = MPI_Wtime() - start;
  }
  std::ranges::sort(times);
  if (ranks.rank() == 0) std::cout << ranks.size() << " ranks: " << 1e3 * times[times.size() / 2] << " ms\n";
  MPI_Finalize();
}

add_library(quartet-mpi communicator.cpp reduce.cpp slabs.cpp world.cpp)
add_library(quartet::mpi ALIAS quartet-mpi)
quartet_library(quartet-mpi)
set_target_properties(quartet-mpi PROPERTIES EXPORT_NAME mpi)
# MPI's old C++ bindings warn, and quartet uses its C interface.
target_compile_definitions(quartet-mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(quartet-mpi PUBLIC quartet MPI::MPI_CXX)

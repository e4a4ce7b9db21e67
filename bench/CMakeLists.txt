find_package(CLI11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS main.cpp commands/*.cpp harness/*.cpp jobs/*.cpp workloads/*.cpp)
add_executable(quartet-bench ${sources})
quartet_set_compile_options(quartet-bench)
target_include_directories(quartet-bench PRIVATE .)
target_link_libraries(quartet-bench PRIVATE quartet::quartet CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(quartet-bench PRIVATE QUARTET_VERSION="${PROJECT_VERSION}"
                           QUARTET_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_precompile_headers(quartet-bench PRIVATE <quartet/quartet.hpp>)
# The plain loops that quartet is compared with are -O3 in every build.
target_compile_options(quartet-bench PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O3>)

if(TARGET quartet::mpi)
  add_executable(quartet-mpi-scaling mpi/scaling.cpp)
  quartet_set_compile_options(quartet-mpi-scaling)
  target_include_directories(quartet-mpi-scaling PRIVATE .)
  target_link_libraries(quartet-mpi-scaling PRIVATE quartet::mpi fmt::fmt)
endif()

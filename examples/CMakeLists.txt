# Builds by itself as any client does, against an installed quartet or the repository at -DQUARTET_GIT=<url>.
# Within quartet's own build, each example is a test.
cmake_minimum_required(VERSION 3.22)
project(quartet-examples CXX)

if(QUARTET_GIT)
  include(FetchContent)
  set(QUARTET_GIT_TAG main CACHE STRING "The branch or commit to fetch")
  FetchContent_Declare(quartet GIT_REPOSITORY ${QUARTET_GIT} GIT_TAG ${QUARTET_GIT_TAG})
  FetchContent_MakeAvailable(quartet)
elseif(PROJECT_IS_TOP_LEVEL)
  find_package(quartet REQUIRED OPTIONAL_COMPONENTS mpi)
endif()

function(add_example name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  if(NOT PROJECT_IS_TOP_LEVEL)
    quartet_set_compile_options(${name})
    add_test(NAME example_${name} COMMAND ${ARGN} $<TARGET_FILE:${name}>)
    set_tests_properties(example_${name} PROPERTIES ENVIRONMENT "QUARTET_CACHE_DIR=;${quartet_mpi_environment}")
  endif()
endfunction()

foreach(name cell_segmentation first_steps heat_equation pulse_compression reaction_diffusion tour)
  add_example(${name} ${name}.cpp quartet::quartet)
endforeach()
if(TARGET quartet::mpi)
  add_example(ranks ranks.cpp quartet::mpi ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2)
endif()

# Debian's package of OpenCV's core has no CMake files.
find_package(Eigen3 QUIET NO_MODULE)
find_path(OPENCV_CORE_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE_LIBRARY opencv_core)
if(Eigen3_FOUND AND OPENCV_CORE_INCLUDE_DIR AND OPENCV_CORE_LIBRARY)
  add_example(other_libraries other_libraries.cpp "quartet::quartet;Eigen3::Eigen;${OPENCV_CORE_LIBRARY}")
  target_include_directories(other_libraries SYSTEM PRIVATE ${OPENCV_CORE_INCLUDE_DIR})
endif()

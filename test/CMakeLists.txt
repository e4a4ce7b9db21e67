find_package(Catch2 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)

add_library(quartet-test-support OBJECT main.cpp matchers.cpp support.cpp)
quartet_set_compile_options(quartet-test-support)
target_include_directories(quartet-test-support PUBLIC . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(quartet-test-support PUBLIC quartet::quartet Catch2::Catch2 fmt::fmt)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The tests' time goes to the OpenCL compiler, so optimising their templates buys nothing.
target_compile_options(quartet-test-support PUBLIC $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
if(WIN32)
  # These fork, map files or replace a library's symbols.
  list(FILTER sources EXCLUDE REGEX "/(cache|failure|in_place)_test.cpp$")
endif()
add_executable(quartet-tests ${sources})
quartet_set_compile_options(quartet-tests)
set_source_files_properties(runtime/failure_test.cpp graph/type_rules_test.cpp graph/plan_test.cpp graph/schedule_test.cpp
                            runtime/region_test.cpp host/chunk_test.cpp fuse/random_fuse_test.cpp fuse/scope_test.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(quartet-tests PRIVATE quartet-test-support PkgConfig::FFTW clFFT Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(quartet-tests PRIVATE QUARTET_TEST_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")
if(BUILD_SHARED_LIBS)
  # The tests of planners call what a shared library hides.
  target_link_libraries(quartet-tests PRIVATE "$<FILTER:$<TARGET_OBJECTS:quartet>,EXCLUDE,[gp]ch$>" Boost::filesystem)
endif()
target_precompile_headers(quartet-tests PRIVATE support.hpp)

# One test for each file, so that CTest can run them side by side.
foreach(source IN LISTS sources)
  cmake_path(GET source STEM stem)
  string(REGEX REPLACE "_test$" "" name ${stem})
  add_test(NAME ${name} COMMAND quartet-tests --filenames-as-tags "[#${stem}]~[.]")
  # Saving a binary costs PoCL half a compile again, and the cache has tests of its own.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "QUARTET_CACHE_DIR="
                                          FAIL_REGULAR_EXPRESSION "No tests ran;clFFT resources not freed")
endforeach()

set(no_drivers ${CMAKE_CURRENT_BINARY_DIR}/no_drivers)
file(MAKE_DIRECTORY ${no_drivers})
add_test(NAME no_platform COMMAND quartet-tests "[no_platform]")
set_tests_properties(no_platform PROPERTIES ENVIRONMENT "OCL_ICD_VENDORS=${no_drivers};OCL_ICD_FILENAMES=")

add_executable(quartet-client-macros client/macros.cpp)
target_compile_options(quartet-client-macros PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Werror>)
target_link_libraries(quartet-client-macros PRIVATE quartet::quartet Boost::filesystem)
add_test(NAME client_macros COMMAND quartet-client-macros)
set_tests_properties(client_macros PROPERTIES ENVIRONMENT "HOME=${CMAKE_CURRENT_BINARY_DIR}")

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  add_test(NAME client_diagnostics COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/client/diagnostics.sh ${CMAKE_CXX_COMPILER}
                                           -I${PROJECT_SOURCE_DIR}/include -I${Boost_INCLUDE_DIRS} -I${OpenCL_INCLUDE_DIR})
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_library(quartet-plugin MODULE client/plugin.cpp)
  target_link_libraries(quartet-plugin PRIVATE quartet::quartet)
  quartet_set_compile_options(quartet-plugin)
  set_target_properties(quartet-plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  add_library(quartet-capture MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/.ci/vendors/capture.cpp)
  target_link_libraries(quartet-capture PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
  quartet_set_compile_options(quartet-capture)
  add_executable(quartet-plugin-host client/plugin_host.cpp)
  target_link_libraries(quartet-plugin-host PRIVATE ${CMAKE_DL_LIBS})
  add_test(NAME client_plugin COMMAND quartet-plugin-host $<TARGET_FILE:quartet-plugin>)
  set_tests_properties(client_plugin PROPERTIES ENVIRONMENT "QUARTET_CACHE_DIR=")
endif()

add_executable(quartet-process-tests process.cpp)
quartet_set_compile_options(quartet-process-tests)
target_link_libraries(quartet-process-tests PRIVATE quartet::quartet)
foreach(name exit fork fuse pool queue stream)
  add_test(NAME process_${name} COMMAND quartet-process-tests ${name})
  set_tests_properties(process_${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "QUARTET_CACHE_DIR=;POCL_KERNEL_CACHE=0")
endforeach()

if(TARGET quartet-bench)
  add_test(NAME bench COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/bench/commands.sh $<TARGET_FILE:quartet-bench>)
endif()

if(TARGET quartet::mpi)
  add_executable(quartet-mpi-tests mpi/ranks.cpp)
  quartet_set_compile_options(quartet-mpi-tests)
  target_link_libraries(quartet-mpi-tests PRIVATE quartet-test-support quartet::mpi)
  foreach(ranks 1 2 3)
    add_test(NAME mpi_${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:quartet-mpi-tests>)
    # The lock lets the later runs take the first one's kernels from the driver's cache.
    set_tests_properties(mpi_${ranks} PROPERTIES TIMEOUT 600 RESOURCE_LOCK mpi
                                                 ENVIRONMENT "QUARTET_CACHE_DIR=;${quartet_mpi_environment}")
  endforeach()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)

function(quartet_library target)
  quartet_set_compile_options(${target})
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    WINDOWS_EXPORT_ALL_SYMBOLS ON)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  # Instantiations of other libraries' templates are exported whatever the visibility. A library that binds to one, as
  # clFFT does, would keep a plugin from being unloaded.
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND BUILD_SHARED_LIBS)
    target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${target} INTERFACE LINKER:--exclude-libs,lib${target}.a)
  endif()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^mpi/")
add_library(quartet ${sources})
add_library(quartet::quartet ALIAS quartet)
quartet_embed_kernels(quartet)
quartet_library(quartet)

target_compile_features(quartet PUBLIC cxx_std_20)
target_include_directories(quartet
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(quartet SYSTEM PRIVATE ${CLFFT_INCLUDE_DIRS})
target_link_libraries(quartet PUBLIC OpenCL::OpenCL Boost::headers PRIVATE Boost::filesystem clFFT Threads::Threads ${CMAKE_DL_LIBS}
                      $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Parsing these takes most of each file's compile time.
target_precompile_headers(quartet PRIVATE <boost/compute/command_queue.hpp> <boost/container/small_vector.hpp> <complex>
                          <boost/intrusive/set.hpp> <boost/multi_index/hashed_index.hpp> <boost/multi_index/ordered_index.hpp>
                          <boost/multi_index/sequenced_index.hpp> <boost/multi_index_container.hpp> <list> <variant>
                          <fmt/format.h> <fmt/ranges.h> <filesystem> <functional> <map> <mutex> <set> <span> <unordered_map>)

if(QUARTET_USE_VKFFT)
  find_path(QUARTET_VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT)
  if(QUARTET_VKFFT_INCLUDE_DIR)
    target_include_directories(quartet SYSTEM PRIVATE ${QUARTET_VKFFT_INCLUDE_DIR})
    set_property(SOURCE fft/vkfft.cpp APPEND PROPERTY COMPILE_DEFINITIONS QUARTET_WITH_VKFFT)
    set_property(SOURCE fft/vkfft.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
    set_property(SOURCE fft/vkfft.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    # Its 30,000 lines write kernel source at planning time, and take minutes to optimise.
    set_property(SOURCE fft/vkfft.cpp APPEND PROPERTY COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
  else()
    message(STATUS "quartet: VkFFT was not found, so large FFTs will run on clFFT, which is slower")
  endif()
endif()

# Position-independent code otherwise stops GCC from inlining, and a warm call is mostly small functions.
target_compile_options(quartet PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
# A client's FetchContent build often has no build type, and it came for speed.
target_compile_options(quartet PRIVATE $<$<AND:$<CONFIG:>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang>>:-O2>)

if(QUARTET_USE_MPI AND MPI_CXX_FOUND)
  add_subdirectory(mpi)
endif()

# Boost 1.86 changed the digest type that Boost.Compute hashes programs with. Some distributions patch that.
if(Boost_VERSION VERSION_EQUAL 1.86.0)
  include(CheckCXXSourceCompiles)
  include(CMakePushCheckState)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_LIBRARIES Boost::headers)
  check_cxx_source_compiles("#include <boost/compute/detail/sha1.hpp>\nint main() {}" QUARTET_BOOST_SHA1_COMPILES)
  cmake_pop_check_state()
  if(NOT QUARTET_BOOST_SHA1_COMPILES)
    unset(QUARTET_BOOST_SHA1_COMPILES CACHE)
    message(FATAL_ERROR "quartet cannot use Boost 1.86, whose boost/compute/detail/sha1.hpp does not compile. "
                        "Use Boost 1.74 to 1.85, or 1.87 or later.")
  endif()
endif()

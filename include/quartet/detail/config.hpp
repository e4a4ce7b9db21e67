// Comes first in every header. Not part of the interface.
#pragma once

#if __cplusplus < 202002L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 202002L)
#error "quartet needs C++20: compile with -std=c++20, or link the CMake target quartet::quartet"
// A missing file ends the compilation, where the #error would be followed by hundreds more.
#include <quartet needs C++20: compile with -std=c++20>
#endif

// The macros of <windows.h> would break these headers, and calls of quartet::min and quartet::max.
#undef min
#undef max

// What a shared library exports: the interface, and the few functions that quartet::mpi builds on.
// On Windows, CMake exports everything.
#if defined(__GNUC__) && !defined(_WIN32)
#define QUARTET_API __attribute__((visibility("default")))
#else
#define QUARTET_API
#endif

// The OpenCL headers' own default, which they print a message about if it is not stated. A lower version would hide
// what the client's own OpenCL code needs. The library itself is built for 1.2.
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif

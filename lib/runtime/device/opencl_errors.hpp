// Turns OpenCL's failures into quartet's errors.
#pragma once

#include <boost/compute/exception/opencl_error.hpp>

#include "runtime/errors.hpp"

namespace quartet::detail {

inline bool is_memory_failure(cl_int code) {
  return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
}

/// Runs `action`. The formatted `activity` completes "failed while …".
template <class Action, class... Arguments>
decltype(auto) with_opencl(Action&& action, format_string<Arguments...> activity, const Arguments&... arguments) {
  try {
    return action();
  } catch (const boost::compute::opencl_error& failure) {
    const cl_int code = failure.error_code();
    const std::string description = format_text(activity, arguments...);
    if (is_memory_failure(code)) fail<out_of_memory>("no memory left while {} ({})", description, failure.what());
    fail<device_error>("OpenCL failed while {}: {} ({})", description, failure.what(), code);
  }
}

}  // namespace quartet::detail

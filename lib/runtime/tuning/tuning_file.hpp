// A device's saved tuning: an INI file of the values that differ from the table's. docs/devices.md has the format.
#pragma once

#include <boost/compute/device.hpp>

#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

/// Applies the device's file, if it has one. A damaged file is an error that names it.
void load_tuning(const boost::compute::device& device, tuning& values);

/// Returns the file's path.
std::string save_tuning(const boost::compute::device& device, const tuning& values, const tuning& defaults);

}  // namespace quartet::detail

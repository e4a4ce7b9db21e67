// Reads the user's choice of shapes and workloads.
#pragma once

#include "harness/workload.hpp"

namespace bench {

/// From text like 500x500.
q::dims parse_shape(const std::string& text);

/// Those whose ids match `--filter`. If there are none, the error says that it matches no `description`.
workloads filter_workloads(workloads all, const std::string& filter, const char* description);

}  // namespace bench

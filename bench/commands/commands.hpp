// The bench's commands. Each returns the program's exit status.
#pragma once

#include "harness/measure.hpp"

namespace bench {

struct arguments {
  std::string platform;
  std::string filter;
  std::string json;
  std::string plot;
  std::string trace;
  std::vector<std::string> tunings{""};
  bool brief = false;
  bool baselines = false;
  bool commands = false;

  std::string job = "roots";
  std::string shape;
  std::string type = "float";

  std::vector<std::string> calls;
  int count = 100;
  std::uint32_t seed = 1;
  i64 elements = 0;
  double seconds = 270;
};

/// All of them where none is asked for, by `--platform` or `QUARTET_DEVICE`.
std::vector<boost::compute::device> select_devices(const arguments& given);

/// The best one where none is asked for.
boost::compute::device select_device(const arguments& given);

int list_devices(const arguments& given);
int list_workloads(const arguments& given);
int run_workloads(const arguments& given);
int check(const arguments& given);
int run_sweep(const arguments& given);
int rank_corners(const arguments& given);
int tune(const arguments& given);

}  // namespace bench

#include "harness/selection.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <boost/lexical_cast.hpp>
#include <regex>

namespace bench {

q::dims parse_shape(const std::string& text) {
  std::vector<std::string> tokens;
  q::dims shape;
  double elements = 1;
  for (const std::string& token : boost::split(tokens, text, [](char c) { return c == 'x'; })) {
    i64 extent = 0;
    if (!boost::conversion::try_lexical_convert(token, extent) || extent < 1 ||
        (elements *= static_cast<double>(extent)) > 1e15)
      throw std::invalid_argument("the shape \"" + text + "\" is not like 500x500, or is too large");
    shape.push_back(extent);
  }
  return shape;
}

workloads filter_workloads(workloads all, const std::string& filter, const char* description) {
  std::regex pattern;
  try {
    pattern = filter;
  } catch (const std::regex_error& failure) {
    throw std::invalid_argument(
        fmt::format("--filter: \"{}\" is not a regular expression: {}", filter, failure.what()));
  }
  std::erase_if(all, [&](const workload& w) { return !std::regex_search(w.id, pattern); });
  if (all.empty()) throw std::invalid_argument(fmt::format("--filter: \"{}\" matches no {}", filter, description));
  return all;
}

}  // namespace bench

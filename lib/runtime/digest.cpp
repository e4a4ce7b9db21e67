#include "runtime/digest.hpp"

#include <boost/uuid/name_generator_sha1.hpp>
#include <cstring>

namespace quartet::detail {

digest compute_digest(std::string_view bytes) {
  const auto id = boost::uuids::name_generator_sha1(boost::uuids::uuid{})(bytes.data(), bytes.size());
  digest result;
  std::memcpy(result.data(), id.begin(), sizeof result);
  return result;
}

}  // namespace quartet::detail

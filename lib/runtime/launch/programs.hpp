// Compiled kernels: in memory, then on disk, then from source.
#pragma once

#include <boost/compute/kernel.hpp>
#include <functional>
#include <mutex>

#include "runtime/digest.hpp"
#include "runtime/launch/disk_cache.hpp"
#include "runtime/launch/kernel_key.hpp"
#include "runtime/lru_cache.hpp"
#include "runtime/tuning/tuning.hpp"

namespace quartet::detail {

struct compiled_kernel {
  boost::compute::kernel kernel;
  std::int64_t max_group_size = 0;
  std::int64_t local_bytes = 0;
  digest source_digest{};
  std::mutex arguments;  ///< held from the first argument until the launch: OpenCL doesn't guard them
};

class program_cache {
 public:
  program_cache(const runtime& owner, boost::compute::context context, boost::compute::device device);

  std::shared_ptr<compiled_kernel> get_kernel(const kernel_key& key, const std::vector<function_ptr>& functions);

 private:
  std::shared_ptr<compiled_kernel> make_kernel(const program_source& source, const char* name,
                                               bool needs_exact_division) const;
  std::optional<boost::compute::kernel> load(const std::string& identity, const std::string& options,
                                             const char* name) const;
  boost::compute::kernel compile(const program_source& source, const std::string& identity, const std::string& options,
                                 const char* name) const;

  const runtime& owner_;
  boost::compute::context context_;
  boost::compute::device device_;
  std::string driver_;
  bool has_exact_division_;
  disk_cache disk_;
  bool verifies_hits_;  ///< for tests: a hit writes the source again, which must be the same
  lru_cache<kernel_key, compiled_kernel> kernels_{512};
};

}  // namespace quartet::detail

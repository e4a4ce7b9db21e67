// A client that sets Boost.Compute's and OpenCL's macros for its own calls, which the library was built without.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_TARGET_OPENCL_VERSION 300
#define BOOST_COMPUTE_USE_OFFLINE_CACHE
#define BOOST_COMPUTE_THREAD_SAFE
#define BOOST_COMPUTE_HAVE_THREAD_LOCAL
#define BOOST_COMPUTE_DEBUG_KERNEL_COMPILATION

#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <quartet/quartet.hpp>

int main() {
  using boost::compute::lambda::_1;
  const quartet::context ctx;
  boost::compute::vector<int> values(std::vector{1, 2, 3}, ctx.queue());
  boost::compute::transform(values.begin(), values.end(), values.begin(), _1 * 2, ctx.queue());
  return quartet::sum(quartet::map(_1 + 1, quartet::view(ctx, values))).item() == 15 ? 0 : 1;
}

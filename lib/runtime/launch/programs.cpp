#include "runtime/launch/programs.hpp"

#include <boost/compute/platform.hpp>
#include <boost/compute/program.hpp>
#include <chrono>

#include "runtime/device/opencl_errors.hpp"
#include "runtime/device/recorder.hpp"
#include "runtime/directories.hpp"

namespace quartet::detail {

namespace compute = boost::compute;

namespace {

// An adopted context may hold several devices, and Boost.Compute's program calls then build for all of them and
// take binaries for the first. These three work on one device.
cl_int build(const compute::program& program, const compute::device& device, const std::string& options) {
  cl_device_id id = device.id();
  return clBuildProgram(program.get(), 1, &id, options.c_str(), nullptr, nullptr);
}

std::string get_binary(const compute::program& program, const compute::device& device) {
  const auto devices = program.get_devices();
  const auto index = static_cast<std::size_t>(std::ranges::find(devices, device) - devices.begin());
  const auto sizes = program.get_info<std::vector<std::size_t>>(CL_PROGRAM_BINARY_SIZES);
  if (index >= sizes.size()) return {};
  std::vector<std::string> binaries;
  std::vector<char*> targets;
  binaries.reserve(sizes.size());
  targets.reserve(sizes.size());
  for (const std::size_t size : sizes) targets.push_back(binaries.emplace_back(size, '\0').data());
  const cl_int status =
      clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, targets.size() * sizeof(char*), targets.data(), nullptr);
  return status == CL_SUCCESS ? binaries[index] : std::string();
}

compute::program create_program(const std::string& binary, const compute::context& context,
                                const compute::device& device) {
  cl_device_id id = device.id();
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  return compute::program(clCreateProgramWithBinary(context.get(), 1, &id, &size, &bytes, nullptr, nullptr), false);
}

}  // namespace

program_cache::program_cache(const runtime& owner, compute::context context, compute::device device)
    : owner_(owner),
      context_(std::move(context)),
      device_(std::move(device)),
      driver_(fmt::format("{}\n{}\n{}\n{}\n{}\n", device_.platform().name(), device_.platform().version(),
                          device_.name(), device_.version(), device_.driver_version())),
      has_exact_division_((device_.get_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
                           CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0),
      disk_(get_cache_directory()),
      verifies_hits_(std::getenv("QUARTET_VERIFY_KERNEL_KEYS") != nullptr) {}

std::shared_ptr<compiled_kernel> program_cache::get_kernel(const kernel_key& key,
                                                           const std::vector<function_ptr>& functions) {
  auto kernel = kernels_.find(key);
  if (kernel && verifies_hits_ && compute_digest(write_source(key, functions).code) != kernel->source_digest)
    throw std::logic_error(fmt::format("two sources of the kernel {} have one key", key.name));
  if (kernel) return kernel;
  kernel = make_kernel(write_source(key, functions), key.name, key.needs_exact_division);
  kernels_.insert(key, kernel);
  return kernel;
}

std::shared_ptr<compiled_kernel> program_cache::make_kernel(const program_source& source, const char* name,
                                                            bool needs_exact_division) const {
  const auto start = std::chrono::steady_clock::now();
  const std::string options =
      fmt::format("-cl-std=CL1.2{}{}", (device_.type() & CL_DEVICE_TYPE_CPU) != 0 ? " -DQUARTET_IS_CPU" : "",
                  needs_exact_division && has_exact_division_ ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
  const std::string identity = fmt::format("{}{}\n{}", driver_, options, source.code);
  auto result = std::make_shared<compiled_kernel>();
  bool from_cache = false;
  const auto obtain = [&] {
    const auto loaded = load(identity, options, name);
    from_cache = loaded.has_value();
    result->kernel = loaded ? *loaded : compile(source, identity, options, name);
    result->max_group_size =
        static_cast<std::int64_t>(result->kernel.get_work_group_info<std::size_t>(device_, CL_KERNEL_WORK_GROUP_SIZE));
    result->local_bytes =
        static_cast<std::int64_t>(result->kernel.get_work_group_info<cl_ulong>(device_, CL_KERNEL_LOCAL_MEM_SIZE));
  };
  with_opencl(obtain, "building {}", name);
  if (verifies_hits_) result->source_digest = compute_digest(source.code);
  recorder::record_compilation(owner_, name, start, from_cache);
  return result;
}

std::optional<compute::kernel> program_cache::load(const std::string& identity, const std::string& options,
                                                   const char* name) const {
  const auto binary = disk_.load(identity);
  if (!binary) return std::nullopt;
  const compute::program program = create_program(*binary, context_, device_);
  if (program.get() == nullptr || build(program, device_, options) != CL_SUCCESS) return std::nullopt;
  return compute::kernel(program, name);
}

compute::kernel program_cache::compile(const program_source& source, const std::string& identity,
                                       const std::string& options, const char* name) const {
  const auto program = compute::program::create_with_source(source.code, context_);
  const cl_int status = build(program, device_, options);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    const auto log = program.get_build_info<std::string>(CL_PROGRAM_BUILD_LOG, device_);
    fail<build_error>("{} does not compile on {}:\n{}", source.description.empty() ? name : source.description,
                      device_.name(), log);
  }
  if (status != CL_SUCCESS) throw compute::opencl_error(status);
  if (disk_.is_enabled())
    if (const std::string binary = get_binary(program, device_); !binary.empty()) disk_.store(identity, binary);
  return {program, name};
}

}  // namespace quartet::detail

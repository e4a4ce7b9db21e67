// The VkFFT engine. This is the only file that includes VkFFT, and it works around the library's defects.
#include "fft/library.hpp"
#include "runtime/runtime.hpp"

#ifdef QUARTET_WITH_VKFFT

#include <cinttypes>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "runtime/shapes.hpp"

namespace {

// VkFFT has no setting for this, and with more than 64 KiB its kernels overflow PoCL's stack.
cl_int get_capped_device_info(cl_device_id device, cl_device_info name, std::size_t size, void* value,
                              std::size_t* used) {
  const cl_int status = clGetDeviceInfo(device, name, size, value, used);
  if (status == CL_SUCCESS && name == CL_DEVICE_LOCAL_MEM_SIZE)
    *static_cast<cl_ulong*>(value) = std::min<cl_ulong>(*static_cast<cl_ulong*>(value), 65536);
  return status;
}

// VkFFT 1.3 doesn't call it.
[[maybe_unused]] char* ignore_setlocale(int /*category*/, const char* /*name*/) { return nullptr; }

}  // namespace

// It is a header, so macros can stop it from printing and from setting the process's locale.
#define VKFFT_BACKEND 3
#define clGetDeviceInfo get_capped_device_info
#define clBuildProgram(program, count, devices, ...) clBuildProgram(program, count, devices, "-w", nullptr, nullptr)
#define setlocale ignore_setlocale
#define printf(...) static_cast<void>(0)
#include <vkFFT.h>
#undef clGetDeviceInfo
#undef clBuildProgram
#undef setlocale
#undef printf

namespace quartet::detail {

namespace {

// VkFFT writes its kernels with sprintf. This makes that print plain numbers, on this thread alone.
class c_numbers {
 public:
  c_numbers(const c_numbers&) = delete;
  c_numbers& operator=(const c_numbers&) = delete;
#ifdef _WIN32
  c_numbers() : mode_(_configthreadlocale(_ENABLE_PER_THREAD_LOCALE)), before_(std::setlocale(LC_NUMERIC, nullptr)) {
    std::setlocale(LC_NUMERIC, "C");
  }
  ~c_numbers() {
    std::setlocale(LC_NUMERIC, before_.c_str());
    _configthreadlocale(mode_);
  }

 private:
  int mode_;
  std::string before_;
#else
  c_numbers() : before_(uselocale(newlocale(LC_ALL_MASK, "C", nullptr))) {}
  ~c_numbers() { freelocale(uselocale(before_)); }

 private:
  locale_t before_;
#endif
};

constexpr cl_uint nvidia_vendor_id = 0x10DE;

class vkfft_plan : public library_plan {
 public:
  vkfft_plan(const runtime& owner, const fft_problem& problem)
      : problem_(problem),
        device_(owner.device.id()),
        context_(owner.context.get()),
        spectrum_bytes_(count_elements(problem.get_spectrum_shape()) * get_size(get_complex_type(problem.precision))),
        signal_bytes_(count_elements(problem.shape) *
                      get_size(problem.is_real() ? problem.precision : problem.get_input_type())) {
    const c_numbers locale;
    planned_ = initializeVkFFT(&application_, make_configuration()) == VKFFT_SUCCESS;
  }

  ~vkfft_plan() override {
    if (planned_) deleteVkFFT(&application_);
  }

  bool is_planned() const { return planned_; }
  std::int64_t get_kept_bytes() const override {
    const VkFFTConfiguration& chosen = application_.configuration;
    return chosen.allocateTempBuffer != 0 ? static_cast<std::int64_t>(chosen.tempBufferSize[0]) : 0;
  }

 private:
  // A real signal is always in VkFFT's "input buffer", even where it is the result.
  VkFFTConfiguration make_configuration() {
    const fft_problem& problem = problem_;
    const dims lengths = problem.get_lengths();
    VkFFTConfiguration result{};
    result.device = &device_;
    result.context = &context_;
    result.FFTdim = lengths.size();
    std::reverse_copy(lengths.begin(), lengths.end(), result.size);
    result.numberBatches = problem.get_batch_size();
    result.doublePrecision = is_double(problem.precision) ? 1 : 0;
    result.performR2C = problem.is_real() ? 1 : 0;
    result.disableMergeSequencesR2C = 1;  // merged rows leak into each other
    // Without a table, `float` uses native_sin, whose error OpenCL leaves open. NVIDIA's keeps the manual's bound, and
    // the table costs it 9 to 17 %.
    result.useLUT = boost::compute::device(device_).get_info<cl_uint>(CL_DEVICE_VENDOR_ID) != nvidia_vendor_id ? 1 : 0;
    result.normalize = get_library_traits(problem, fft_engine::vkfft).applied_scale != 1 ? 1 : 0;
    (problem.is_inverse() ? result.makeInversePlanOnly : result.makeForwardPlanOnly) = 1;
    result.isInputFormatted = 1;
    result.inverseReturnToInputBuffer = problem.kind == fft_kind::real_inverse ? 1 : 0;
    result.inputBufferStride[0] = result.size[0];
    result.bufferSize = &spectrum_bytes_;
    result.inputBufferSize = &signal_bytes_;
    result.buffer = &buffer_;
    result.inputBuffer = &input_buffer_;
    return result;
  }

  void enqueue(boost::compute::command_queue& queue, cl_mem input, cl_mem output) override {
    const bool is_swapped = problem_.kind == fft_kind::real_inverse;
    input_buffer_ = is_swapped ? output : input;
    buffer_ = is_swapped ? input : output;
    VkFFTLaunchParams parameters{};
    parameters.commandQueue = &queue.get();
    const VkFFTResult status = VkFFTAppend(&application_, problem_.is_inverse() ? 1 : -1, &parameters);
    if (status != VKFFT_SUCCESS) fail<device_error>("VkFFT failed with status {}", static_cast<int>(status));
  }

  fft_problem problem_;
  // VkFFT keeps pointers to all of these.
  cl_device_id device_;
  cl_context context_;
  std::uint64_t spectrum_bytes_;
  std::uint64_t signal_bytes_;
  cl_mem buffer_ = nullptr;
  cl_mem input_buffer_ = nullptr;

  VkFFTApplication application_{};
  bool planned_ = false;
};

}  // namespace

std::shared_ptr<library_plan> make_vkfft_plan(runtime& owner, const fft_problem& problem) {
  auto result = std::make_shared<vkfft_plan>(owner, problem);
  return result->is_planned() ? result : nullptr;
}

}  // namespace quartet::detail

bool quartet::has_engine(fft_engine /*engine*/) { return true; }

#else

std::shared_ptr<quartet::detail::library_plan> quartet::detail::make_vkfft_plan(runtime& /*owner*/,
                                                                                const fft_problem& /*problem*/) {
  return nullptr;
}

bool quartet::has_engine(fft_engine engine) { return engine != fft_engine::vkfft; }

#endif

// The clFFT engine. This is the only file that includes clFFT, and it works around the library's defects.
#include <clFFT.h>

#include <atomic>
#include <iostream>
#include <mutex>
#include <sstream>

#include "fft/library.hpp"
#include "runtime/runtime.hpp"
#include "runtime/shapes.hpp"

namespace quartet::detail {

namespace {

void check(clfftStatus status) {
  if (status != CLFFT_SUCCESS) throw boost::compute::opencl_error(status);
}

// clFFT's state is global, and plans share its kernel objects.
std::unique_lock<std::mutex> lock_library() {
  static auto* const mutex = new std::mutex;
  return std::unique_lock(*mutex);
}

// The time between two teardowns of clFFT, which the client may use too. Use it under the lock.
//
// A teardown frees every plan and hands out handles from 1 again. But the old ones still lead to the freed memory, so
// using one, or tearing down again, corrupts the heap. quartet therefore never tears clFFT down itself.
class library_session {
 public:
  static std::shared_ptr<library_session> get_current(const boost::compute::context& context) {
    static auto& latest = *new std::weak_ptr<library_session>;
    auto session = latest.lock();
    if (!session || !session->is_alive()) latest = session = std::make_shared<library_session>(context);
    return session;
  }

  explicit library_session(boost::compute::context context) : context_(std::move(context)) {
    set_up();
    check(create_unbaked(sentinel_));
    check(clfftSetPlanBatchSize(sentinel_, mark));
    highest_ = sentinel_;
  }

  ~library_session() {
    if (is_alive()) clfftDestroyPlan(&sentinel_);
  }

  library_session(const library_session&) = delete;
  library_session& operator=(const library_session&) = delete;

  /// Whether its plans are intact. Ask after making one too, so that its handles are known.
  bool is_alive() {
    if (ended_ || exited_) return false;
    // Every handle below the next one is safe to look at.
    clfftPlanHandle next = consume_handle();
    std::size_t batch = 0;
    ended_ = next <= highest_ || clfftGetPlanBatchSize(sentinel_, &batch) != CLFFT_SUCCESS || batch != mark;
    // Using the dead plans' handles again makes clFFT forget them.
    while (next != 0 && next < highest_) next = consume_handle();
    highest_ = next;
    return !ended_;
  }

 private:
  // clFFT's statics, made by its first set-up, warn at exit unless it was torn down. These two handlers run around
  // their destructors.
  static void set_up() {
    static std::streambuf* errors = nullptr;
    [[maybe_unused]] static const int unmute = std::atexit([] { std::cerr.rdbuf(errors); });
    const clfftStatus status = clfftSetup(nullptr);
    [[maybe_unused]] static const int mute = std::atexit([] {
      static auto* const sink = new std::stringbuf;
      exited_ = true;
      errors = std::cerr.rdbuf(sink);
    });
    check(status);
  }

  clfftStatus create_unbaked(clfftPlanHandle& plan) const {
    const std::size_t length = 2;
    return clfftCreateDefaultPlan(&plan, context_.get(), CLFFT_1D, &length);
  }

  clfftPlanHandle consume_handle() const {
    clfftPlanHandle plan = 0;
    if (create_unbaked(plan) != CLFFT_SUCCESS) return plan;
    const clfftPlanHandle handle = plan;
    clfftDestroyPlan(&plan);
    return handle;
  }

  static constexpr std::size_t mark = 0x71727474;
  static inline std::atomic<bool> exited_ = false;
  boost::compute::context context_;
  clfftPlanHandle sentinel_ = 0;
  clfftPlanHandle highest_ = 0;
  bool ended_ = false;
};

// clFFT prints some numbers of its kernels in the global locale. An unnamed replacement leaves the C locale unchanged.
class plain_numbers {
 public:
  plain_numbers() {
    const auto& marks = std::use_facet<std::numpunct<char>>(before_);
    if (marks.decimal_point() == '.' && marks.grouping().empty()) return;
    c_locale_ = std::setlocale(LC_ALL, nullptr);
    std::locale::global(std::locale(before_, new std::numpunct<char>));
  }

  ~plain_numbers() {
    if (c_locale_.empty()) return;
    std::locale::global(before_);
    std::setlocale(LC_ALL, c_locale_.c_str());
  }

  plain_numbers(const plain_numbers&) = delete;
  plain_numbers& operator=(const plain_numbers&) = delete;

 private:
  std::locale before_;
  std::string c_locale_;
};

class clfft_plan : public library_plan {
 public:
  clfft_plan(runtime& owner, const fft_problem& problem) : owner_(owner), problem_(problem) {}

  ~clfft_plan() override {
    const auto lock = lock_library();
    if (is_intact()) clfftDestroyPlan(&plan_);
    session_.reset();
  }

  std::int64_t get_kept_bytes() const override {
    return count_elements(problem_.shape) * get_size(problem_.get_output_type());
  }

  // With no scratch buffer given, the plan allocates one at its first run and keeps it.
  void enqueue(boost::compute::command_queue& queue, cl_mem input, cl_mem output) override {
    auto lock = lock_library();
    if (!is_intact()) bake(lock);
    check(
        clfftEnqueueTransform(plan_, get_direction(), 1, &queue.get(), 0, nullptr, nullptr, &input, &output, nullptr));
  }

 private:
  bool is_intact() const { return session_ && session_->is_alive(); }
  clfftDirection get_direction() const { return problem_.is_inverse() ? CLFFT_BACKWARD : CLFFT_FORWARD; }

  // clFFT lists axes from the contiguous one outwards.
  static std::vector<std::size_t> reverse_axes(const dims& values) {
    return {std::make_reverse_iterator(values.end()), std::make_reverse_iterator(values.begin())};
  }

  void bake(std::unique_lock<std::mutex>& lock) {
    const fft_problem& problem = problem_;
    const auto rank = static_cast<clfftDim>(problem.axes.size());
    const dims input = select_entries(problem.get_input_shape(), problem.axes);
    const dims output = select_entries(problem.get_output_shape(), problem.axes);
    const auto session = library_session::get_current(owner_.context);
    check(clfftCreateDefaultPlan(&plan_, owner_.context.get(), rank, reverse_axes(problem.get_lengths()).data()));
    session_ = session;
    check(clfftSetPlanPrecision(plan_, is_double(problem.precision) ? CLFFT_DOUBLE : CLFFT_SINGLE));
    check(problem.is_real() ? clfftSetLayout(plan_, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED)
                            : clfftSetLayout(plan_, CLFFT_COMPLEX_INTERLEAVED, CLFFT_COMPLEX_INTERLEAVED));
    check(clfftSetResultLocation(plan_, CLFFT_OUTOFPLACE));
    check(clfftSetPlanBatchSize(plan_, static_cast<std::size_t>(problem.get_batch_size())));
    check(clfftSetPlanInStride(plan_, rank, reverse_axes(get_row_major_strides(input)).data()));
    check(clfftSetPlanOutStride(plan_, rank, reverse_axes(get_row_major_strides(output)).data()));
    check(clfftSetPlanDistance(plan_, static_cast<std::size_t>(count_elements(input)),
                               static_cast<std::size_t>(count_elements(output))));
    check(clfftSetPlanScale(plan_, get_direction(),
                            static_cast<float>(get_library_traits(problem, fft_engine::clfft).applied_scale)));

    // Its generators are not safe under threads, but its tables of plans and programs have their own lock. So other
    // plans may run while this one compiles.
    static auto* const bake_mutex = new std::mutex;
    lock.unlock();
    {
      const std::scoped_lock baking(*bake_mutex);
      const plain_numbers locale;
      check(clfftBakePlan(plan_, 1, &owner_.queue.get().get(), nullptr, nullptr));
    }
    lock.lock();
    session_->is_alive();
  }

  runtime& owner_;
  fft_problem problem_;
  clfftPlanHandle plan_ = 0;
  std::shared_ptr<library_session> session_;
};

}  // namespace

bool is_safe_on_clfft(const fft_problem& problem, const device_limits& limits) {
  // It asserts on a small device, and counts in 32 bits.
  if (limits.max_group_size < 64 || limits.local_bytes < 32768 ||
      count_elements(problem.shape) >= std::int64_t{1} << 30)
    return false;
  const dims lengths = problem.get_lengths();
  for (const std::int64_t length : lengths)
    if (length > (is_double(problem.precision) ? 1 << 22 : 1 << 24) || !has_small_factors(length)) return false;
  // Real rows are transformed in pairs, which leak into each other. That is harmless within one forward transform,
  // where they are mixed anyway. In an inverse, a spectrum that is not Hermitian would leak too.
  const bool pairs_within_items = problem.get_batch_size() == 1 || count_elements(lengths) / lengths.back() % 2 == 0;
  return !problem.is_real() || (!problem.is_inverse() && pairs_within_items);
}

std::shared_ptr<library_plan> make_clfft_plan(runtime& owner, const fft_problem& problem) {
  return std::make_shared<clfft_plan>(owner, problem);
}

}  // namespace quartet::detail

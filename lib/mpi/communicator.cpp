#include "mpi/communicator.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "runtime/device/process.hpp"
#include "runtime/errors.hpp"

namespace quartet::detail {

namespace {

// Errors travel as their index in this list, which has each class before its base.
template <class... Errors>
struct error_list {
  static int find_index(const std::exception& failure) {
    const std::array matches{(dynamic_cast<const Errors*>(&failure) != nullptr)...};
    return static_cast<int>(std::ranges::find(matches.begin(), matches.end() - 1, true) - matches.begin());
  }

  static std::exception_ptr make_error(int index, const std::string& message) {
    return std::array{std::make_exception_ptr(Errors(message))...}[index];
  }
};

using errors = error_list<argument_error, build_error, out_of_memory, device_error, range_error, error>;

std::pair<int, std::string> describe_failure(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& caught) {
    return {errors::find_index(caught), caught.what()};
  } catch (...) {
    return {errors::find_index(std::exception()), "an exception of an unknown type"};
  }
}

// `query` is one of MPI's functions that any thread may call.
int query_int(int (*query)(int*)) {
  int value = 0;
  query(&value);
  return value;
}

// Null if it may.
const char* explain_forbidden_call() {
  if (is_forked_child()) return "a forked child cannot call MPI";
  if (query_int(MPI_Initialized) == 0) return "MPI_Init has not been called";
  if (query_int(MPI_Finalized) != 0) return "MPI_Finalize has been called";
  if (query_int(MPI_Query_thread) >= MPI_THREAD_SERIALIZED || query_int(MPI_Is_thread_main) != 0) return nullptr;
  return "at this thread level only the thread that initialised MPI may call it; request MPI_THREAD_SERIALIZED from "
         "MPI_Init_thread";
}

}  // namespace

communicator::communicator(MPI_Comm parent) {
  const operation scope("mpi::world");
  const auto lock = lock_for_call();
  if (parent == MPI_COMM_NULL) fail("the communicator is null");
  MPI_Comm_dup(parent, &handle_);
  // A rank that went on after a lost message would leave the others waiting.
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
}

communicator::~communicator() {
  if (explain_forbidden_call() == nullptr) MPI_Comm_free(&handle_);
}

std::unique_lock<std::recursive_mutex> communicator::lock_for_call() {
  if (const char* reason = explain_forbidden_call()) fail("{}", reason);
  static auto* const process_mutex = new std::recursive_mutex;
  std::unique_lock lock(query_int(MPI_Query_thread) == MPI_THREAD_MULTIPLE ? mutex_ : *process_mutex, std::try_to_lock);
  if (!lock)
    fail("another thread is in a collective call; concurrent calls need MPI_THREAD_MULTIPLE and separate worlds");
  return lock;
}

std::string communicator::broadcast_text(std::string message, int root) const {
  auto size = static_cast<int>(message.size());
  MPI_Bcast(&size, 1, MPI_INT, root, handle_);
  message.resize(size);
  MPI_Bcast(message.data(), size, MPI_CHAR, root, handle_);
  return message;
}

// Every collective call starts here. So a rank that has left an outer call meets the others in their inner one.
std::exception_ptr communicator::agree_on_failure(const std::exception_ptr& local_failure) {
  constexpr int no_rank = std::numeric_limits<int>::max();
  std::array minima{local_failure ? rank_ : no_rank, depth_, -depth_};
  MPI_Allreduce(MPI_IN_PLACE, minima.data(), minima.size(), MPI_INT, MPI_MIN, handle_);
  const auto [failed_rank, min_depth, negated_max_depth] = minima;
  failure_depth_ = min_depth;
  if (failed_rank == no_rank && min_depth == -negated_max_depth) return nullptr;
  if (failed_rank == no_rank)
    return std::make_exception_ptr(argument_error("mpi::together: only some of the ranks made a collective call"));
  auto [index, message] = local_failure ? describe_failure(local_failure) : std::pair<int, std::string>();
  MPI_Bcast(&index, 1, MPI_INT, failed_rank, handle_);
  return errors::make_error(index, fmt::format("{} (on rank {})", broadcast_text(message, failed_rank), failed_rank));
}

void communicator::run_together(const std::function<void()>& local) {
  const auto lock = lock_for_call();
  if (failure_) std::rethrow_exception(failure_);
  std::exception_ptr local_failure;
  ++depth_;
  try {
    local();
  } catch (...) {
    local_failure = std::current_exception();
  }
  --depth_;
  if (!failure_) failure_ = agree_on_failure(local_failure);
  if (failure_) std::rethrow_exception(depth_ == failure_depth_ ? std::exchange(failure_, nullptr) : failure_);
}

}  // namespace quartet::detail

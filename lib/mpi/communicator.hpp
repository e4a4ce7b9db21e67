// quartet's own communicator, on which the ranks agree on each failure.
#pragma once

#include <mpi.h>

#include <exception>
#include <functional>
#include <mutex>
#include <string>

namespace quartet::detail {

class communicator {
 public:
  /// A duplicate keeps quartet's messages apart from the client's.
  explicit communicator(MPI_Comm parent);
  ~communicator();
  communicator(const communicator&) = delete;
  communicator& operator=(const communicator&) = delete;

  MPI_Comm get() const { return handle_; }
  int get_rank() const { return rank_; }
  int get_size() const { return size_; }

  /// Throws unless this thread may call MPI now. Hold the lock for as long as it does.
  std::unique_lock<std::recursive_mutex> lock_for_call();

  void run_together(const std::function<void()>& local);
  std::string broadcast_text(std::string message, int root) const;

 private:
  std::exception_ptr agree_on_failure(const std::exception_ptr& local_failure);

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::recursive_mutex mutex_;
  int depth_ = 0;  ///< of nested `run_together`
  /// What the ranks have agreed on, where another had left the calls that this one is still in.
  std::exception_ptr failure_;
  int failure_depth_ = 0;
};

}  // namespace quartet::detail

// Loops that use OpenMP when the program is built with it. Work is cut into pieces that do not depend on the
// number of threads, and their results are combined in a fixed order, so any thread count gives the same bits.
#pragma once

#include <algorithm>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {

/// Sets how many threads the calling thread's parallel loops use while it lives; 0 keeps the present number.
/// It also holds Eigen's own products to one thread, because their rounding depends on the count.
class ThreadScope {
 public:
  explicit ThreadScope(int threads = 0) : outer_(chosen()) {
    require_range("threads", threads, 0, 1024);
    chosen() = threads > 0 ? threads : available();
#ifdef _OPENMP
    outer_openmp_ = omp_get_max_threads();
    omp_set_num_threads(1);
#endif
  }
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope() {
    chosen() = outer_;
#ifdef _OPENMP
    omp_set_num_threads(outer_openmp_);
#endif
  }

  /// The threads that a parallel loop would get here.
  static int available() {
#ifdef _OPENMP
    if (omp_in_parallel() == 0) return chosen() > 0 ? chosen() : omp_get_max_threads();
#endif
    return 1;
  }

 private:
  static int& chosen() {
    thread_local int threads = 0;
    return threads;
  }

  int outer_;
  [[maybe_unused]] int outer_openmp_ = 1;
};

/// Calls body(i) for every i in [0, count). If calls throw, the exception of the lowest i is thrown again.
template <class Body>
void parallel_for(Index count, const Body& body) {
  const auto threads = static_cast<int>(std::min<Index>(count, ThreadScope::available()));
  if (threads <= 1) {
    for (Index i = 0; i < count; ++i) body(i);
    return;
  }
#ifdef _OPENMP
  std::exception_ptr failure;
  Index failed = count;
  // A fixed assignment keeps each piece's memory in the same core's cache from one call to the next.
#pragma omp parallel for schedule(static, 1) num_threads(threads)
  for (Index i = 0; i < count; ++i) {
    try {
      body(i);
    } catch (...) {
#pragma omp critical(oplearn_failure)
      if (i < failed) {
        failed = i;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
#endif
}

/// Calls body(first, size) for consecutive blocks of at most `block_size` items that cover [0, count).
template <class Body>
void parallel_blocks(Index count, Index block_size, const Body& body) {
  parallel_for(divide_up(count, block_size),
               [&](Index block) { body(block * block_size, std::min(block_size, count - block * block_size)); });
}

}  // namespace oplearn

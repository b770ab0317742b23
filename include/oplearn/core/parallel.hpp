// Loops that use as many threads as OpenMP would, when the program is built with it. Their results are combined in a
// fixed order, from pieces that do not depend on the number of threads, so any thread count gives the same bits.
#pragma once

#include <algorithm>
#include <exception>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

#ifdef _OPENMP
#include <omp.h>

#include <memory>
#include <mutex>
#include <system_error>

#include "oplearn/core/team.hpp"
#endif

namespace oplearn {

namespace detail {
/// Whether this thread works on a parallel loop, so that loops within it stay on this thread.
inline bool& in_loop() {
  thread_local bool inside = false;
  return inside;
}
}  // namespace detail

/// Sets how many threads the calling thread's parallel loops use while it lives; 0 keeps the present number.
class ThreadScope {
 public:
  explicit ThreadScope(int threads = 0) : outer_(chosen()) {
    require_range("threads", threads, 0, 1024);
    chosen() = threads > 0 ? threads : available();
  }
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope() { chosen() = outer_; }

  /// The threads that a parallel loop would get here.
  static int available() {
#ifdef _OPENMP
    if (!detail::in_loop() && omp_in_parallel() == 0) return chosen() > 0 ? chosen() : omp_get_max_threads();
#endif
    return 1;
  }

 private:
  static int& chosen() {
    thread_local int threads = 0;
    return threads;
  }

  int outer_;
};

#ifdef _OPENMP
namespace detail {

/// One thread's helpers. They start when first needed, sleep when there is no work, and end when it does.
/// They never call OpenMP, whose LLVM runtime aborts at exit if a thread that it knows is still ending.
class Helpers {
 public:
  Helpers() = default;
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;
  ~Helpers() { team_->dismiss(); }

  Team& team(int threads) {
    if (team_->size() >= threads) return *team_;
    team_->dismiss();
    team_ = std::make_shared<Team>(threads);
    // Where OpenMP binds its threads to cores, each helper inherits the place of one of them.
#pragma omp parallel for schedule(static, 1) num_threads(threads) if (omp_get_proc_bind() != omp_proc_bind_false)
    for (int t = 0; t < threads; ++t) {
      try {
        if (t > 0) std::thread(help, team_, t).detach();
      } catch (const std::system_error&) {
        continue;  // the leader does the pieces of a helper that never comes
      }
    }
    return *team_;
  }

 private:
  static void help(const std::shared_ptr<Team>& team, int thread) {
    in_loop() = true;
    team->help(thread);
  }

  std::shared_ptr<Team> team_ = std::make_shared<Team>(1);
};

inline void share_loop(Index count, int threads, IndexedCall body) {
  thread_local Helpers helpers;
  Team& team = helpers.team(threads);
  std::mutex failing;
  std::exception_ptr failure;
  Index failed = count;
  const auto piece = [body, &failing, &failure, &failed](Index i) {
    try {
      body(i);
    } catch (...) {
      const std::lock_guard lock(failing);
      if (i < failed) {
        failed = i;
        failure = std::current_exception();
      }
    }
  };
  in_loop() = true;
  team.run(count, threads, IndexedCall(&piece));
  in_loop() = false;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace detail
#endif

/// Calls body(i) for every i in [0, count). If calls throw, the exception of the lowest i is thrown again.
template <class Body>
void parallel_for(Index count, const Body& body) {
#ifdef _OPENMP
  const auto threads = static_cast<int>(std::min<Index>(count, count > 1 ? ThreadScope::available() : 1));
  if (threads > 1) return detail::share_loop(count, threads, detail::IndexedCall(&body));
#endif
  for (Index i = 0; i < count; ++i) body(i);
}

/// Calls body(first, size) for consecutive blocks of at most `block_size` items that cover [0, count).
template <class Body>
void parallel_blocks(Index count, Index block_size, const Body& body) {
  parallel_for(divide_up(count, block_size),
               [&](Index block) { body(block * block_size, std::min(block_size, count - block * block_size)); });
}

/// As parallel_blocks(), with a block for each thread, in multiples of `unit`. The cut must not change the result.
template <class Body>
void parallel_shares(Index count, Index unit, const Body& body) {
  parallel_blocks(count, unit * std::max<Index>(1, divide_up(count, unit * ThreadScope::available())), body);
}

}  // namespace oplearn

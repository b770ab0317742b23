// The threads behind parallel loops.
//
// An OpenMP loop spins until every thread has arrived, so each one stalls for milliseconds when another program has a
// core. Here the leader offers each helper a piece, and takes back what is not begun. Helpers give way between pieces,
// so they are seldom stopped within one, and they rest while their core is in demand.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "oplearn/core/types.hpp"

namespace oplearn::detail {

/// Refers to something that takes an index, so that the code for threads is compiled once.
class IndexedCall {
 public:
  IndexedCall() = default;
  template <class Body>
  explicit IndexedCall(const Body* body)
      : body_(body), call_([](const void* self, Index i) { (*static_cast<const Body*>(self))(i); }) {}

  void operator()(Index i) const { call_(body_, i); }

 private:
  const void* body_ = nullptr;
  void (*call_)(const void*, Index) = nullptr;
};

/// How a helper shares its core. If another thread takes it time after time, each return only costs that thread a
/// switch and its cache, so the helper stays away for longer and longer.
class Courtesy {
 public:
  bool due() const { return Clock::now() > returned_ + Microseconds(100); }

  void give_way() {
    const Clock::time_point left = Clock::now();
    std::this_thread::yield();
    returned_ = Clock::now();
    if (returned_ - left < Microseconds(500)) return;
    const bool again = left < rested_ + Microseconds(5000);
    rest_ = again ? std::min(2 * rest_ + Microseconds(1000), Microseconds(32000)) : Microseconds(0);
    std::this_thread::sleep_for(rest_);
    rested_ = returned_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::microseconds;

  Clock::time_point returned_, rested_;
  Microseconds rest_{0};
};

class Team {
 public:
  explicit Team(int threads) : seats_(threads) {}

  int size() const { return static_cast<int>(seats_.size()); }

  /// For the leader, thread 0: calls piece(i), which must not throw, for every i in [0, count). Thread t begins with
  /// piece t, whose memory is then still in its cache from the loop before.
  void run(Index count, int threads, IndexedCall piece) {
    const Loop loop{piece, count, count > threads};
    if (loop.has_more) next_ = threads;
    for (int t = 1; t < threads; ++t) {
      seats_[t].loop = loop;
      seats_[t].set(offered);
    }
    work(loop, 0);
    for (int t = 1; t < threads; ++t) {
      if (seats_[t].accept(idle)) piece(t);
    }
    for (int t = 1; t < threads; ++t) seats_[t].after(working, [] { std::this_thread::yield(); });
  }

  /// For each other thread, until dismiss().
  void help(int thread) {
    Seat& seat = seats_[thread];
    Courtesy courtesy;
    while (seat.after(idle, [&] { courtesy.give_way(); }) != dismissed) {
      if (!seat.accept(working)) continue;
      work(seat.loop, thread);
      seat.set(idle);
      if (courtesy.due()) courtesy.give_way();
    }
  }

  void dismiss() {
    for (Seat& seat : seats_) seat.set(dismissed);
  }

 private:
  using Clock = std::chrono::steady_clock;
  enum State : int { idle, offered, working, dismissed };

  struct Loop {
    IndexedCall piece;
    Index count = 0;
    bool has_more = false;  ///< pieces than threads
  };

  struct alignas(128) Seat {
    std::atomic<int> state = idle;
    Loop loop;

    void set(State next) {
      state = next;
      state.notify_all();
    }
    bool accept(State next) {
      int expected = offered;
      return state == expected && state.compare_exchange_strong(expected, next);
    }
    /// The state once it is not `old`. Waking takes longer than most waits, so this polls before it sleeps.
    template <class Pause>
    int after(State old, const Pause& pause) const {
      const auto patience = Clock::now() + std::chrono::milliseconds(2);
      for (int polls = 1;; ++polls) {
        if (const int now = state; now != old) return now;
        if (polls % 16384 != 0) continue;
        pause();
        if (Clock::now() > patience) state.wait(old);
      }
    }
  };

  void work(const Loop& loop, Index first) {
    for (Index i = first; i < loop.count; i = loop.has_more ? next_++ : loop.count) loop.piece(i);
  }

  std::vector<Seat> seats_;
  alignas(128) std::atomic<Index> next_ = 0;
};

}  // namespace oplearn::detail

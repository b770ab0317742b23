#pragma once

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <string>

#include "oplearn/core/report.hpp"

namespace oplearn::cli {

/// Set by the first Ctrl-C or request to terminate while a ProgressBar lives.
inline volatile std::sig_atomic_t interrupted = 0;

/// Another signal ends the program, unless it comes within half a second: `timeout` sends each of its own twice.
inline void on_interrupt(int raised) {
  static std::atomic<long> first_milliseconds = 0;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const long now = 1000 * time.tv_sec + time.tv_nsec / 1000000;
  long first = 0;
  interrupted = 1;
  if (first_milliseconds.compare_exchange_strong(first, now) || now < first + 500) return;
  std::signal(raised, SIG_DFL);
  std::raise(raised);
}

/// Draws on a terminal once the work has taken a moment, and turns Ctrl-C into a cancel.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label) : label_(std::move(label)) {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, on_interrupt);
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, interrupted != 0 ? on_interrupt : SIG_DFL);
    if (drawn_) std::fputs("\r\033[K", stderr);
  }

  /// Returns false once the user has asked to stop.
  bool show(double fraction) {
    if (terminal_ && watch_.seconds() >= next_) {
      next_ = watch_.seconds() + 0.1;
      drawn_ = true;
      const std::string filled(static_cast<std::size_t>(30 * std::clamp(fraction, 0.0, 1.0)), '#');
      std::fprintf(stderr, "\r%s [%-30s] %3.0f%% %.0f s\033[K", label_.c_str(), filled.c_str(), 100 * fraction,
                   watch_.seconds());
    }
    return interrupted == 0;
  }

  ProgressCallback callback() {
    return [this](const Progress& progress) { return show(progress.fraction); };
  }

 private:
  std::string label_;
  Stopwatch watch_;
  bool terminal_ = isatty(STDERR_FILENO) == 1;
  bool drawn_ = false;
  double next_ = 0.3;
};

}  // namespace oplearn::cli

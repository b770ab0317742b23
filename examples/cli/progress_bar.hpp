#pragma once

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <string>

#include "oplearn/core/report.hpp"

namespace oplearn::cli {

/// Set by the first Ctrl-C or request to terminate while a ProgressBar lives. A second one ends the program.
inline volatile std::sig_atomic_t interrupted = 0;

/// Draws on a terminal once the work has taken a moment, and turns Ctrl-C into a cancel.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label) : label_(std::move(label)) {
    for (const int number : {SIGINT, SIGTERM})
      std::signal(number, [](int raised) {
        interrupted = 1;
        std::signal(raised, SIG_DFL);
      });
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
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

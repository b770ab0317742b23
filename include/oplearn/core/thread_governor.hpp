#pragma once

#include <algorithm>

#include "oplearn/core/parallel.hpp"
#include "oplearn/core/report.hpp"

namespace oplearn {

/// Runs a repeated step on one thread or on all, whichever is faster now. Threads that wait for each other in every
/// step lose when the step is tiny or another program has a core. The choice never changes a result.
class ThreadGovernor {
 public:
  template <class Step>
  void run(const Step& step) {
    if (threads_ == 1) return step();
    const Stopwatch watch;
    if (parallel_) {
      step();
    } else {
      const ThreadScope alone(1);
      step();
    }
    count(watch.seconds());
  }

 private:
  /// Spells in the better mode grow longer, with a short trial of the other between them.
  void count(double seconds) {
    spent_ += seconds;
    ++steps_;
    double& pace = parallel_ ? parallel_pace_ : single_pace_;
    const double other_pace = parallel_ ? single_pace_ : parallel_pace_;
    const bool stalled = other_pace > 0 && spent_ > trial_seconds && spent_ > 1.5 * steps_ * other_pace;
    if (!stalled && spent_ < (trying_ ? trial_seconds : spell_ * std::max(trial_seconds, other_pace))) return;
    pace = spent_ / steps_;
    spent_ = steps_ = 0;
    if (trying_ && pace < other_pace) {
      spell_ = 1;
    } else {
      parallel_ = !parallel_;
      if (trying_) spell_ = std::min(4 * spell_, 256.0);
    }
    trying_ = !trying_;
  }

  static constexpr double trial_seconds = 0.004;

  int threads_ = ThreadScope::available();
  bool parallel_ = false;
  bool trying_ = false;
  double spell_ = 1;  ///< in trials
  double spent_ = 0;
  double steps_ = 0;
  double single_pace_ = 0;  ///< seconds a step
  double parallel_pace_ = 0;
};

}  // namespace oplearn

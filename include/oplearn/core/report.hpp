// What every fit tells its caller, while it runs and when it is done.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "oplearn/core/types.hpp"

namespace oplearn {

enum class StopReason {
  solved,           ///< a closed form, with nothing to iterate
  converged,        ///< no step lowers the loss any further
  iteration_limit,  ///< every planned iteration ran
  no_improvement,   ///< the validation loss stopped falling
  cancelled,        ///< by the progress callback
  diverged,         ///< the loss blew up; the best finite weights are kept
};
constexpr auto names_of(StopReason) {
  return std::array{"solved", "converged", "iteration limit", "no improvement", "cancelled", "diverged"};
}

struct Progress {
  double fraction = 0;  ///< of the planned work, from 0 to 1
  Index iteration = 0;
  double training_loss = missing<>;
  double validation_loss = missing<>;
};

/// Called on the thread that fits. Returning false cancels the fit, which then returns its best model so far.
using ProgressCallback = std::function<bool(const Progress&)>;

/// Losses are mean squared errors of the scaled outputs.
struct FitReport {
  StopReason stop_reason = StopReason::solved;
  Index iterations = 0;
  Index training_samples = 0;
  Index validation_samples = 0;
  double training_loss = missing<>;
  double validation_loss = missing<>;
  double seconds = 0;
  std::vector<Progress> curve;
  std::vector<std::string> notes;  ///< choices made and data left out, one line each
};

template <class Model>
struct Fitted {
  Model model;
  FitReport report;
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace oplearn

// Training the members of an ensemble side by side, each through several stages.
#pragma once

#include <atomic>
#include <cmath>
#include <thread>
#include <vector>

#include "oplearn/data/windows.hpp"
#include "oplearn/fit/trainer.hpp"

namespace oplearn {

/// Sums the progress of many trainings, some on other threads, for the caller's one callback.
class JointProgress {
 public:
  explicit JointProgress(const ProgressCallback& callback) : callback_(callback) {}

  void plan(double work) { planned_ = work; }
  bool cancelled() const { return cancelled_; }
  Index iterations() const { return iterations_; }

  /// For a training that counts as this much of the planned work.
  ProgressCallback part(double work) {
    return [this, work, reported = 0.0](const Progress& progress) mutable {
      const double done = done_ += work * (progress.fraction - std::exchange(reported, progress.fraction));
      const Index iteration = ++iterations_;
      if (callback_ && std::this_thread::get_id() == owner_ && !cancelled_) {
        cancelled_ =
            !callback_({std::min(1.0, done / planned_), iteration, progress.training_loss, progress.validation_loss});
      }
      return !cancelled_;
    };
  }

 private:
  const ProgressCallback& callback_;
  double planned_ = 1;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<double> done_ = 0;
  std::atomic<Index> iterations_ = 0;
  std::atomic<bool> cancelled_ = false;
};

/// One member on its way through the stages.
template <class Scalar>
struct MemberTraining {
  Vector<Scalar> parameters;
  std::uint64_t seed;
  /// The weights' prior precision: weight decay is this times the error so far, over the number of windows.
  /// So clean or plentiful data is fitted closely, and little or noisy data is not.
  double prior = 2;
  bool diverged = false;
  std::vector<Progress> curve;  ///< training losses over all stages

  MemberTraining(const Network<Scalar>& network, std::uint64_t fit_seed, Index member)
      : seed(Random(fit_seed, 100 + member).bits()) {
    Random random(seed);
    parameters = network.initial_parameters(random);
  }

  /// The windows' error weights must make an error of 1 that of a plain forecast. `evidence` is how many windows
  /// they count as. Options that are not set here are the trainer's defaults.
  void run(const Network<Scalar>& network, const Windows<Scalar>& windows, double evidence, TrainOptions options,
           JointProgress& progress, double work) {
    if (progress.cancelled()) return;
    const double error = std::fmin(
        1.0, NetworkLoss<Scalar>(network, windows.thinned(16000 / windows.shape().horizon + 1)).value(parameters));
    options.weight_decay += prior * error / evidence;
    options.seed = seed++;
    options.threads = 0;
    options.progress = progress.part(work);
    const FitReport report = train(network, parameters, windows, nullptr, options);
    diverged = diverged || report.stop_reason == StopReason::diverged;
    const Index before = curve.empty() ? 0 : curve.back().iteration;
    for (Progress point : report.curve) {
      point.iteration += before;
      curve.push_back(point);
    }
  }
};

template <class Scalar>
Vector<Scalar> joined_parameters(const std::vector<MemberTraining<Scalar>>& members) {
  const Index size = members[0].parameters.size();
  Vector<Scalar> joined(std::ssize(members) * size);
  for (Index i = 0; i < std::ssize(members); ++i) joined.segment(i * size, size) = members[i].parameters;
  return joined;
}

template <class Scalar>
FitReport joint_report(const std::vector<MemberTraining<Scalar>>& members, const JointProgress& progress) {
  FitReport report{
      .stop_reason = StopReason::iteration_limit, .iterations = progress.iterations(), .curve = members.back().curve};
  for (const auto& member : members) {
    if (member.diverged) report.stop_reason = StopReason::diverged;
  }
  if (progress.cancelled()) report.stop_reason = StopReason::cancelled;
  return report;
}

}  // namespace oplearn

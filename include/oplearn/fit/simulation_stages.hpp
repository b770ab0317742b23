#pragma once

#include <algorithm>
#include <vector>

#include "oplearn/fit/fit_forecaster.hpp"
#include "oplearn/fit/member_training.hpp"
#include "oplearn/fit/simulate.hpp"
#include "oplearn/models/recurrent_ensemble.hpp"

namespace oplearn::detail {

/// The stages that one member can go through: the same network, unrolled over windows of two lengths.
template <class Scalar>
class SimulationStages {
 public:
  using Member = MemberTraining<Scalar>;
  static constexpr Index round_residuals = 10'000;

  SimulationStages(const TrainingWindows<Scalar>& data, const RecurrentBranchArchitecture& architecture,
                   const TrainOptions& first_stage, JointProgress& progress)
      : signals_(data.all().signals()),
        cut_(data.cut()),
        first_stage_(first_stage),
        progress_(progress),
        long_(long_windows(data.shape())),
        short_(signals_, with_horizon(divide_up(long_.shape().horizon, 3))),
        long_network_(long_.shape(), architecture),
        short_network_(short_.shape(), architecture),
        stepper_(with_horizon(1), {architecture}) {
    // The root's guess of the state is rough, and in a long run only the branch counts.
    long_.error_weights.setOnes(long_.shape().forecast_size());
    long_.error_weights.head(std::min<Index>(long_.shape().horizon / 4, 40) * data.shape().outputs)
        .setConstant(Scalar(0.2));
  }

  const Network<Scalar>& network() const { return long_network_; }
  /// So much that a round of Levenberg-Marquardt sees only a part.
  bool plentiful() const { return cut_ * long_.shape().outputs > 2 * round_residuals; }

  void start(Member& member) const {
    run(member, short_network_, before_cut(short_), first_stage_, 2);
    descend(member, false);
  }

  /// Adam on the long windows.
  void descend(Member& member, bool on_all) const {
    const TrainOptions options{
        .iterations = first_stage_.iterations / 3, .learning_rate = 0.3 * first_stage_.learning_rate, .batch_size = 8};
    run(member, long_network_, on_all ? long_ : before_cut(long_), options, 1);
  }

  /// A round of Levenberg-Marquardt, which finds what Adam cannot and overfits little data.
  void refine(Member& member, bool on_all) const {
    const Windows<Scalar> windows = on_all ? long_ : before_cut(long_);
    const Index span = long_.shape().horizon;
    const Index residuals = (on_all ? 10 : 1) * round_residuals;
    const Index count =
        std::max<Index>(4, std::min(residuals / long_.shape().forecast_size(), 3 * windows.count() / span));
    const TrainOptions options{.optimiser = Optimiser::levenberg_marquardt, .iterations = first_stage_.iterations / 60};
    run(member, long_network_, windows.thinned(count), options, plentiful() ? (on_all ? 30 : 3) : 1);
  }

  /// The mean squared error of each output, scaled, in free runs over every unbroken stretch of the signals. Only
  /// the rows after the cut count, unless `on_all` or there are none.
  Eigen::ArrayXd free_run_errors(const Vector<Scalar>& parameters, bool on_all) const {
    Signals<Scalar> simulated = signals_;
    const RowSet origins = signals_.origins(stepper_.shape(), true);
    Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(stepper_.shape().outputs);
    double count = 0;
    origins.for_each_run([&](Index first, Index end) {
      free_run<Scalar>(stepper_, {parameters.data(), nullptr}, simulated, first + 1, end + 1);
    });
    for (const Index origin : origins.list()) {
      if (!on_all && cut_ < signals_.rows() && origin < cut_) continue;
      sums += (simulated.measured.row(origin + 1) - signals_.measured.row(origin + 1))
                  .template cast<double>()
                  .array()
                  .square()
                  .transpose();
      ++count;
    }
    return sums.isFinite().select(sums / count, infinity<>);
  }

 private:
  WindowShape with_horizon(Index horizon) const {
    WindowShape shape = long_.shape();
    shape.horizon = horizon;
    return shape;
  }

  /// As long as 256 samples, if that leaves most rows in some window.
  Windows<Scalar> long_windows(WindowShape shape) const {
    shape.horizon = 1;
    const auto most = std::ssize(signals_.require_origins(shape));
    for (shape.horizon = std::clamp<Index>(most / 4, 1, 256); 2 * std::ssize(signals_.origins(shape, true)) < most;) {
      shape.horizon = shape.horizon * 2 / 3;
    }
    return {signals_, shape};
  }

  Windows<Scalar> before_cut(const Windows<Scalar>& windows) const {
    const Windows<Scalar> part = windows.within(0, cut_);
    return part.count() > 0 ? part : windows;
  }

  void run(Member& member, const Network<Scalar>& network, const Windows<Scalar>& windows, const TrainOptions& options,
           double work) const {
    const Index evidence = std::min(signals_.rows(), windows.count() * windows.shape().horizon);
    member.run(network, windows, static_cast<double>(evidence), options, progress_, work);
  }

  const Signals<Scalar>& signals_;
  Index cut_;
  const TrainOptions& first_stage_;
  JointProgress& progress_;
  Windows<Scalar> long_;
  Windows<Scalar> short_;
  RecurrentBranch<Scalar> long_network_;
  RecurrentBranch<Scalar> short_network_;
  RecurrentEnsemble<Scalar> stepper_;
};

}  // namespace oplearn::detail

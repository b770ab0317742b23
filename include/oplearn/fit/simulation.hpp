// A Causal-DeepONet trained for free-run simulation. docs/forecasting.md describes the method.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/fit/simulation_stages.hpp"

namespace oplearn {

/// The task's horizon may be left 0. It only sets how far predict() looks, and is then 16.
struct SimulationOptions {
  std::optional<Index> history;  ///< past samples from which the root sets the first state; 8 if there are enough rows
  std::optional<Gate> gate;      ///< step or strict
  std::optional<Index> order;    ///< states besides the outputs
  std::vector<Index> hidden = {16};
  Activation activation = Activation::tanh;
  Index members = 4;                 ///< starts; those that simulate badly are dropped
  double validation_fraction = 0.2;  ///< the end of the data
  /// Each member's first stage. The later stages' iterations are in proportion.
  TrainOptions training{.iterations = 1500, .batch_size = 32};

  Forecasting completed(Forecasting task) const {
    if (task.horizon == 0) task.horizon = 16;
    return task;
  }
};

namespace detail {

/// A member with its free-run error on the validation rows, and whether Levenberg-Marquardt still lowers that.
template <class Scalar>
struct Simulator {
  MemberTraining<Scalar> member;
  double error = infinity<>;
  bool refining = true;

  /// Keeps the stage's result only if it simulates better.
  template <class Stage>
  bool attempt(const SimulationStages<Scalar>& stages, bool on_all, const Stage& stage) {
    const Vector<Scalar> before = member.parameters;
    stage();
    const double after = stages.free_run_errors(member.parameters, on_all).mean();
    if (after >= error && std::isfinite(error)) {
      member.parameters = before;
      return false;
    }
    error = after;
    return true;
  }
};

/// Takes the members through the stages, from `earlier` parameters unless those are empty.
template <class Scalar>
Fitted<Forecaster<Scalar>> train_simulators(const TrainingWindows<Scalar>& data,
                                            const RecurrentBranchArchitecture& architecture, Index member_count,
                                            const Vector<Scalar>& earlier, const TrainOptions& training) {
  JointProgress progress(training.progress);
  const SimulationStages<Scalar> stages(data, architecture, training, progress);
  const auto starts = static_cast<double>(member_count);
  progress.plan(stages.plentiful() ? 6 * starts + 42 : 9 * starts);
  std::vector<Simulator<Scalar>> kept;
  for (Index i = 0; i < member_count; ++i) kept.push_back({{stages.network(), training.seed, i}});
  const auto for_each_kept = [&](const auto& work) { parallel_for(std::ssize(kept), [&](Index i) { work(kept[i]); }); };
  const auto members = [&] {
    std::vector<MemberTraining<Scalar>> all;
    all.reserve(kept.size());
    for (const auto& one : kept) all.push_back(one.member);
    return all;
  };
  const auto ensemble = [&] {
    return std::make_shared<const RecurrentEnsemble<Scalar>>(
        data.shape(), RecurrentEnsembleArchitecture{architecture, std::ssize(kept)});
  };

  const Index size = stages.network().sizes().parameters;
  Progress start;
  for (Index i = 0; i * size < earlier.size(); ++i) {
    kept[i].attempt(stages, false, [&] { kept[i].member.parameters = earlier.segment(i * size, size); });
    start.validation_loss = std::fmin(start.validation_loss, kept[i].error);
  }
  for_each_kept([&](auto& one) { one.attempt(stages, false, [&] { stages.start(one.member); }); });
  for (int round = 0; round < 5; ++round) {
    for_each_kept([&](auto& one) {
      if (one.refining) one.refining = one.attempt(stages, false, [&] { stages.refine(one.member, false); });
    });
    // With plenty of data, time is better spent on the best member than on an average.
    std::stable_sort(kept.begin(), kept.end(), [](const auto& a, const auto& b) { return a.error < b.error; });
    while (kept.size() > 1 && (stages.plentiful() || kept.back().error > 4 * kept.front().error)) kept.pop_back();
  }
  std::optional<HeldOut> held_out = data.validated_model(ensemble(), joined_parameters(members())).parts().held_out;
  const Eigen::ArrayXd errors = stages.free_run_errors(kept[0].member.parameters, false);

  for_each_kept([&](auto& one) {
    one.error = stages.free_run_errors(one.member.parameters, true).mean();
    const bool refine = one.refining || stages.plentiful();
    one.attempt(stages, true, [&] { refine ? stages.refine(one.member, true) : stages.descend(one.member, true); });
  });

  FitReport report = joint_report(members(), progress);
  report.training_samples = data.all().signals().rows();
  report.validation_samples = report.training_samples - data.cut();
  report.validation_loss = errors.mean();
  report.curve.insert(report.curve.begin(), start);
  Forecaster<Scalar> model = data.model(ensemble(), joined_parameters(members()), std::move(held_out));
  report.notes.push_back(text("kept ", kept.size(), " of ", member_count,
                              " networks; simulate with a warm-up of at least ", data.shape().history + 1, " rows"));
  for (Index j = 0; j < errors.size() && report.validation_samples > 0; ++j) {
    report.notes.push_back(text("the best one's free-run RMSE of ", model.task().outputs[j],
                                " on the validation rows is ",
                                std::sqrt(errors(j)) * model.parts().scalers.measured.scale(j)));
  }
  return {std::move(model), std::move(report)};
}

}  // namespace detail

template <class Scalar>
Fitted<Forecaster<Scalar>> fit_signals(Signals<Scalar> signals, const SimulationOptions& options) {
  const ThreadScope threads(options.training.threads);
  options.training.check();
  require(signals.task.states.empty(), "a simulation cannot read further states; make them outputs or leave them out");
  require_range("the number of members", options.members, 1, 64);
  const Index history = options.history ? *options.history : std::min<Index>(8, longest_history(signals));
  const TrainingWindows<Scalar> data(std::move(signals), history, options.validation_fraction);
  // Over many steps a linear model's errors would hide what an input does at once.
  RecurrentBranchArchitecture architecture =
      member_architecture(structure_ridge(data.all().signals(), history, 4), options);
  architecture.root_hidden = {4};

  return detail::train_simulators<Scalar>(data, architecture, options.members, {}, options.training);
}

}  // namespace oplearn

// What linear regressions can tell about a plant before any network is trained.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "oplearn/fit/forward_ridge.hpp"

namespace oplearn {

/// The longest history that a fit chooses by itself. A simulation's usual warm-up of 50 rows covers it.
inline constexpr Index automatic_history_limit = 48;

/// Windows that a regression sums over, at most.
inline constexpr Index ridge_window_limit = 50'000;

/// The longest history worth trying: it costs few windows, and leaves several windows for each weight.
template <class Scalar>
Index longest_history(const Signals<Scalar>& signals) {
  const Index channels = signals.measured.cols() + signals.inputs.cols();
  const auto windows = std::ssize(signals.require_origins(WindowShape::of(signals.task, 0)));
  Index history = std::min({automatic_history_limit, windows / (8 * channels), 400 / channels});
  while (10 * std::ssize(signals.origins(WindowShape::of(signals.task, history), true)) < 8 * windows) {
    history = history * 2 / 3;
  }
  return history;
}

/// The shortest history that forecasts about as well as any.
inline Index choose_history(const ForwardRidge& ridge, bool strict) {
  std::vector<Index> lengths;
  for (Index length = 0; length < ridge.shape().history; length += std::max<Index>(1, length / 2)) {
    lengths.push_back(length);
  }
  lengths.push_back(ridge.shape().history);
  std::vector<double> scores(lengths.size());
  parallel_for(std::ssize(lengths), [&](Index i) {
    scores[i] = ridge.choose_penalties({lengths[i], Levels::all, strict}, 100).errors.log().mean();
  });
  const double good = *std::min_element(scores.begin(), scores.end()) + 0.03;
  return lengths[std::find_if(scores.begin(), scores.end(), [&](double score) { return score <= good; }) -
                 scores.begin()];
}

/// Whether the inputs that go with an output sample are a controller's answer to it, rather than its cause.
/// That takes two signs: past outputs help to predict the inputs, so there is feedback; and the outputs seem to move
/// at once against the way that lasting inputs move them, as they do when feedback is negative.
inline bool shows_controller(const ForwardRidge& ridge, Index history) {
  const WindowShape& shape = ridge.shape();
  const Matrix<double>& sums = ridge.sums();
  const double windows = sums(ridge.constant(), ridge.constant());
  std::vector<Index> next_inputs(shape.inputs);
  std::iota(next_inputs.begin(), next_inputs.end(), shape.inputs_at(1));
  // The covariance of what these features leave unexplained of the next change of the inputs.
  const auto surprise = [&](const std::vector<Index>& features) {
    const Matrix<double> gram = sums(features, features);
    const Cholesky<double> factor(view(gram), 1e-6 * windows);
    const Matrix<double> cross = sums(next_inputs, features);
    Matrix<double> left = sums(next_inputs, next_inputs);
    for (Index j = 0; j < shape.inputs && factor.positive(); ++j)
      left.col(j) -= cross.lazyProduct(factor.solve(cross.row(j)));
    return left;
  };
  std::vector<Index> past = ridge.features_of({history, Levels::all, true});
  past.resize(past.size() - (shape.horizon - 1) * shape.inputs);
  const Matrix<double> unexplained = surprise(past);
  const auto measured_terms =
      static_cast<double>(std::erase_if(past, [&](Index i) { return i < shape.measured_at(1); }));
  const Eigen::ArrayXd gain = surprise(past).diagonal().array() - unexplained.diagonal().array();
  // Three times what as many useless terms would gain.
  if (!(gain > (0.01 + 3 * measured_terms / windows) * unexplained.diagonal().array() + 1e-9 * windows).any())
    return false;

  const Vector<double> penalties = Vector<double>::Constant(shape.outputs, 1e-3);
  const auto weights = ridge.fit({history, Levels::all, false}, penalties, ridge.folds());
  double agreement = 0;
  for (Index j = 0; j < shape.outputs; ++j) {
    const RowVector<double> push =
        weights.row(j).segment(shape.inputs_at(0), shape.inputs).cwiseProduct(ridge.changes().inputs);
    agreement += weights.row(j).segment(shape.inputs_at(1), shape.inputs).lazyProduct(unexplained).dot(push) /
                 (sums(ridge.target(j), ridge.target(j)) + 1e-300);
  }
  return agreement < 0;
}

/// Whether to keep the input at a step from the forecast for that step: yes, unless it helps and is a cause.
inline bool needs_strict_gates(const ForwardRidge& ridge, Index history) {
  const Eigen::ArrayXd open = ridge.choose_penalties({history, Levels::all, false}).errors;
  const Eigen::ArrayXd strict = ridge.choose_penalties({history, Levels::all, true}).errors;
  return !(open < 0.98 * strict).any() || shows_controller(ridge, history);
}

/// The terms to fall back on outside the training data: changes alone, unless the plant plainly does not care about
/// the level of its outputs and does care about that of its inputs, as an integrator does.
inline RidgeTerms safe_terms(const ForwardRidge& ridge, Index history, bool strict) {
  const auto errors = [&](Levels levels) { return ridge.choose_penalties({history, levels, strict}).errors; };
  const Eigen::ArrayXd driven = errors(Levels::inputs);
  const bool integrates = (driven < 1.2 * errors(Levels::all)).all() && (driven < 0.4 * errors(Levels::none)).any();
  return {history, integrates ? Levels::inputs : Levels::none, strict};
}

}  // namespace oplearn

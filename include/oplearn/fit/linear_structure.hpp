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

/// Whether past measurements help to predict the inputs, which shows feedback; and the covariance of what the whole
/// past leaves unexplained of the inputs' next change.
struct InputSurprise {
  bool feedback;
  Matrix<double> covariance;
};

inline InputSurprise input_surprise(const ForwardRidge& ridge, Index history) {
  const WindowShape& shape = ridge.shape();
  const Matrix<double>& sums = ridge.sums();
  const double windows = sums(ridge.constant(), ridge.constant());
  std::vector<Index> next_inputs(shape.inputs);
  std::iota(next_inputs.begin(), next_inputs.end(), shape.inputs_at(1));
  const auto unexplained_by = [&](const std::vector<Index>& features) {
    const Matrix<double> cross = sums(features, next_inputs);
    const Matrix<double> weights = solve_shifted(sums(features, features), 1e-6 * windows, cross);
    return Matrix<double>(sums(next_inputs, next_inputs) - transposed_product(view(cross), view(weights)));
  };
  std::vector<Index> past = ridge.features_of({history, Levels::all, true});
  past.resize(past.size() - (shape.horizon - 1) * shape.inputs);
  const Matrix<double> covariance = unexplained_by(past);
  const auto measured_terms =
      static_cast<double>(std::erase_if(past, [&](Index i) { return i < shape.measured_at(1); }));
  const Eigen::ArrayXd gain = unexplained_by(past).diagonal() - covariance.diagonal();
  // Three times what as many useless terms would gain.
  const double chance = 0.01 + 3 * measured_terms / windows;
  return {(gain > chance * covariance.diagonal().array() + 1e-9 * windows).any(), covariance};
}

/// Whether to keep the input at a step from the forecast for that step: yes, unless it helps and is a cause.
///
/// A controller's answer to an output helps too. Negative feedback gives it away: the outputs seem to move at once
/// against the way that lasting inputs move them. A plant can do that as well, so it is believed if the help is
/// great and nothing shows feedback.
inline bool needs_strict_gates(const ForwardRidge& ridge, Index history) {
  const WindowShape& shape = ridge.shape();
  const RidgeTerms open{history, Levels::all, false};
  const Eigen::ArrayXd ratio =
      ridge.choose_penalties(open).errors / ridge.choose_penalties({history, Levels::all, true}).errors;
  if (!(ratio < 0.98).any()) return true;
  const InputSurprise surprise = input_surprise(ridge, history);
  if ((ratio < 0.5).any() && !surprise.feedback) return false;

  const ForwardRidge::Weights weights = ridge.fit(open, Vector<double>::Constant(shape.outputs, 1e-3), ridge.folds());
  double agreement = 0;
  for (Index j = 0; j < shape.outputs; ++j) {
    const RowVector<double> at_once = weights.row(j).segment(shape.inputs_at(1), shape.inputs);
    const RowVector<double> lasting =
        weights.row(j).segment(shape.inputs_at(0), shape.inputs).cwiseProduct(ridge.changes().inputs);
    agreement += at_once.lazyProduct(surprise.covariance).dot(lasting) /
                 (ridge.sums()(ridge.target(j), ridge.target(j)) + 1e-300);
  }
  return agreement < 0;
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

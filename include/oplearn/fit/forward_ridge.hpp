// Causal ridge regression of each step's change, validated forward in time.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "oplearn/data/windows.hpp"
#include "oplearn/math/cholesky.hpp"
#include "oplearn/models/change_features.hpp"

namespace oplearn {

/// The usual changes of scaled signals. A channel that hardly moves counts as moving by a thousandth.
template <class Scalar>
ChangeFeatures<double> usual_changes(const Signals<Scalar>& signals) {
  const auto of = [&](const Matrix<Scalar>& values) {
    RowVector<double> usual(values.cols());
    for (Index j = 0; j < values.cols(); ++j) {
      double squares = 0;
      double count = 0;
      for (Index row = 1; row < values.rows(); ++row) {
        const double change = values(row, j) - values(row - 1, j);
        if (!signals.continues[row] || std::isnan(change)) continue;
        squares += change * change;
        ++count;
      }
      usual(j) = squares == 0 ? 1 : std::clamp(std::sqrt(squares / count), 1e-3, 1.0);
    }
    return usual;
  };
  return {of(signals.measured), of(signals.inputs)};
}

/// The present levels that a regression uses besides the changes. Any of them bring a constant along.
enum class Levels { none, inputs, all };

/// What a regression may use.
struct RidgeTerms {
  Index history = 0;
  Levels levels = Levels::all;
  bool strict = false;
};

/// Sums of products over the windows before each of a few cuts in time, from which any RidgeTerms can be fitted to
/// the past of a cut and scored on what follows it.
class ForwardRidge {
 public:
  static constexpr Index size_limit = 6000;  ///< window values plus forecast values

  /// A regression's weights on ChangeFeatures and a constant, for the change of each forecast value (in rows).
  using Weights = Matrix<double>;

  template <class Scalar>
  ForwardRidge(const Windows<Scalar>& windows, ChangeFeatures<double> changes, const std::vector<Fold>& folds)
      : shape_(windows.shape()), changes_(std::move(changes)) {
    require(shape_.window_size() + shape_.forecast_size() <= size_limit, "a window and its forecast have ",
            shape_.window_size() + shape_.forecast_size(), " values, over the limit of ", size_limit,
            "; shorten the horizon or the history, or use --for-simulation");
    // The sets overlap, so the windows are cut wherever a set begins or ends, and each stretch is summed once.
    std::vector<RowSet> sets;
    sets.reserve(2 * folds.size() + 1);
    for (const Fold& fold : folds) sets.push_back(windows.before(fold).origins());
    sets.push_back(windows.origins());
    for (const Fold& fold : folds) sets.push_back(windows.during(fold).origins());
    std::vector<Index> cuts;
    for (const RowSet& set : sets) {
      if (!set.empty()) cuts.insert(cuts.end(), {set[0], set.back() + 1});
    }
    std::sort(cuts.begin(), cuts.end());
    const Index size = target(shape_.forecast_size());
    past_.assign(folds.size() + 1, Matrix<double>::Zero(size, size));
    future_.assign(folds.size(), past_[0]);
    for (std::size_t c = 1; c < cuts.size(); ++c) {
      const RowSet stretch = windows.origins().between(cuts[c - 1], cuts[c]);
      if (stretch.empty()) continue;
      const Matrix<double> sums = sums_of(Windows<Scalar>(windows.signals(), shape_, stretch));
      for (std::size_t s = 0; s < sets.size(); ++s) {
        const bool within = !sets[s].empty() && sets[s][0] <= stretch[0] && stretch[0] <= sets[s].back();
        if (within) (s < past_.size() ? past_[s] : future_[s - past_.size()]) += sums;
      }
    }
  }

  const WindowShape& shape() const { return shape_; }
  const ChangeFeatures<double>& changes() const { return changes_; }
  Index folds() const { return std::ssize(future_); }

  /// Fitted to the past of a fold, or to everything if `fold` is folds(). Penalties are per output, and per window.
  Weights fit(const RidgeTerms& terms, const Vector<double>& penalties, Index fold) const {
    const Matrix<double>& sums = past_[fold];
    const std::vector<Index> used = features_of(terms);
    std::vector<Index> targets(shape_.forecast_size());
    std::iota(targets.begin(), targets.end(), target(0));
    Weights weights = Weights::Zero(shape_.forecast_size(), constant() + 1);
    Matrix<double> solutions;
    for (Index j = 0; j < shape_.outputs; ++j) {
      if (j == 0 || penalties(j) != penalties(j - 1)) {
        Matrix<double> gram = sums(used, used);
        gram.diagonal().array() += penalties(j) * sums(constant(), constant());
        const Matrix<double> upper = cholesky(std::move(gram));
        solutions = sums(used, targets);
        solve_transposed(view(upper), view(solutions));
        // Each step's features are the first of the next step's, so cutting here solves with the leading block.
        for (Index value = 0; value < solutions.cols(); ++value) {
          solutions.col(value).tail((shape_.horizon - 1 - value / shape_.outputs) * shape_.inputs).setZero();
        }
        solve_upper(view(upper), view(solutions));
      }
      for (Index value = j; value < solutions.cols(); value += shape_.outputs) {
        for (Index i = 0; i < solutions.rows(); ++i) weights(value, used[i]) = solutions(i, value);
      }
    }
    return weights;
  }

  struct Choice {
    Vector<double> penalties;
    Eigen::ArrayXd errors;  ///< per output: the squared error after the cuts, over that of persistence
  };

  /// The penalty of each output that does best after the cuts; the larger one where it makes little difference.
  Choice choose_penalties(const RidgeTerms& terms, double spacing = 10) const {
    Choice best{Vector<double>::Constant(shape_.outputs, 0.1), Vector<double>::Ones(shape_.outputs)};
    if (folds() == 0) return best;
    const auto errors_with = [&](double penalty) {
      Vector<double> sum = Vector<double>::Constant(shape_.outputs, 1e-300);
      for (Index fold = 0; fold < folds(); ++fold) {
        sum += squared_errors(fit(terms, Vector<double>::Constant(shape_.outputs, penalty), fold), future_[fold]);
      }
      return sum;
    };
    const Vector<double> persistence = errors_with(1e30);
    best.errors.setConstant(infinity<>);
    for (double penalty = 10; penalty > 1e-11; penalty /= spacing) {
      // The sums cannot resolve errors below the floor that is added here.
      const Vector<double> errors = errors_with(penalty).cwiseQuotient(persistence).array() + 1e-12;
      for (Index j = 0; j < shape_.outputs; ++j) {
        if (!(errors(j) < 0.99 * best.errors(j))) continue;
        best.errors(j) = errors(j);
        best.penalties(j) = penalty;
      }
    }
    return best;
  }

  /// The same regression as a map from a window and a constant to the forecast, for CausalLinear.
  Matrix<double> window_map(const Weights& weights) const {
    Matrix<double> map = Matrix<double>::Zero(weights.rows(), weights.cols());
    changes_.backward(shape_, view(weights).middle_cols(0, constant()), view(map));
    map.rightCols(1) = weights.rightCols(1);
    for (Index value = 0; value < map.rows(); ++value) map(value, shape_.measured_at(0) + value % shape_.outputs) += 1;
    return map;
  }

  /// Over all windows: the sums of products of the features, the constant and the changes to forecast, in that order.
  const Matrix<double>& sums() const { return past_.back(); }
  Index constant() const { return shape_.window_size(); }
  Index target(Index value) const { return constant() + 1 + value; }

  /// Ordered so that the inputs of later steps come later.
  std::vector<Index> features_of(const RidgeTerms& terms) const {
    std::vector<Index> used;
    const auto add = [&](Index first, Index end) {
      for (Index i = first; i < end; ++i) used.push_back(i);
    };
    if (terms.levels == Levels::all) add(shape_.measured_at(0), shape_.measured_at(1));
    if (terms.levels != Levels::none) {
      add(constant(), constant() + 1);
      add(shape_.inputs_at(0), shape_.inputs_at(1));
    }
    add(shape_.measured_at(-terms.history), shape_.measured_at(0));
    add(shape_.inputs_at(-terms.history), shape_.inputs_at(0));
    add(shape_.inputs_at(1), shape_.inputs_at(shape_.horizon + (terms.strict ? 0 : 1)));
    return used;
  }

 private:
  /// The features, the constant and the changes to forecast, of the windows from `first` on.
  template <class Scalar>
  void write_rows(const Windows<Scalar>& windows, Index first, View<double> rows) const {
    Matrix<Scalar> samples(rows.rows, rows.cols);
    for (Index i = 0; i < rows.rows; ++i) {
      windows.write_input(first + i, &samples(i, 0));
      windows.write_target(first + i, &samples(i, target(0)));
      rows(i, constant()) = samples(i, constant()) = 1;
    }
    Matrix<double> scratch;
    const View<const double> block = in_double<Scalar>(view(samples), scratch);
    changes_.forward(shape_, block, rows.middle_cols(0, constant()));
    for (Index value = 0; value < shape_.forecast_size(); ++value) {
      const Index present = shape_.measured_at(0) + value % shape_.outputs, outcome = target(value);
      for (Index i = 0; i < rows.rows; ++i) rows(i, outcome) = block(i, outcome) - block(i, present);
    }
  }

  template <class Scalar>
  Matrix<double> sums_of(const Windows<Scalar>& windows) const {
    const Index size = target(shape_.forecast_size());
    Matrix<double> sums = Matrix<double>::Zero(size, size);
    Matrix<double> rows(std::min<Index>(windows.count(), 512), size);
    for (Index start = 0; start < windows.count(); start += rows.rows()) {
      const Index count = std::min(rows.rows(), windows.count() - start);
      // The features are made a column at a time, so from few enough rows to stay in the first cache.
      parallel_blocks(count, 32, [&](Index first, Index some) {
        write_rows(windows, start + first, view(rows).middle_rows(first, some));
      });
      add_gram(view(rows).middle_rows(0, count), sums);
    }
    return sums.selfadjointView<Eigen::Upper>();
  }

  /// Per output, summed over the steps and the windows of `sums`.
  Vector<double> squared_errors(const Weights& weights, const Matrix<double>& sums) const {
    const Index size = weights.cols();
    Matrix<double> products(weights.rows(), size);
    multiply(view(weights), view(sums).middle_rows(0, size).middle_cols(0, size), view(products));
    Vector<double> errors = Vector<double>::Zero(shape_.outputs);
    for (Index value = 0; value < weights.rows(); ++value) {
      const double gain = weights.row(value).dot(2 * sums.row(target(value)).head(size) - products.row(value));
      errors(value % shape_.outputs) += std::max(0.0, sums(target(value), target(value)) - gain);
    }
    return errors;
  }

  WindowShape shape_;
  ChangeFeatures<double> changes_;
  std::vector<Matrix<double>> past_;  ///< of each fold, and last of everything
  std::vector<Matrix<double>> future_;
};

}  // namespace oplearn

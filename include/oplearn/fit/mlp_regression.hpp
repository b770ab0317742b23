// Fits a multilayer perceptron whose last layer is solved for exactly. The layers below it are either random, at the
// best of a few scales, or trained; held-out rows decide.
#pragma once

#include <limits>
#include <utility>

#include "oplearn/fit/guarded_training.hpp"
#include "oplearn/math/ridge.hpp"
#include "oplearn/math/row_space.hpp"
#include "oplearn/nn/mlp_network.hpp"
#include "oplearn/nn/weighted_network.hpp"

namespace oplearn::detail {

/// Rows in random order, of which the first `held_out` are kept from the optimiser. Inputs are standardised.
template <class Scalar>
struct RegressionData {
  Matrix<Scalar> inputs;
  Matrix<double> targets;
  Vector<double> weights;
  Index held_out = 0;
};

/// The least ridge for features that were computed in this precision.
template <class Scalar>
inline constexpr double smallest_ridge = std::is_same_v<Scalar, float> ? 1e-10 : 1e-14;

template <class Scalar>
struct MlpFit {
  Vector<Scalar> hidden;  ///< the parameters below the last layer
  RidgeFit last;

  Vector<Scalar> parameters() const {
    Vector<Scalar> all(hidden.size() + last.solution.size());
    all.head(hidden.size()) = hidden;
    all.tail(last.solution.size()) = flat(view(last.solution)).template cast<Scalar>();
    return all;
  }
};

template <class Scalar>
class MlpRegression {
 public:
  using Result = MlpFit<Scalar>;

  MlpRegression(const RegressionData<Scalar>& data, const std::vector<Index>& hidden, Activation activation)
      : data_(data), network_(data.inputs.cols(), hidden, data.targets.cols(), activation) {
    require(!hidden.empty(), "the network needs a hidden layer");
    require_range("the last hidden layer's width", hidden.back(), 1, 4096);
    const Index rows = std::min(row_limit, data.inputs.rows());
    const Index sensors = data.inputs.cols();
    const Index limit = std::min({sensors, rows / 2, Index{64}});
    span_ = row_space(data.inputs.topRows(rows).template cast<double>(), 1e-4 * std::sqrt(static_cast<double>(sensors)),
                      limit)
                .basis;
    if (span_.rows() == limit) span_.resize(0, 0);
  }

  /// Notes what was done in the report, with the losses as mean squares of the targets.
  Result run(const TrainOptions& options, FitReport& report) const {
    auto [best, gain] = random_layers(options.seed);
    const double hope = gain < 0.05 ? 1 : 3;  // nearly linear layers have won where there is little else to learn
    bool trained = false;
    // A short run tells whether training can catch up with the random layers at all.
    TrainOptions trial = options;
    trial.iterations = options.iterations / 25;
    trial.progress = at_fraction(0, options.progress);
    for (const TrainOptions* run : {&std::as_const(trial), &options}) {
      if (run->iterations == 0) continue;
      Result candidate = solve(trained_layers(*run, report), row_limit, data_.held_out);
      const double ratio = candidate.last.error(data_.held_out) / best.last.error(data_.held_out);
      if (ratio < 1) best = std::move(candidate);
      trained = trained || ratio < 1;
      if (!(ratio < hope) || report.stop_reason == StopReason::cancelled) break;
    }
    if (!trained) report.notes.clear();
    if (!trained && report.stop_reason == StopReason::iteration_limit) report.stop_reason = StopReason::solved;
    report.notes.push_back(
        text("solved the last layer exactly, on ", trained ? "trained" : "random", " hidden layers"));
    report.validation_samples = best.last.errors.size();
    report.validation_loss = best.last.mean_square();
    report.training_loss = training_loss(best);
    report.curve.push_back({1, report.iterations, report.training_loss, report.validation_loss});
    return best;
  }

 private:
  static constexpr Index search_limit = 2000;
  static constexpr Index row_limit = 30000;
  static constexpr Index probe_limit = 256;

  const Dense& last_layer() const { return network_.net().layers().back(); }

  /// The last hidden layer's values in the first `count` rows.
  Matrix<double> features(const Vector<Scalar>& parameters, Index count) const {
    Matrix<double> values(count, last_layer().inputs);
    parallel_blocks(count, 64, [&](Index first, Index rows) {
      Matrix<Scalar> below = data_.inputs.middleRows(first, rows);
      for (const Dense& layer : network_.net().layers()) {
        if (&layer == &last_layer()) break;
        Matrix<Scalar> above(rows, layer.outputs);
        layer.forward(parameters.data(), view(below), view(above));
        activate(network_.net().activation(), above.data(), above.data(), above.size());
        below.swap(above);
      }
      values.middleRows(first, rows) = below.template cast<double>();
    });
    return values;
  }

  /// On the first rows. Layers that were trained are judged on the `probes` that they have not seen.
  Result solve(Vector<Scalar> parameters, Index rows, Index probes = 0) const {
    if (span_.size() > 0) {
      auto weights = network_.net().layers()[0].weights(parameters.data()).matrix();
      const Matrix<double> inside = product(span_, weights.template cast<double>());
      weights = transposed_product(view(span_), view(inside)).template cast<Scalar>();
    }
    rows = std::min(rows, data_.inputs.rows());
    RidgeFit last = ridge_regression(features(parameters, rows), data_.targets.topRows(rows), data_.weights.head(rows),
                                     probes > 0 ? std::min(probes, probe_limit) : probe_limit, smallest_ridge<Scalar>);
    return {parameters.head(last_layer().offset), std::move(last)};
  }

  double training_loss(const Result& result) const {
    const Index rows = std::min(probe_limit, data_.inputs.rows());
    Matrix<double> values = padded(features(result.hidden, rows), rows, last_layer().inputs + 1);
    values.rightCols(1).setOnes();
    const Matrix<double> residuals = product(values, result.last.solution) - data_.targets.topRows(rows);
    return residuals.rowwise().squaredNorm().dot(data_.weights.head(rows).cwiseAbs2()) /
           static_cast<double>(residuals.size());
  }

  /// A small gain makes the first layer nearly linear, and a large one makes it sharp. Each unit bends near a sample.
  Vector<Scalar> random_parameters(std::uint64_t seed, double gain) const {
    Random random(seed, 2);
    Vector<Scalar> parameters = network_.initial_parameters(random);
    const Dense& first = network_.net().layers()[0];
    const View<Scalar> weights = first.weights(parameters.data());
    flat(weights) *= static_cast<Scalar>(
        gain * std::sqrt(static_cast<double>(first.inputs + first.outputs) / static_cast<double>(2 * first.inputs)));
    for (Index j = 0; j < first.outputs; ++j) {
      const Scalar* sample = view(data_.inputs).row(random.below(data_.inputs.rows()));
      double bias = random.uniform(-1, 1);
      for (Index i = 0; i < first.inputs; ++i) bias -= sample[i] * weights(i, j);
      first.bias(parameters.data())[j] = static_cast<Scalar>(bias);
    }
    return parameters;
  }

  /// Walks down and, if that does not help, up the gains while the error falls. Returns the best gain too.
  std::pair<Result, double> random_layers(std::uint64_t seed) const {
    constexpr double start = 0.6;
    Result best = solve(random_parameters(seed, start), search_limit);
    double best_gain = start;
    for (const double step : {0.4, 2.5}) {
      if (best_gain != start) break;
      // Below this range the last layer would need more digits than a float has.
      for (double gain = start * step; gain > 0.01 && gain < 200; gain *= step) {
        Result candidate = solve(random_parameters(seed, gain), search_limit);
        if (!(candidate.last.error() < best.last.error())) break;
        best = std::move(candidate);
        best_gain = gain;
      }
    }
    return {data_.inputs.rows() > search_limit ? solve(best.hidden, row_limit) : best, best_gain};
  }

  /// The rows from `first` on for a WeightedNetwork, with the targets centred and divided by `scale`.
  RowSamples<Scalar> samples(Index first, Index count, const RowVector<double>& mean, double scale) const {
    RowSamples<Scalar> rows(Matrix<Scalar>(count, data_.inputs.cols() + 1), Matrix<Scalar>(count, mean.size()));
    for (Index i = 0; i < count; ++i) {
      const double weight = data_.weights[first + i];
      rows.inputs.row(i) << data_.inputs.row(first + i), static_cast<Scalar>(weight);
      rows.targets.row(i) = ((data_.targets.row(first + i) - mean) * (weight / scale)).template cast<Scalar>();
    }
    return rows;
  }

  Vector<Scalar> trained_layers(const TrainOptions& options, FitReport& report) const {
    const Index count = data_.targets.rows();
    const RowVector<double> mean = column_sums(data_.targets) / static_cast<double>(count);
    const double variance =
        std::max((data_.targets.rowwise() - mean).squaredNorm() / static_cast<double>(data_.targets.size()), 1e-20);
    const RowSamples<Scalar> validation = samples(0, data_.held_out, mean, std::sqrt(variance));
    Random random(options.seed);
    Vector<Scalar> parameters = network_.initial_parameters(random);
    FitReport run = train_against_overfitting<Scalar>(
        WeightedNetwork<Scalar>(network_), parameters,
        samples(data_.held_out, count - data_.held_out, mean, std::sqrt(variance)), validation, options);
    for (Progress& point : run.curve) {
      point.training_loss *= variance;
      point.validation_loss *= variance;
    }
    report.stop_reason = run.stop_reason;
    report.iterations = run.iterations;
    report.notes = std::move(run.notes);
    report.curve = std::move(run.curve);
    return parameters;
  }

  const RegressionData<Scalar>& data_;
  MlpNetwork<Scalar> network_;
  /// Of the inputs, if they have few directions. The first layer is made blind to all others, where the solved layer's
  /// large weights would no longer cancel.
  Matrix<double> span_;
};

}  // namespace oplearn::detail

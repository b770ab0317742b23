// Fits the FNO, the LNO and the LSTM to arrays. models/field_grid.hpp tells how arrays become fields.
#pragma once

#include <algorithm>
#include <utility>

#include "oplearn/fit/array_training.hpp"
#include "oplearn/fit/mlp_regression.hpp"

namespace oplearn {

struct FnoOptions {
  Index channels = 16;
  Index layers = 4;
  /// Frequencies from 0 up that are kept along each axis; 0 takes 16 on one axis and 6 on two, if the grid has them.
  Index modes = 0;
  Index head = 0;  ///< the width of the pointwise head; 0 suits it to the channels that go in and come out
  Activation activation = Activation::gelu;
  double padding = 0.125;  ///< zeros after each axis, as a share of its length; 0 suits periodic data
  /// Repeat the inputs along output axes that they lack, instead of treating those axes as channels.
  bool all_axes = false;
  double validation_fraction = 0.1;
  TrainOptions training{.iterations = 3000, .learning_rate = 1e-2, .batch_size = 8};
};

struct LnoOptions {
  Index channels = 8;
  Index layers = 1;
  Index poles = 4;  ///< for each pair of channels, along each axis
  Index modes = 0;  ///< as for the FNO; 0 takes all, up to 128 on one axis and 32 on two
  Index head = 128;
  Activation activation = Activation::sine;
  bool all_axes = false;  ///< as for the FNO
  double validation_fraction = 0.1;
  TrainOptions training{.iterations = 3000, .learning_rate = 1e-2, .batch_size = 8};
};

/// The LSTM runs along one axis of the grid, so an output depends only on the inputs up to its point.
struct LstmOptions {
  Index hidden = 32;
  Index layers = 1;
  double validation_fraction = 0.1;
  TrainOptions training{.iterations = 3000, .learning_rate = 1e-2, .batch_size = 16};
};

namespace detail {

/// Solves for the head's last layer on some training functions, and keeps that if the held-out error falls.
template <class Scalar>
void solve_head(ArrayTraining<Scalar>& training, const Placement<Scalar>& placement, FitReport& report) {
  const auto& network = static_cast<const FieldNetwork<Scalar>&>(*placement.network);
  const Dense& last = network.last_layer();
  if (last.inputs > 2048) return;
  Vector<Scalar> parameters = training.parts.parameters;
  const Vector<Scalar> shared = network.shared_values(parameters);
  const auto rows = training.training_rows(placement);
  const Index points = network.sizes().outputs / last.outputs;
  const Index row_limit = (1 << 23) / (last.inputs + last.outputs);
  const Index functions = std::min(rows.count(), std::max<Index>(64, row_limit / points));
  const Index each = std::clamp<Index>(row_limit / functions, 1, points);
  Matrix<double> features(functions * each, last.inputs), targets(functions * each, last.outputs);
  Vector<double> weights(functions * each);
  parallel_blocks(functions, divide_up(functions, 8), [&](Index first, Index count) {
    Matrix<Scalar> x(1, network.sizes().inputs + 1), y(1, network.sizes().outputs), target = y;
    Matrix<double> by_point(points, last.outputs);
    Matrix<Scalar> scratch = large_matrix<Scalar>(1, network.scratch_size(1));
    for (Index f = first; f < first + count; ++f) {
      rows.write_input(f, x.data());
      rows.write_target(f, target.data());
      const double weight = x(0, x.cols() - 1);
      network.forward({parameters.data(), shared.data()}, view(x), view(y), scratch.data());
      for (Index v = 0; v < y.cols(); ++v) by_point.data()[network.wiring().outputs[v]] = target(0, v) / weight;
      const std::vector<Index> order = Random(f).permutation(points);
      for (Index i = 0; i < each; ++i) {
        const Index row = i * functions + f;  // so that the first rows, the probes, are of many functions
        features.row(row) =
            network.last_features(parameters.data(), scratch.data(), order[i]).matrix().template cast<double>();
        targets.row(row) = by_point.row(order[i]);
        weights[row] = weight;
      }
    }
  });
  const RidgeFit ridge =
      ridge_regression(std::move(features), std::move(targets), weights, 2048, smallest_ridge<Scalar>);
  parameters.segment(last.offset, last.size()) = MlpFit<Scalar>{{}, ridge}.parameters();

  const WeightedNetwork<Scalar> weighted(network);
  const auto validation = training.validation_rows(placement);
  NetworkLoss<Scalar> judge = monitor(weighted, training.held_out > 0 ? validation : rows, 256);
  const double after = judge.value(parameters);
  if (!(after < judge.value(training.parts.parameters))) return;
  training.parts.parameters = parameters;
  report.training_loss = monitor(weighted, rows, 256).value(parameters);
  if (training.held_out > 0) report.validation_loss = after;
  report.curve.push_back({1, report.iterations, report.training_loss, report.validation_loss});
  report.notes.emplace_back("solved the last layer exactly after training");
}

/// `modes` is the user's setting, and `usual_modes` stands for 0 on one axis and on two.
template <class Scalar>
Fitted<OperatorModel<Scalar>> fit_field(const OperatorDataset<Scalar>& data, FieldDesign<Scalar> design, Index modes,
                                        std::array<Index, 2> usual_modes, double validation_fraction,
                                        const TrainOptions& options) {
  ArrayTraining<Scalar> training(data, validation_fraction, options);
  require_shared_queries(data, design.name());
  const FieldGrid<Scalar> grid = design.grid(training.sampling);
  const Shape shape = grid.field_shape();
  FieldArchitecture& architecture = design.architecture;
  const Index most = *std::max_element(shape.begin(), shape.end()) / 2 + 1;
  require(modes >= 0 && modes <= most, "modes is ", modes, " but a grid of ", join(shape, " x "), " points has 1 to ",
          most);
  if (modes == 0) modes = usual_modes[shape.size() - 1];
  for (const Index size : shape) architecture.frequencies.push_back(std::min(2 * modes, size));
  if (architecture.kind == FieldKind::fno) architecture.frequencies.back() = std::min(modes, shape.back() / 2 + 1);
  require_range("the number of channels", architecture.channels, 1, 1 << 10);
  if (architecture.head == 0) {
    architecture.head = std::max(2 * architecture.channels, std::min<Index>(4 * grid.output_channels(), 256));
  }
  training.parts.field = std::move(design);

  const Placement<Scalar> placement = training.place();
  training.choose_scalers(placement.sensor_channels);
  FitReport report = training.train_network(placement, options);
  if (report.iterations > 0 && report.stop_reason != StopReason::cancelled) solve_head(training, placement, report);
  report.notes.push_back(text("the field has ", join(shape, " x "), " points, each with ",
                              training.parts.inputs.channels(), " input and ", grid.output_channels(),
                              " output values"));
  if (grid.thins_inputs())
    report.notes.emplace_back("the inputs have more points than the outputs, and are read at the outputs' only");
  return training.finish(std::move(report));
}

}  // namespace detail

template <class Scalar>
Fitted<OperatorModel<Scalar>> fit(const OperatorDataset<Scalar>& data, const FnoOptions& options) {
  const FieldArchitecture architecture{.kind = FieldKind::fno,
                                       .channels = options.channels,
                                       .layers = options.layers,
                                       .head = options.head,
                                       .activation = options.activation,
                                       .padding = options.padding};
  return detail::fit_field(data, {architecture, options.all_axes}, options.modes, {16, 6}, options.validation_fraction,
                           options.training);
}

template <class Scalar>
Fitted<OperatorModel<Scalar>> fit(const OperatorDataset<Scalar>& data, const LnoOptions& options) {
  const FieldArchitecture architecture{.kind = FieldKind::lno,
                                       .channels = options.channels,
                                       .layers = options.layers,
                                       .poles = options.poles,
                                       .head = options.head,
                                       .activation = options.activation};
  return detail::fit_field(data, {architecture, options.all_axes}, options.modes, {128, 32},
                           options.validation_fraction, options.training);
}

template <class Scalar>
Fitted<OperatorModel<Scalar>> fit(const OperatorDataset<Scalar>& data, const LstmOptions& options) {
  const FieldArchitecture architecture{
      .kind = FieldKind::lstm, .channels = options.hidden, .layers = options.layers, .head = 0};
  return detail::fit_field(data, {architecture}, 0, {1, 1}, options.validation_fraction, options.training);
}

}  // namespace oplearn

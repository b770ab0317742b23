// What every fit of a network to arrays shares: scalers, the split, relative errors, and the finished model.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "oplearn/fit/function_weights.hpp"
#include "oplearn/fit/guarded_training.hpp"
#include "oplearn/fit/operator_evaluation.hpp"
#include "oplearn/models/array_network.hpp"
#include "oplearn/nn/weighted_network.hpp"

namespace oplearn {

namespace detail {

template <class Scalar>
void require_shared_queries(const OperatorDataset<Scalar>& data, std::string_view model) {
  require(!data.has_own_queries(), model, " needs every function at the same query points, but each has its own; ",
          "interpolate them to shared points or use deeponet with a trunk");
}

/// A data set in random order, with the first functions held out, and a weight for each that makes its error relative.
template <class Scalar>
class ArrayTraining {
 public:
  ArrayTraining(const OperatorDataset<Scalar>& functions, double validation_fraction, const TrainOptions& options)
      : data(functions), threads_(options.threads) {
    options.check();
    require_range("the validation fraction", validation_fraction, 0, 0.9);
    data.check();
    sampling = Sampling<Scalar>::of(data);
    order = Random(options.seed, 3).permutation(data.functions());
    held_out = static_cast<Index>(validation_fraction * static_cast<double>(data.functions()));
    const Matrix<double> squares = channel_squares(data);
    weights = function_weights(squares, channel_scales(squares, data.layout.complex_outputs));
  }

  const OperatorDataset<Scalar>& data;
  Sampling<Scalar> sampling;
  std::vector<Index> order;
  Index held_out = 0;
  RowVector<double> weights;  ///< by row of the data
  ArrayNetworkParts<Scalar> parts;

  /// Sensors with the same entry in `sensor_channels` share a mean and a scale.
  void choose_scalers(const std::vector<Index>& sensor_channels) {
    const Index channels = data.layout.channels;
    parts.outputs = Scaler<Scalar>::of_columns({data.outputs.data(), data.outputs.size() / channels, channels});
    const Index count = 1 + *std::max_element(sensor_channels.begin(), sensor_channels.end());
    if (count == data.inputs.cols()) {
      parts.inputs = Scaler<Scalar>::of_columns(view(data.inputs));
      return;
    }
    std::vector<std::vector<Index>> members(count);
    for (Index s = 0; s < data.inputs.cols(); ++s) members[sensor_channels[s]].push_back(s);
    parts.inputs = {RowVector<Scalar>(count), RowVector<Scalar>(count)};
    for (Index c = 0; c < count; ++c) {
      Matrix<Scalar> values(members[c].size(), data.functions());
      for (Index i = 0; i < values.rows(); ++i) values.row(i) = data.inputs.col(members[c][i]).transpose();
      const auto one = Scaler<Scalar>::of_columns({values.data(), values.size(), 1});
      parts.inputs.mean[c] = one.mean[0];
      parts.inputs.scale[c] = one.scale[0];
    }
  }

  /// Scaled functions as a WeightedNetwork takes them, with a function's own queries after its sensors.
  class Rows final : public Samples<Scalar> {
   public:
    Rows(const ArrayTraining& training, const Placement<Scalar>& placement, Index first, Index count)
        : training_(training),
          inputs_(spread_out(training.parts.inputs, placement.sensor_channels)),
          outputs_(
              spread_out(training.parts.outputs, cycle(training.data.outputs.cols(), training.data.layout.channels))),
          first_(first),
          count_(count) {}

    Index count() const override { return count_; }
    void write_input(Index sample, Scalar* input) const override {
      const OperatorDataset<Scalar>& all = training_.data;
      const Index row = training_.order[first_ + sample];
      inputs_.apply(view(all.inputs).row(row), input, all.inputs.cols());
      input += all.inputs.cols();
      if (all.has_own_queries()) {
        const Index size = all.points() * all.queries.cols();
        training_.parts.dense->coordinates->apply(all.queries.data() + row * size, input, size);
        input += size;
      }
      *input = static_cast<Scalar>(training_.weights[row]);
    }
    void write_target(Index sample, Scalar* target) const override {
      const View<const Scalar> outputs = view(training_.data.outputs);
      const Index row = training_.order[first_ + sample];
      outputs_.apply(outputs.row(row), target, outputs.cols);
      flat(View<Scalar>{target, 1, outputs.cols}) *= static_cast<Scalar>(training_.weights[row]);
    }

   private:
    const ArrayTraining& training_;
    Scaler<Scalar> inputs_, outputs_;
    Index first_, count_;
  };

  /// The network of `parts` for this data.
  Placement<Scalar> place() const {
    Placement<Scalar> placement = parts.place(sampling, sampling);
    if (!data.has_own_queries()) return placement;
    placement.network = std::make_shared<OwnQueryDeepONet<Scalar>>(parts.dense->branch_sensors(data.layout),
                                                                   data.points(), data.queries.cols(),
                                                                   data.layout.channels, parts.dense->architecture);
    return placement;
  }
  Rows training_rows(const Placement<Scalar>& placement) const {
    return {*this, placement, held_out, data.functions() - held_out};
  }
  Rows validation_rows(const Placement<Scalar>& placement) const { return {*this, placement, 0, held_out}; }

  /// Trains the parameters in `parts`, from a random start if there are none.
  FitReport train_network(const Placement<Scalar>& placement, const TrainOptions& options) {
    Random random(options.seed);
    if (parts.parameters.size() == 0) parts.parameters = placement.network->initial_parameters(random);
    const Rows validation = validation_rows(placement);
    return train_against_overfitting<Scalar>(WeightedNetwork<Scalar>(*placement.network), parts.parameters,
                                             training_rows(placement), validation, options);
  }

  Fitted<OperatorModel<Scalar>> finish(FitReport report) {
    parts.points = data.points();
    if (!parts.has_trunk()) {
      const Matrix<double> points = data.queries.template cast<double>();
      const Matrix<double> some = data.outputs.topRows(std::min<Index>(16, data.functions())).template cast<double>();
      parts.degrees = Interpolator(points).choose_degrees(points, view(some), data.layout.channels);
    }
    OperatorModel<Scalar> model(std::make_shared<const ArrayNetwork<Scalar>>(std::move(sampling), std::move(parts)));
    report.seconds = watch_.seconds();
    return {std::move(model), std::move(report)};
  }

 private:
  Stopwatch watch_;
  ThreadScope threads_;
};

}  // namespace detail

struct FurtherOptions {
  double validation_fraction = 0.1;
  TrainOptions training{.iterations = 1000, .learning_rate = 1e-3, .batch_size = 16};
};

/// Trains a network further on new functions, keeping its architecture and scalers. The result is no worse than the
/// model was on the `validation_fraction` of them that is held out.
template <class Scalar>
Fitted<OperatorModel<Scalar>> fit_further(const OperatorModel<Scalar>& model, const OperatorDataset<Scalar>& data,
                                          const FurtherOptions& options = {}) {
  const auto* network = model.template as<ArrayNetwork<Scalar>>();
  require(network != nullptr, "a model of the kind ", model.name(), " has no network to train further");
  detail::ArrayTraining<Scalar> training(data, options.validation_fraction, options.training);
  const Sampling<Scalar>& known = model.training();
  require(data.layout.input_shapes == known.layout.input_shapes && data.layout.channels == known.layout.channels &&
              data.queries.cols() == known.queries.cols(),
          "the new functions must have the input shapes, coordinates and channels that the model was trained on");
  require(
      network->parts().has_trunk() || (data.queries.rows() == known.queries.rows() && data.queries == known.queries),
      "the new functions must be given at the model's ", known.queries.rows(), " training queries");
  training.parts = network->parts();
  training.sampling.layout = known.layout;
  return training.finish(training.train_network(training.place(), options.training));
}

}  // namespace oplearn

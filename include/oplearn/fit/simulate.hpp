// Free-run simulation: outputs from inputs alone.
#pragma once

#include <algorithm>

#include "oplearn/models/forecaster.hpp"

namespace oplearn {

/// Overwrites the outputs of scaled signals in rows [first, end) with the network's own, reading no measurement from
/// `first` on. The signals must reach a horizon past `end`, and have the network's history before `first`.
template <class Scalar>
void free_run(const ForecastNetwork<Scalar>& network, Weights<Scalar> weights, Signals<Scalar>& scaled, Index first,
              Index end) {
  const WindowShape& shape = network.shape();
  Matrix<Scalar> window(1, shape.window_size());
  Vector<Scalar> scratch = Vector<Scalar>::Zero(network.scratch_size(1));
  Matrix<Scalar> memory;
  for (Index row = first; row < end; row += shape.horizon) {
    scaled.write_window(shape, row - 1, window.data());
    network.continue_forecast(weights, view(window), {view(scaled.measured).row(row), 1, shape.forecast_size()},
                              scratch.data(), memory);
  }
}

/// The outputs for every row after the first `warm_up`, (rows - warm_up) x outputs. Only the warm-up's measured
/// outputs are read. A model fitted with SimulationOptions carries its state; any other reads its own forecasts.
template <class Scalar>
Matrix<Scalar> simulate(const Forecaster<Scalar>& model, const TimeSeries<Scalar>& log, Index warm_up) {
  const WindowShape& shape = model.shape();
  require(model.task().states.empty(),
          "this model cannot simulate, as it reads states that it does not forecast: ", join(model.task().states));
  require(warm_up > shape.history, "the warm-up is ", warm_up, " rows but this model needs at least ",
          shape.history + 1);
  require(warm_up < log.rows(), "the log has ", log.rows(), " rows, so none is left after a warm-up of ", warm_up);
  Signals<Scalar> signals = model.signals_of({&log, 1});
  const Index start = warm_up - 1 - shape.history;
  for (Index row = start; row < log.rows(); ++row) {
    const auto check = [&](bool holds, const char* fault) {
      require(holds, "a simulation needs an unbroken log, but row ", log.file_row(row), fault);
    };
    check(row == start || signals.continues[row], " follows a gap");
    check(!signals.inputs.row(row).hasNaN(), " lacks an input");
    check(row >= warm_up || !signals.measured.row(row).hasNaN(), " of the warm-up lacks an output");
  }
  signals.hold_inputs(shape.horizon);
  signals.scale(model.parts().scalers);
  free_run(*model.network(), model.weights(), signals, warm_up, log.rows());

  Matrix<Scalar> outputs = signals.measured.middleRows(warm_up, log.rows() - warm_up);
  model.parts().scalers.measured.undo(outputs.data(), outputs.data(), outputs.size());
  for (Index row = 0; row < outputs.rows(); ++row) {
    require(outputs.row(row).allFinite(), "the simulation blew up at row ", log.file_row(warm_up + row),
            "; fit the model for simulation (--for-simulation), on inputs like these");
  }
  return outputs;
}

}  // namespace oplearn

// Forecasts for the rows of a log, as a table.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "oplearn/fit/evaluate_forecaster.hpp"

namespace oplearn {

template <class Scalar>
struct RowForecast {
  Index origin;
  View<const Scalar> values;  ///< horizon x outputs
};

/// As for_each_forecast, with a vector of RowForecast in each call.
template <class Scalar, class Use>
void for_each_forecast_block(const Forecaster<Scalar>& model, const TimeSeries<Scalar>& log, const Use& use) {
  const WindowShape& shape = model.shape();
  Signals<Scalar> signals = model.signals_of({&log, 1});
  const Index rows = signals.rows();
  Index last_measured = rows - 1;
  while (last_measured >= 0 && signals.measured.row(last_measured).hasNaN()) --last_measured;
  const Index planned = rows - 1 - last_measured;
  if (model.network()->causal() && last_measured >= 0 && planned > 0 && planned < shape.horizon) {
    signals.hold_inputs(shape.horizon - planned);
  }

  const RowSet possible = signals.origins(shape, false);
  RowSet origins = possible.between(0, rows - shape.horizon);
  if (last_measured + shape.horizon >= rows && !possible.between(last_measured, last_measured + 1).empty()) {
    origins.add(last_measured, last_measured + 1);
  }
  if (origins.empty()) model.signals_of({&log, 1}).fail_for_lack_of_rows(shape);
  std::vector<RowForecast<Scalar>> found;
  predict_in_blocks(model, signals, origins, [&](std::span<const Index> block, const Matrix<Scalar>& forecasts) {
    found.resize(block.size());
    for (Index i = 0; i < forecasts.rows(); ++i) {
      found[i] = {block[i], {view(forecasts).row(i), std::min(shape.horizon, rows - 1 - block[i]), shape.outputs}};
    }
    use(found);
  });
}

/// Calls use(origin, forecast) for each row of the log from which a forecast can be made, in order. The forecast is
/// horizon x outputs. Rows with planned inputs and no outputs count as the future; if the log ends with fewer of them
/// than the horizon, a causal model forecasts from the last measurement as far as they reach.
template <class Scalar, class Use>
void for_each_forecast(const Forecaster<Scalar>& model, const TimeSeries<Scalar>& log, const Use& use) {
  for_each_forecast_block(model, log, [&](const std::vector<RowForecast<Scalar>>& block) {
    for (const RowForecast<Scalar>& forecast : block) use(forecast.origin, forecast.values);
  });
}

}  // namespace oplearn

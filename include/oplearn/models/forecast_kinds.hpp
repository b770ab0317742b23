// Every kind of forecaster, for building one again from its record.
#pragma once

#include <memory>
#include <string>

#include "oplearn/models/causal_deeponet.hpp"
#include "oplearn/models/causal_linear.hpp"
#include "oplearn/models/deeponet_forecast.hpp"
#include "oplearn/models/forecaster.hpp"
#include "oplearn/models/guarded_causal_deeponet.hpp"
#include "oplearn/models/lstm_forecast.hpp"
#include "oplearn/models/mlp_forecast.hpp"
#include "oplearn/models/rnn_forecast.hpp"

namespace oplearn {

namespace detail {

template <class Scalar, template <class> class Net, template <class> class... Others>
std::shared_ptr<const ForecastNetwork<Scalar>> forecast_network_of(const Record& record, const WindowShape& shape) {
  const auto kind = record.get<std::string>("kind");
  if (kind == Net<Scalar>::kind) {
    return std::make_shared<const Net<Scalar>>(shape, record.get<typename Net<Scalar>::Architecture>("architecture"));
  }
  if constexpr (sizeof...(Others) > 0) return forecast_network_of<Scalar, Others...>(record, shape);
  fail("this release does not know the forecasting model '", kind, "'; use a newer oplearn");
}

}  // namespace detail

template <class Scalar = double>
Forecaster<Scalar> forecaster_from_record(const Record& record) {
  require(record.get<std::string>("task") == "forecast", "this model is for arrays of functions, not for logs");
  auto parts = record.get<typename Forecaster<Scalar>::Parts>("");
  const WindowShape shape = WindowShape::of(parts.task, parts.history);
  return {std::move(parts),
          detail::forecast_network_of<Scalar, GuardedCausalDeepONet, RecurrentEnsemble, CausalLinear, CausalDeepONet,
                                      DeepONetForecast, MlpForecast, RnnForecast, LstmForecast>(record, shape)};
}

/// The same model in another scalar type.
template <class To, class From>
Forecaster<To> cast(const Forecaster<From>& model) {
  return forecaster_from_record<To>(model.to_record());
}

}  // namespace oplearn

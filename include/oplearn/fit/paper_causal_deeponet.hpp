#pragma once

#include "oplearn/fit/fit_forecaster.hpp"
#include "oplearn/models/causal_deeponet.hpp"

namespace oplearn {

/// The Causal-DeepONet as published. The paper leaves the training open.
struct PaperCausalDeepONetOptions {
  CausalDeepONetArchitecture architecture;
  Index history = 0;                 ///< past samples that the root reads besides the present one
  double validation_fraction = 0.2;  ///< the end of the data, which picks the best weights
  TrainOptions training{.iterations = 5000, .weight_decay = 1e-4};
};

template <class Scalar>
Fitted<Forecaster<Scalar>> fit_signals(Signals<Scalar> signals, const PaperCausalDeepONetOptions& options) {
  const TrainingWindows<Scalar> data(std::move(signals), options.history, options.validation_fraction);
  return train_forecaster<CausalDeepONet<Scalar>>(data, options.architecture, options.training);
}

}  // namespace oplearn
